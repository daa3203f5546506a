"""A report as a notebook's cell shows it."""

import html

from assessment.report.formats import render
from assessment.report.model import Report


def framed(report: Report) -> str:
    """In a frame, so that its styles and the notebook's leave each other alone."""
    title, page = html.escape(report.title), html.escape(render(report, "html").decode())
    size = "width: 100%; height: 40rem; border: 0; resize: vertical"
    return f'<iframe title="{title}" sandbox style="{size}" srcdoc="{page}"></iframe>'


def in_brief(report: Report) -> str:
    said = [report.opening.answer] if report.opening else report.findings
    return "\n".join([report.title, *report.preface, *said])

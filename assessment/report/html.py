"""A report as HTML: a fragment for the application's page, and one self-contained file."""

from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from assessment.language import gettext, translation_notice
from assessment.report.model import Link, Number, Report
from assessment.statistics.figures import Figure


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("assessment.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(_=gettext, translation_notice=translation_notice)
    environment.tests["figure"] = lambda cell: isinstance(cell, Figure)
    environment.tests["link"] = lambda cell: isinstance(cell, Link)
    environment.tests["best"] = lambda cell: isinstance(cell, Number) and cell.is_best
    return environment


def stylesheet(name: str = "report.css") -> str:
    return files("assessment.report").joinpath("templates", name).read_text(encoding="utf-8")


def fragment(report: Report, form: str | None = None) -> Markup:
    """Markup with no script and no style attribute, for a page that links `stylesheet()`.

    Each table and plot gets buttons that submit the form whose id is `form`, with
    `part=FORMAT:KEY`.
    """
    return Markup(_environment().get_template("report.html").render(report=report, form=form))


def write_html(report: Report) -> bytes:
    styles = Markup(stylesheet("paper.css") + stylesheet())
    page = _environment().get_template("file.html").render(report=report, styles=styles, form=None)
    return page.encode(errors="replace")

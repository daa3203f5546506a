"""A report that shows in a notebook, and saves in every format."""

import html
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from annotator.core.errors import UserError
from annotator.translations import LANGUAGES, speaking
from assessment.errors import AssessmentError
from assessment.report import model
from assessment.report.formats import render, save


def require_language(language: str) -> str:
    if language not in LANGUAGES:
        raise UserError(f"language: “{language}” is not one of {', '.join(LANGUAGES)}.")
    return language


class Report:
    """A study's or a run's figures, as they stood when it was made."""

    def __init__(self, report: model.Report, language: str) -> None:
        self._report, self._language = report, language

    def save(self, *paths: str | os.PathLike[str], only: Sequence[str] = ()) -> None:
        """Write it in each path's format: .html, .xlsx, .csv, .json, .tex, .pdf, .zip and so on.

        `only` names some of its tables and plots.
        """
        keys = [only] if isinstance(only, str) else only
        try:
            with speaking(self._language):
                save(self._report.only(keys), [Path(path).expanduser() for path in paths])
        except AssessmentError as error:
            raise UserError(str(error)) from None
        except OSError as error:
            raise UserError(f"{error.filename} cannot be written: {error.strerror}.") from None

    @property
    def figures(self) -> dict[str, Any]:
        """What its .json file holds."""
        figures: dict[str, Any] = json.loads(self._render("json"))
        return figures

    def _render(self, extension: str) -> str:
        with speaking(self._language):
            return render(self._report, extension).decode()

    def _repr_html_(self) -> str:
        """In a frame, so that its styles and the notebook's leave each other alone."""
        title, page = html.escape(self._report.title), html.escape(self._render("html"))
        size = "width: 100%; height: 40rem; border: 0; resize: vertical"
        return f'<iframe title="{title}" sandbox style="{size}" srcdoc="{page}"></iframe>'

    def __repr__(self) -> str:
        report = self._report
        said = [report.opening.answer] if report.opening else report.findings
        return "\n".join([report.title, *report.preface, *said])

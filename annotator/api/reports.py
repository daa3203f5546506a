"""A report that shows in a notebook, and saves in every format."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from annotator.api.calls import warn, writing
from annotator.api.language import speaking
from assessment.report import model
from assessment.report.formats import render, save
from assessment.report.notebook import framed, in_brief

if TYPE_CHECKING:
    from pandas import DataFrame


class Report:
    """A study's or a run's figures, as they stood when it was made."""

    def __init__(self, report: model.Report, language: str) -> None:
        self._report, self._language = report, language

    def save(self, *paths: str | os.PathLike[str], only: Sequence[str] = ()) -> None:
        """Write it in each path's format: .html, .xlsx, .csv, .json, .tex, .pdf, .zip and so on.

        `only` names some of its tables and plots.
        """
        keys = [only] if isinstance(only, str) else only
        with writing(), speaking(self._language):
            save(self._report.only(keys), [Path(path).expanduser() for path in paths])

    @property
    def figures(self) -> dict[str, Any]:
        """What its .json file holds."""
        with speaking(self._language):
            figures: dict[str, Any] = json.loads(render(self._report, "json"))
        return figures

    @property
    def tables(self) -> "dict[str, DataFrame]":
        """By key. A figure's interval is in two more columns, such as `X low` and `X high`.

        A frame has no place for the report's notices, so each is logged as a warning.
        """
        for notice in self._report.notices:
            warn(notice)
        return {key: _frame(table) for key, table in self.figures["tables"].items()}

    def _repr_html_(self) -> str:
        with speaking(self._language):
            return framed(self._report)

    def __repr__(self) -> str:
        return in_brief(self._report)


def _frame(table: dict[str, Any]) -> "DataFrame":
    import pandas as pd

    columns = []
    for place, title in enumerate(table["columns"]):
        cells = [row[place] for row in table["rows"]]
        parts = [cell if isinstance(cell, dict) else {"value": cell} for cell in cells]
        columns.append(pd.Series([p.get("value", p.get("text")) for p in parts], name=title))
        if any(part.get("low") is not None for part in parts):
            for end in "low", "high":
                columns.append(pd.Series([p.get(end) for p in parts], name=f"{title} {end}"))
    return pd.concat(columns, axis=1)

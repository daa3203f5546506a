"""A table of results as records, for JSON, and as the grid that a report shows."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from statistics import fmean, stdev
from typing import Any, cast
from urllib.parse import urlencode

from annotator.kie.titles import title
from assessment.language import gettext as _
from assessment.report.model import Cell, Grid, Link, Number
from assessment.report.terms import Term
from assessment.statistics.figures import Figure

_KEYWORDS = ("method", "against", "condition", "prediction", "case", "reason")
_LABELS = (*_KEYWORDS, "field", "page")


@dataclass(frozen=True)
class SeedSpread:
    """The mean and sample standard deviation of the seeds' figures. One seed has no deviation."""

    mean: float
    sd: float | None

    @classmethod
    def of(cls, values: Sequence[float]) -> "SeedSpread | None":
        return cls(fmean(values), stdev(values) if len(values) > 1 else None) if values else None

    @property
    def number(self) -> Number:
        return Number.of(self.mean, sd=self.sd)


@dataclass(frozen=True)
class SeedContrast:
    """A paired difference over all seeds, and each seed's own."""

    figure: Figure
    by_seed: Sequence[float]

    @property
    def agreeing(self) -> int:
        """How many seeds give the difference its sign."""
        return sum(each * (self.figure.value or 0) > 0 for each in self.by_seed)


@dataclass(frozen=True)
class Table:
    """Rows share their keys. `missing` is what a column's None stands for."""

    key: str
    title: str
    note: str
    rows: Sequence[dict[str, Any]]
    missing: Mapping[str, str] = field(default_factory=dict)

    def grid(self, site: str = "") -> Grid:
        """`site` is what the address of a row's page starts with."""
        keys = [key for key in self.rows[0] if key != "page_id"] if self.rows else []
        rows = [[self._cell(row, key, site) for key in keys] for row in self.rows]
        columns = [Term(title(key), key) for key in keys]
        labels = sum(key in _LABELS for key in keys)
        return Grid(self.key, self.title, columns, rows, self.note, labels)

    def _cell(self, row: dict[str, Any], key: str, site: str) -> Cell:
        value = row[key]
        if value is None:
            return Term(_("All"), "all") if key == "field" else self.missing.get(key)
        if key == "page":
            query = urlencode({"field": row["field"], "method": row["method"]})
            return Link(value, f"{site}/{row['page_id']}?{query}")
        if key in _KEYWORDS:
            return Term(title(value), value)
        if isinstance(value, SeedSpread):
            return value.number
        if isinstance(value, SeedContrast):
            return value.figure
        return Number.of(value) if isinstance(value, float) else cast(Cell, value)

    def as_json(self) -> list[dict[str, Any]]:
        return [{key: _plain(value) for key, value in row.items()} for row in self.rows]


def _plain(value: object) -> object:
    if isinstance(value, SeedContrast):
        return value.figure.keyed("difference") | {"by_seed": value.by_seed}
    return asdict(value) if isinstance(value, SeedSpread) else value

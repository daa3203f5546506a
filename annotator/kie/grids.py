"""The cells of a KIE run's tables, which know the seeds behind them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from annotator.kie.titles import title
from assessment.report.model import Cell, Grid, Link, Number
from assessment.report.terms import Term, key_of
from assessment.statistics.figures import Figure

Cells = dict[str, Cell]

_KEYWORDS = ("method", "against", "condition", "prediction", "case", "reason")
_LABELS = (*_KEYWORDS, "field", "page")


class SeedMean(Number):
    """The mean and sample standard deviation of the seeds' figures. One seed has no deviation."""


def seed_mean(values: Sequence[float]) -> SeedMean | None:
    sd = stdev(values) if len(values) > 1 else None
    return SeedMean.of(fmean(values), sd=sd) if values else None


@dataclass(frozen=True)
class SeedContrast(Figure):
    """A paired difference over all seeds, and each seed's own."""

    by_seed: Sequence[float] = ()


@dataclass(frozen=True)
class CaseLink(Link):
    page_id: int


class Placeholder(Term):
    """What people read where a record holds None."""


def grid_of(key: str, heading: str, note: str, rows: Sequence[Mapping[str, Cell]]) -> Grid:
    """The rows share their keys."""
    keys = list(rows[0]) if rows else []
    cells = [
        [
            Term(title(str(cell)), str(cell)) if key in _KEYWORDS else cell
            for key, cell in row.items()
        ]
        for row in rows
    ]
    columns = [Term(title(key), key) for key in keys]
    return Grid(key, heading, columns, cells, note, labels=sum(key in _LABELS for key in keys))


def records(grid: Grid) -> list[dict[str, object]]:
    """For `--json`."""
    found = []
    for row in grid.rows:
        record = {key_of(key): _plain(cell) for key, cell in zip(grid.columns, row, strict=True)}
        for cell in row:
            if isinstance(cell, CaseLink):
                record["page_id"] = cell.page_id
        found.append(record)
    return found


def _plain(cell: Cell) -> object:
    if isinstance(cell, SeedContrast):
        return cell.keyed("difference") | {"by_seed": cell.by_seed}
    if isinstance(cell, SeedMean):
        return {"mean": float(cell), "sd": cell.sd}
    if isinstance(cell, Placeholder):
        return None
    return key_of(cell) if isinstance(cell, str | Link) else cell

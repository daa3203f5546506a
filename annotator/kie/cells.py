"""A table of results as data, which the page, the terminal and JSON all show."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from statistics import fmean, stdev
from typing import Any

from annotator.kie.titles import title
from assessment.figures import Figure
from assessment.language import gettext as _

_KEYWORDS = ("method", "against", "condition", "prediction", "case", "reason")


@dataclass(frozen=True)
class Spread:
    """The mean and sample standard deviation of the seeds' figures. One seed has no deviation."""

    mean: float
    sd: float | None

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread | None":
        return cls(fmean(values), stdev(values) if len(values) > 1 else None) if values else None

    def __str__(self) -> str:
        mean = f"{self.mean:z.3f}".replace("-", "−")
        return mean if self.sd is None else f"{mean} ± {self.sd:.3f}"


@dataclass(frozen=True)
class Contrast:
    """A paired difference over all seeds, and each seed's own."""

    figure: Figure
    by_seed: Sequence[float]

    def __str__(self) -> str:
        same = sum(each * (self.figure.value or 0) > 0 for each in self.by_seed)
        seeds = len(self.by_seed)
        return f"{self.figure} {same}/{seeds}" if seeds > 1 else str(self.figure)


@dataclass(frozen=True)
class Table:
    """Rows share their keys. `missing` is what a column's None stands for, if not "undefined"."""

    key: str
    title: str
    note: str
    rows: Sequence[dict[str, Any]]
    missing: Mapping[str, str] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        return [key for key in self.rows[0] if key != "page_id"]

    @property
    def header(self) -> list[str]:
        return [title(key) for key in self.columns]

    def text(self, row: dict[str, Any], key: str) -> str:
        value = row[key]
        if value is None:
            return _("All") if key == "field" else self.missing.get(key, _("undefined"))
        if key in _KEYWORDS:
            return title(value)
        return str(Spread(value, None) if isinstance(value, float) else value)

    def as_json(self) -> list[dict[str, Any]]:
        return [{key: _plain(value) for key, value in row.items()} for row in self.rows]


def _plain(value: object) -> object:
    if isinstance(value, Contrast):
        return value.figure.keyed("difference") | {"by_seed": value.by_seed}
    return asdict(value) if isinstance(value, Spread) else value

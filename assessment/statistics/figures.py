"""A reported figure: its value, n, unit and 95% interval, or the reason why it has none."""

import math
from dataclasses import dataclass, replace
from decimal import Decimal

from assessment.language import N_
from assessment.language import gettext as _

ITEMS, PAGES, JUDGMENTS = "items", "pages", "judgments"
CELLS, PAIRS, RATERS = "cells", "pairs", "raters"
DOCUMENTS, ANSWERS = "documents", "answers"
# Whole phrases, since Korean puts the noun first and counts each with a word of its own.
_COUNTED = {
    DOCUMENTS: (N_("%(n)s document"), N_("%(n)s documents")),
    ANSWERS: (N_("%(n)s answer"), N_("%(n)s answers")),
    ITEMS: (N_("%(n)s item"), N_("%(n)s items")),
    PAGES: (N_("%(n)s page"), N_("%(n)s pages")),
    JUDGMENTS: (N_("%(n)s judgment"), N_("%(n)s judgments")),
    CELLS: (N_("%(n)s cell"), N_("%(n)s cells")),
    PAIRS: (N_("%(n)s pair"), N_("%(n)s pairs")),
    RATERS: (N_("%(n)s rater"), N_("%(n)s raters")),
}
# No answer has more decimals, and anything finer may be the arithmetic's own error.
_MOST_DECIMALS = 6


@dataclass(frozen=True)
class Figure:
    value: float | None
    n: int
    #: What `n` counts, in English.
    unit: str
    interval: tuple[float, float] | None = None
    #: Why the value, or else its interval, is undefined.
    reason: str = ""
    #: A share, shown as a percentage but stored as a fraction.
    percent: bool = False
    #: A difference of shares, shown in percentage points.
    points: bool = False
    decimals: int = 3
    #: What it is judged against, apart from 0 and 1.
    thresholds: tuple[float, ...] = ()

    def decimals_for(self, value: float) -> int:
        """The usual number, or enough to show on which side of 0, 1 or a threshold it lies."""
        shift, decimals = (2, 1) if self.percent else (0, self.decimals)
        gaps = (Decimal(f"{value - line:.{_MOST_DECIMALS}f}") for line in (0, 1, *self.thresholds))
        return max([decimals, *(-gap.adjusted() - shift for gap in gaps if gap)])

    def number(self, value: float) -> str:
        scaled = 100 * value if self.percent else value
        return self.with_unit(f"{scaled:z.{self.decimals_for(value)}f}")

    def with_unit(self, digits: str) -> str:
        number = digits.replace("-", "−")
        if not self.percent:
            return number
        return _("%(number)s pp", number=number) if self.points else f"{number}%"

    @property
    def value_text(self) -> str:
        return _("undefined") if self.value is None else self.number(self.value)

    @property
    def interval_text(self) -> str:
        return f"[{', '.join(map(self.number, self.interval))}]" if self.interval else ""

    @property
    def n_text(self) -> str:
        one, many = _COUNTED[self.unit]
        return "n = " + _(one if self.n == 1 else many, n=format(self.n, ","))

    def __str__(self) -> str:
        if self.value is None:
            return f"{self.value_text} ({self.reason})"
        return f"{self.value_text} {self.interval_text}".strip()

    def from_logarithm(self) -> "Figure":
        """The ratio whose logarithm this is."""
        if self.value is None:
            return self
        # With one degree of freedom, the end of an interval can be too large for a float.
        ends = [math.exp(min(end, 50)) for end in self.interval or ()]
        interval = (ends[0], ends[1]) if ends else None
        return replace(self, value=math.exp(self.value), interval=interval)

    def keyed(self, key: str) -> dict[str, object]:
        """As JSON keys: `key`, and beside it `key_ci`, `key_n`, `key_unit` and any reason."""
        keys: dict[str, object] = {
            key: self.value,
            f"{key}_ci": list(self.interval) if self.interval else None,
            f"{key}_n": self.n,
            f"{key}_unit": self.unit,
        }
        if self.reason:
            keys[f"{key}_reason" if self.value is None else f"{key}_ci_reason"] = self.reason
        return keys


def for_sorting(value: float | None) -> float:
    """Without the last digits, so that rounding errors do not put equal estimates in an order."""
    return float(f"{round(value or 0, 12):.9g}")

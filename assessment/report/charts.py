"""The kinds of plot that a report can hold, as data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Literal

from assessment.statistics.figures import Figure

#: Okabe and Ito's colours.
SERIES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#999999")
_DASHES = ((), (4, 2), (1, 2), (5, 2, 1, 2), (8, 2))


@dataclass(frozen=True)
class Dots:
    """A plot of figures and their intervals, one a row, with an optional line to judge them by."""

    key: str
    title: str
    axis: str
    rows: Sequence[tuple[str, Figure]]
    line: float | None = None
    #: Values that the axis shows whatever the figures are.
    include: Sequence[float] = (0.0,)
    kind: Literal["dots"] = "dots"

    @property
    def is_empty(self) -> bool:
        return all(figure.value is None for _label, figure in self.rows)

    @property
    def ticks(self) -> list[float]:
        """Round values, of which the first and last are the ends of the axis."""
        values = [*self.include, *([] if self.line is None else [self.line])]
        for _label, figure in self.rows:
            values += [] if figure.value is None else [figure.value, *(figure.interval or ())]
        low = min(values)
        high = max(values) if max(values) > low else low + 1
        power = 10.0 ** math.floor(math.log10((high - low) / 6))
        step = next(power * size for size in (1, 2, 5, 10) if (high - low) / (power * size) <= 6)
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        return [round(number * step, 12) for number in range(first, last + 1)]

    def tick_text(self, tick: float) -> str:
        figure = self.rows[0][1]
        return figure.with_unit(f"{100 * tick:g}" if figure.percent else f"{tick:.12g}")


@dataclass(frozen=True)
class Bars:
    """A plot of how the answers are shared among `labels`, one stacked bar a row of counts."""

    key: str
    title: str
    labels: Sequence[str]
    rows: Sequence[tuple[str, Sequence[int]]]
    kind: Literal["bars"] = "bars"

    @property
    def is_empty(self) -> bool:
        return not self.rows

    @property
    def colours(self) -> list[tuple[str, str]]:
        """Each label's fill and ink: one hue from light to dark, which also prints in grey."""
        shades = (i / max(len(self.labels) - 1, 1) for i in range(len(self.labels)))
        return [(_blend(shade), "#ffffff" if shade > 0.55 else "#000000") for shade in shades]


def _blend(shade: float) -> str:
    ends = zip((226, 224, 250), (55, 48, 163), strict=True)
    return "#" + "".join(f"{round(light + shade * (dark - light)):02x}" for light, dark in ends)


@dataclass(frozen=True)
class Panels:
    """Panels on one axis, whose rows each hold a figure for every one of `series`."""

    key: str
    title: str
    axis: str
    series: Sequence[str]
    #: By the panel's title, which is empty where there is only one.
    rows: Mapping[str, Sequence[tuple[str, Sequence[Figure]]]]
    kind: Literal["panels"] = "panels"

    @property
    def is_empty(self) -> bool:
        return self.dots.is_empty

    @property
    def dots(self) -> Dots:
        """The same figures, one a row."""
        rows = [
            (" · ".join(filter(None, [panel, label, name])), figure)
            for panel, groups in self.rows.items()
            for label, figures in groups
            for name, figure in zip(self.series, figures, strict=True)
            if figure.value is not None
        ]
        return Dots(self.key, self.title, self.axis, rows)


@dataclass(frozen=True)
class Lines:
    """Curves of values from 0 to 1, each at even steps from 0% to 100%."""

    key: str
    title: str
    across: str
    up: str
    rows: Sequence[tuple[str, Sequence[float]]]
    kind: Literal["lines"] = "lines"

    @property
    def is_empty(self) -> bool:
        return not self.rows

    @property
    def strokes(self) -> list[tuple[str, tuple[int, ...]]]:
        """Each curve's colour and dashes, so that colour is never all that tells them apart."""
        return list(islice(zip(cycle(SERIES), cycle(_DASHES)), len(self.rows)))


Plot = Dots | Bars | Panels | Lines

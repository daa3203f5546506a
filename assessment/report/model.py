"""A report as data, already in the reader's language. Every format is written from this."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from assessment.figures import Figure

#: Scales with more labels than this get no table or plot by label.
MAX_LABELS = 12
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def for_xml(text: str) -> str:
    """Text in which each character that XML forbids is spelled out, so that labels stay apart."""
    return _NOT_XML.sub(lambda found: f"[U+{ord(found[0]):04X}]", text)


@dataclass(frozen=True)
class Link:
    text: str
    address: str

    def __str__(self) -> str:
        return self.text


class Number(float):
    """A number that has no interval, such as a p, and how people read it."""

    text: str

    def __new__(cls, value: float, text: str) -> Self:
        number = super().__new__(cls, value)
        number.text = text
        return number

    def __reduce__(self) -> tuple[type[Self], tuple[float, str]]:
        return type(self), (float(self), self.text)

    def __str__(self) -> str:
        return self.text


#: Counts are integers. Anything estimated is a `Figure`; `None` is a cell that does not apply.
Cell = str | int | Number | Figure | Link | None


@dataclass(frozen=True)
class Grid:
    """A table, whose first `labels` columns say what a row is about."""

    key: str
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    labels: int = 1
    #: A table for look-up, which a screen folds away.
    detail: bool = False
    kind: Literal["grid"] = "grid"

    @property
    def reasons(self) -> dict[str, str]:
        """A footnote letter for each reason why a figure or an interval is missing."""
        figures = (cell for row in self.rows for cell in row if isinstance(cell, Figure))
        reasons = dict.fromkeys(figure.reason for figure in figures if figure.reason)
        return {reason: chr(ord("a") + i) for i, reason in enumerate(reasons)}

    def holds(self, column: int, kind: type) -> bool:
        return any(isinstance(row[column], kind) for row in self.rows)

    @property
    def text_columns(self) -> list[bool]:
        return [i < self.labels or self.holds(i, str) for i in range(len(self.columns))]

    @property
    def is_matrix(self) -> bool:
        return [row[0] for row in self.rows] == list(self.columns[1:])

    def trimmed(self) -> "Grid":
        """Without the columns in which no cell applies."""
        kept = [i for i in range(len(self.columns)) if any(r[i] is not None for r in self.rows)]
        rows = [[row[i] for i in kept] for row in self.rows]
        labels = sum(i < self.labels for i in kept)
        return replace(self, columns=[self.columns[i] for i in kept], rows=rows, labels=labels)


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
    def ticks(self) -> list[float]:
        """Round values, of which the first and last are the ends of the axis."""
        values = [*self.include, *([] if self.line is None else [self.line])]
        for _label, figure in self.rows:
            values += [] if figure.value is None else [figure.value, *(figure.interval or ())]
        low, high = min(values), max(values) + (max(values) == min(values))
        power = 10.0 ** math.floor(math.log10((high - low) / 6))
        step = next(power * size for size in (1, 2, 5, 10) if (high - low) / (power * size) <= 6)
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        return [round(number * step, 12) for number in range(first, last + 1)]

    def tick_text(self, tick: float) -> str:
        return (f"{100 * tick:g}%" if self.rows[0][1].percent else f"{tick:g}").replace("-", "−")


@dataclass(frozen=True)
class Bars:
    """A plot of how the answers are shared among `labels`, one stacked bar a row of counts."""

    key: str
    title: str
    labels: Sequence[str]
    rows: Sequence[tuple[str, Sequence[int]]]
    kind: Literal["bars"] = "bars"

    @property
    def colours(self) -> list[tuple[str, str]]:
        """Each label's fill and ink: one hue from light to dark, which also prints in grey."""
        shades = (i / max(len(self.labels) - 1, 1) for i in range(len(self.labels)))
        return [(_blend(shade), "#ffffff" if shade > 0.55 else "#000000") for shade in shades]


def _blend(shade: float) -> str:
    ends = zip((226, 224, 250), (55, 48, 163), strict=True)
    return "#" + "".join(f"{round(light + shade * (dark - light)):02x}" for light, dark in ends)


Plot = Dots | Bars
Block = Grid | Plot


@dataclass
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    #: Shown under the title, for readers who skip the findings.
    caution: str = ""

    @property
    def grids(self) -> list[Grid]:
        return [block for block in self.blocks if isinstance(block, Grid)]

    def add(self, block: Block) -> None:
        """Blocks with nothing to show are left out."""
        if block.rows:
            self.blocks.append(block.trimmed() if isinstance(block, Grid) else block)


@dataclass(frozen=True, kw_only=True)
class Report:
    title: str
    #: For a report of someone's files: what was taken from them, and what was not.
    reading: Sequence[str] = ()
    #: What the reader must know before any figure: simulated participants, blinding.
    notices: Sequence[str]
    findings: Sequence[str]
    sections: Sequence[Section]
    methods: str
    #: Makes the raw export, which is too long to keep at hand.
    raw: Callable[[], bytes]

    @property
    def preface(self) -> list[str]:
        """The paragraphs that stand before any figure."""
        return list(filter(None, [" ".join(self.reading), *self.notices]))

    @property
    def grids(self) -> list[Grid]:
        return [grid for section in self.sections for grid in section.grids]

    @property
    def plots(self) -> list[Plot]:
        """For use apart from the report, so each title also names its section."""
        return [
            replace(block, title=f"{section.title} · {block.title}")
            for section in self.sections
            for block in section.blocks
            if not isinstance(block, Grid)
        ]

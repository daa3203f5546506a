"""A report as data, already in the reader's language. Every format is written from this."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Literal, Self

from assessment.errors import AssessmentError
from assessment.language import gettext as _
from assessment.records import Scale
from assessment.report.charts import Plot
from assessment.report.terms import Term, key_of
from assessment.statistics.figures import Figure

#: Scales with more labels than this get no table or plot by label.
MAX_LABELS = 12
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def has_categories(question: Scale) -> bool:
    return question.kind in ("choice", "label") and len(question.labels) <= MAX_LABELS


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
    #: Of the values whose mean it is.
    sd: float | None
    #: Whether it is set in bold, as the best of its rivals.
    is_best: bool

    def __new__(
        cls, value: float, text: str, sd: float | None = None, is_best: bool = False
    ) -> Self:
        number = super().__new__(cls, value)
        number.text, number.sd, number.is_best = text, sd, is_best
        return number

    @classmethod
    def of(
        cls, value: float, *, sd: float | None = None, decimals: int = 3, is_best: bool = False
    ) -> Self:
        text = f"{value:z.{decimals}f}".replace("-", "−")
        return cls(value, text if sd is None else f"{text} ± {sd:.{decimals}f}", sd, is_best)

    def __reduce__(self) -> tuple[type[Self], tuple[float, str, float | None, bool]]:
        return type(self), (float(self), self.text, self.sd, self.is_best)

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
    #: Whether its last column is free text, which no format may cut short.
    is_prose: bool = False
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
        return self._keeping([any(cell is not None for cell in cells) for cells in self._by_column])

    def for_reading(self) -> "Grid":
        """For people: a column that is undefined throughout gives way to its reason."""
        kept = [not all(map(_is_blank, cells)) for cells in self._by_column]
        columns = zip(self.columns, self._by_column, kept, strict=True)
        reasons = [left_out(name, cells) for name, cells, is_kept in columns if not is_kept]
        return replace(self._keeping(kept), note=" ".join([self.note, *reasons]).strip())

    @property
    def _by_column(self) -> list[Sequence[Cell]]:
        return list(zip(*self.rows, strict=True))

    def _keeping(self, kept: Sequence[bool]) -> "Grid":
        return replace(
            self,
            columns=list(compress(self.columns, kept)),
            rows=[list(compress(row, kept)) for row in self.rows],
            labels=sum(kept[: self.labels]),
        )

    def with_deviations(self) -> "Grid":
        """For programs: each standard deviation in a column of its own, beside its mean."""
        names: list[str] = []
        columns: list[Sequence[Cell]] = []
        for name, cells in zip(self.columns, self._by_column, strict=True):
            names.append(name)
            columns.append(cells)
            deviations = [cell.sd if isinstance(cell, Number) else None for cell in cells]
            if any(sd is not None for sd in deviations):
                names.append(Term(f"{name} SD", f"{key_of(name)} sd"))
                columns.append([None if sd is None else Number.of(sd) for sd in deviations])
        return replace(self, columns=names, rows=list(zip(*columns, strict=True)))


def _is_blank(cell: Cell) -> bool:
    return cell is None or (isinstance(cell, Figure) and cell.value is None)


def left_out(name: str, cells: Iterable[Cell]) -> str:
    """Why a table or a column is not shown; nothing where its cells merely do not apply."""
    reasons = dict.fromkeys(cell.reason for cell in cells if isinstance(cell, Figure))
    if not reasons:
        return ""
    return _("“%(name)s” is left out: %(reasons)s.", name=name, reasons="; ".join(reasons))


Block = Grid | Plot


@dataclass
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    #: Shown under the title, for readers who skip the findings.
    caution: str = ""
    #: The question that it is about, which a table's caption names.
    subject: str = ""
    #: Why tables with nothing in them are left out.
    omissions: list[str] = field(default_factory=list)

    @property
    def grids(self) -> list[Grid]:
        return [block for block in self.blocks if isinstance(block, Grid)]

    def add(self, block: Block) -> None:
        """Blocks with nothing to show are left out."""
        if isinstance(block, Grid):
            cells = [cell for row in block.rows for cell in row[block.labels :]]
            if not all(map(_is_blank, cells)):
                self.blocks.append(block.trimmed())
            elif why := left_out(block.title, cells):
                self.omissions.append(why)
        elif not block.is_empty:
            self.blocks.append(block)

    def caption(self, block: Block) -> str:
        """A block's title, for use apart from the report."""
        if not self.subject or f"“{self.subject}”" in block.title:
            return block.title
        return f"{block.title}: “{self.subject}”"


@dataclass(frozen=True, kw_only=True)
class Opening:
    """What a report says first, in two printed pages with its methods. The rest is an appendix."""

    #: To the primary question.
    answer: str
    #: At most one plot and one table.
    evidence: Section
    agreement: Sequence[str] = ()
    people: str = ""


@dataclass(frozen=True, kw_only=True)
class Report:
    title: str
    #: For a report of someone's files: what was taken from them, and what was not.
    reading: Sequence[str] = ()
    #: How many people judged, for a plot or table that travels alone and must name nobody.
    headcount: str = ""
    #: What the reader must know before any figure: simulated participants, blinding.
    notices: Sequence[str]
    #: A run's tables have none, and are not folded away.
    opening: Opening | None = None
    findings: Sequence[str]
    sections: Sequence[Section]
    methods: str
    #: Makes the raw export, which is too long to keep at hand.
    raw: Callable[[], bytes]
    #: Makes the R script of the primary analysis, where there is one.
    script: Callable[[], bytes] | None = None

    @property
    def preface(self) -> list[str]:
        """The paragraphs that stand before any figure."""
        return list(filter(None, [" ".join(self.reading), *self.notices]))

    @property
    def other_methods(self) -> str:
        """The methods paragraph, where it follows the opening's on people."""
        return self.methods.removeprefix(self.opening.people if self.opening else "").strip()

    @property
    def stamp(self) -> list[str]:
        """What stands above each plot."""
        return list(filter(None, [self.headcount, *self.notices]))

    @property
    def appendix(self) -> list[Section]:
        """The sections, without what the opening has shown."""
        shown = {(b.kind, b.key) for b in self.opening.evidence.blocks} if self.opening else set()
        rest = (
            replace(section, blocks=[b for b in section.blocks if (b.kind, b.key) not in shown])
            for section in self.sections
        )
        return [
            section
            for section in rest
            if section.blocks or section.omissions or (section.findings and not self.opening)
        ]

    @property
    def parts(self) -> list[Section]:
        """Every block once, in the order of reading."""
        return [self.opening.evidence, *self.appendix] if self.opening else self.appendix

    @property
    def omissions(self) -> list[str]:
        return [f"{s.title}: {why}" for s in self.sections for why in s.omissions]

    @property
    def grids(self) -> list[Grid]:
        return [grid for section in self.parts for grid in section.grids]

    @property
    def plots(self) -> list[Plot]:
        """For use apart from the report, so each title also names its question."""
        return [
            replace(block, title=section.caption(block))
            for section in self.parts
            for block in section.blocks
            if not isinstance(block, Grid)
        ]

    def only(self, keys: Collection[str]) -> "Report":
        """These tables and plots, with the notices and no other prose. No key means everything."""
        if not keys:
            return self
        known = dict.fromkeys(block.key for section in self.parts for block in section.blocks)
        if unknown := [key for key in keys if key not in known]:
            raise AssessmentError(
                _(
                    "This report has no table or plot “%(key)s”. It has: %(known)s.",
                    key=unknown[0],
                    known=", ".join(known) or "–",
                )
            )
        sections = [
            replace(s, blocks=[b for b in s.blocks if b.key in keys], findings=[], omissions=[])
            for s in self.parts
        ]
        return replace(self, reading=(), opening=None, findings=(), sections=sections, methods="")

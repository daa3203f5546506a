"""A table as people save it: the header is found below any title, and columns by loose names."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise, takewhile
from pathlib import Path
from statistics import median_high
from typing import TYPE_CHECKING

from assessment.errors import Advice, AssessmentError
from assessment.files.grids import Content, read_file
from assessment.files.limits import check_cells, read_within_limit
from assessment.language import gettext as _

if TYPE_CHECKING:
    from assessment.files.cells import Cells, Grid, Numbers

_MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "#nv", "<na>", "nan", "null", "-", "--", "–", "—", ".", "?"}
)
# Excel writes TRUE and FALSE in its own language.
_TRUTHS = {
    **dict.fromkeys(("true", "yes", "y", "1", "1.0", "wahr", "ja", "vrai", "oui", "예"), True),
    **dict.fromkeys(("false", "no", "n", "0", "0.0", "falsch", "nein", "faux", "non"), False),
    **dict.fromkeys(("아니요", "아니오"), False),
}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
# A number whose point or comma may separate thousands.
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_JOINTS = re.compile(r"[\s_-]+")
_BETWEEN_NUMBERS = re.compile(r"(?<=\d)[\s_-]+(?=\d)")
_LISTED = 12
_TITLE_ROWS = 30


def plain(text: str) -> str:
    """Text without its letter case, full-width forms, curly apostrophes and final full stop."""
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'").removesuffix(".")


def unpadded(name: str) -> str:
    """A name as Excel and pandas leave it: 020 and 20.0 are both 20."""
    digits = name.removesuffix(".0")
    return digits.lstrip("0") or "0" if digits.isdecimal() else name


def fold(name: str) -> str:
    """A name without its case, spaces, hyphens and underscores: `Item ID` is `item_id`.

    Numbers stay apart, so `Q1_1` is not `Q11`.
    """
    return "_".join(_JOINTS.sub("", part) for part in _BETWEEN_NUMBERS.split(plain(name)))


def natural_order(names: Iterable[str]) -> list[str]:
    """The distinct names, with R2 before R10."""

    def key(name: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name

    return sorted(set(names), key=key)


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def to_truth(cell: str) -> bool | None:
    """Yes or no, or `None` for any other cell."""
    return _TRUTHS.get(cell.casefold())


def to_number(cell: str) -> float | None:
    """The number in a cell, with a decimal point or comma, or `None`.

    >>> to_number("0,6"), to_number("60%"), to_number("good")
    (0.6, 0.6, None)
    """
    text = unicodedata.normalize("NFKC", cell).replace("−", "-").removeprefix("'")
    digits = text.removesuffix("%").strip()
    if not _NUMBER.fullmatch(digits):
        return None
    number = float(digits.replace(",", ".")) / (100 if text.endswith("%") else 1)
    # Beyond these magnitudes, squared errors overflow or vanish. Adding zero makes -0 into 0.
    return round(number, 30) + 0.0 if abs(number) < 1e30 else None


def quoted(names: Sequence[str], most: int = _LISTED) -> str:
    """Names for a sentence, of which a long list shows the first."""
    shown = ", ".join(f"“{name}”" for name in names[:most])
    if len(names) <= most:
        return shown
    return _("%(names)s and %(count)d more", names=shown, count=len(names) - most)


def fits(pattern: str, title: str) -> bool:
    """Whether a title is like `rater *`, where the star stands for any text.

    `Q1_*` leaves out `Q10_1`, and `*_1` leaves out `Q2_11`.
    """
    start, star, end = pattern.partition("*")
    after = r"(?!\d)" if re.search(r"\d[\s_-]+$", start) else ""
    before = r"(?<!\d)" if re.match(r"[\s_-]+\d", end) else ""
    wanted = f"{re.escape(fold(start))}{after}.*{before}{re.escape(fold(end))}"
    return bool(star and re.fullmatch(wanted, fold(title)))


def in_thousands(cells: Collection[str]) -> str | None:
    """A cell that `to_number` would make a thousand times too small, going by the others.

    >>> in_thousands(["950", "1,200"]), in_thousands(["0,95", "1,200"])
    ('1,200', None)
    """
    grouped = [cell for cell in cells if _GROUPED.fullmatch(cell)]
    if not grouped:
        return None
    sizes = {cell: abs(n) for cell in cells if (n := to_number(cell)) is not None}
    largest = max(map(sizes.pop, set(grouped)))
    is_decimal_mark = any(grouped[0][-4] in cell for cell in sizes)
    is_far_below = min(sizes.values(), default=0) >= max(100, 10 * largest)
    return grouped[0] if is_far_below and not is_decimal_mark else None


@dataclass(frozen=True)
class Table:
    """Text cells under a header."""

    name: str
    header: list[str]
    rows: "Cells"
    #: That of a text file; a workbook has none.
    encoding: str | None = None
    #: Sentences on how the file became these rows, and on what is not among them.
    notes: tuple[str, ...] = ()
    #: What a column asks, where the file says so apart from its title.
    captions: Mapping[int, str] = field(default_factory=dict)

    @property
    def lines(self) -> "Numbers":
        return self.rows.lines

    @cached_property
    def _columns(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for index, title in enumerate(self.header):
            columns.setdefault(fold(title), []).append(index)
        return columns

    def find(self, *names: str, among: Collection[int] | None = None) -> int | None:
        """The index of the column with the first of `names` that the header has."""
        for name in names:
            found = [i for i in self._columns.get(fold(name), ()) if among is None or i in among]
            if len(found) > 1:
                raise self.error(_("two columns are called “%(column)s”. Rename one.", column=name))
            if found:
                return found[0]
        return None

    def index(self, *names: str) -> int:
        """As `find`, for a column that must be there."""
        found = self.find(*names)
        if found is None:
            raise self.error(
                _(
                    "there is no column “%(column)s”. The columns are: %(columns)s.",
                    column=names[0],
                    columns=", ".join(self.header[:30]),
                )
            )
        return found

    def matching(self, names: Iterable[str]) -> list[int]:
        """The columns that are called, or else fit, each of `names`. Each must find one."""
        found: list[int] = []
        for name in names:
            fitting = (i for i, title in enumerate(self.header) if fits(name, title))
            found += self._columns.get(fold(name)) or list(fitting) or [self.index(name)]
        return list(dict.fromkeys(found))

    def column(self, index: int) -> list[str]:
        return self.rows.spelled(self.rows.codes[:, index])

    def titles(self, columns: Iterable[int], most: int = _LISTED) -> str:
        return quoted([self.header[i] for i in columns], most)

    def without(self, rows: Collection[int], note: str = "") -> "Table":
        """The table less some rows. `note` says why, and has a place for their `count`."""
        kept = self.rows.without(list(rows))
        if not kept:
            raise self.error(_("the table holds no answers."))
        notes = (*self.notes, note % {"count": len(rows)}) if note and len(rows) else self.notes
        return replace(self, rows=kept, notes=notes)

    def error(
        self, cause: str, *settings: str, row: int | None = None, advice: Sequence[Advice] = ()
    ) -> AssessmentError:
        """An error to raise, which names the file and the line of `rows[row]`."""
        message = f"{self.name}: {cause}"
        if row is not None:
            line = self.lines[row]
            message = _(
                "%(name)s, line %(line)d: %(cause)s", name=self.name, line=line, cause=cause
            )
        return AssessmentError(message, *settings, advice=advice)


def read_table(
    source: "Path | Content",
    *,
    name: str | None = None,
    expect: Iterable[str] = (),
    encoding: str | None = None,
    sheet: str | None = None,
) -> Table:
    """Read a file or a DataFrame. `expect` lists column names that betray the header."""
    name = name or (str(source) if isinstance(source, Path) else _("The table"))
    data = read_within_limit(source) if isinstance(source, Path) else source
    file = read_file(data, name=name, encoding=encoding, sheet=sheet)
    grid = file.rows.where(slice(len(list(takewhile(_is_comment, file.rows))), None))
    top = list(grid.where(slice(_TITLE_ROWS)))
    filled = grid.where(slice(10 * _TITLE_ROWS)).filled().tolist()
    start = _header_position(top, filled, set(map(fold, expect))) if top else 0
    if grid := grid.where(slice(start, None)):
        is_note = grid.starting_with("# ") & (grid.filled() == 1)
        # Files that were joined end to end repeat their header.
        grid = grid.where(~grid.equalling(0) & ~is_note).filled_down(file.merges)
    if not grid:
        raise AssessmentError(_("%(name)s has no rows below its header.", name=name))
    notes = list(file.notes)
    if others := len(file.rows) - len(grid) - 1:
        notes.append(_("Left out: titles, comments and repeated headers (lines: %(n)d).", n=others))
    return replace(_rectangular(name, top[start], grid), encoding=file.encoding, notes=tuple(notes))


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("# ") or cells[0].casefold().startswith("sep=")


def _extent(cells: list[str]) -> int:
    return max(i for i, cell in enumerate(cells, 1) if cell)


def _header_position(top: list[list[str]], filled: list[int], expected: set[str]) -> int:
    """`filled` counts the cells that hold anything, in these rows and in more below them."""
    usual = median_high(filled)
    wide = [i for i in range(len(top)) if filled[i] >= max(usual - 1, min(usual, 2))] or [0]
    matches = [len(expected.intersection(map(fold, set(cells)))) for cells in top]
    named = max(wide, key=matches.__getitem__)
    # One expected word may be an answer, such as "label", below a header of unexpected ones.
    if matches[named] > 1 or fold(top[named][0]) in expected:
        return named
    # A title of a few cells is followed by a wider row of words; a header is not.
    for position, below in pairwise(wide):
        has_numbers = any(to_number(cell) is not None for cell in top[below])
        if has_numbers or _extent(top[below]) <= _extent(top[position]):
            return position
    return wide[-1]


def _rectangular(name: str, header: list[str], body: "Grid") -> Table:
    """Pad short rows, refuse long ones, and drop columns with neither a name nor a cell."""
    width = len(header)
    check_cells(width * len(body), name)
    table = Table(name, header, body.padded(width))
    if (is_long := body.filled(after=width) > 0).any():
        cause = _(
            "the row has more cells than the header's %(width)d. "
            "Name every column, and put quotation marks around a cell that holds a comma.",
            width=width,
        )
        raise table.error(cause, row=int(is_long.argmax()))
    kept = [i for i, is_filled in enumerate(table.rows.are_filled) if is_filled or header[i]]
    return Table(name, [header[i] for i in kept], table.rows.under(kept))

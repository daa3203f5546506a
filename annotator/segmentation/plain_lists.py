"""A class list with no header: a name a line, perhaps beside its id or its colour."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import dropwhile

from assessment.grids import Row
from assessment.language import gettext as _
from assessment.tables import Table, fold

_TITLE = re.compile(
    r"#(?![0-9a-f]{6}\b).*|sep=.*|.*[^:]:|.*\["
    r"|.*\b(classes|labels|categories|names|(class|label) list|klassen)\b.*"
    r"|.*(클래스|라벨) ?(목록|이름|명)|클래스"
)
# LabelMe's lists open with __ignore__, which has no number.
_NO_NAMES = (["__ignore__"], ["]"])
_BULLET = re.compile(r"^[-*•] ")
_COLOR = r"(?P<color>\d+[ ,]+\d+[ ,]+\d+|#[0-9a-fA-F]{6})"
_NAME_FIRST = r"(?P<name>[^\d#][^#]*?)(?:: ?| ?= ?| - | )"
_LAYOUTS = [
    re.compile(rf"{_COLOR} (?P<name>\D.*)"),
    re.compile(r"(?P<id>\d+)(?:[.:)] ?| [-=:] | )(?P<name>[^\d#][^#]*)"),
    # CVAT ends each line with two empty fields.
    re.compile(rf"{_NAME_FIRST}{_COLOR}(?:::)?"),
    re.compile(rf"{_NAME_FIRST}(?P<id>\d+)"),
]
# What lists call the pixels of no class, which come first or last.
_NO_CLASS = {"background", "bg", "배경", "hintergrund", "fond", "void", "unlabeled", "unlabelled"}
_NO_CLASS |= {"none", "other", "unknown", "ignore"}


@dataclass(frozen=True)
class BareNames(Table):
    """Names with nothing above them. A title would pass for class 0, and shift every class."""

    def check_first_line(self, filled: Collection[int]) -> None:
        """Refuse a first line that is set apart from the rest. `filled` are the lines with text."""
        names = self.column(0)
        if len(names) < 3 or fold(names[0]) in _NO_CLASS:
            return
        first, second = (line + 1 in filled for line in self.lines[:2])
        counted = [fold(name).startswith("class") for name in names[:2]]
        has_capitals = [name != name.lower() for name in names]
        if (
            (second and not first)
            or fold(names[1]) == "background"
            or counted == [False, True]
            or (has_capitals[0] and not any(has_capitals[1:]))
        ):
            self._refuse(_("this may be a title or class 0."))

    def check_ignored(self, ignore: Collection[str]) -> None:
        """Below a title, the last real class has the id that the masks keep for no class."""
        last = len(self.rows) - 1
        last -= fold(self.rows[last][0]) in _NO_CLASS
        if str(last) in map(str.strip, ignore):
            self.doubt(last)

    def doubt(self, row: int) -> None:
        """Refuse the list because the masks have no use for the id of this row."""
        if fold(self.rows[0][0]) not in _NO_CLASS:
            cause = _(
                "this may be a title or class 0, since “%(name)s” would have the id %(id)d, "
                "which is ignored or in no mask.",
                name=self.rows[row][0],
                id=row,
            )
            self._refuse(cause)

    def _refuse(self, cause: str) -> None:
        remedy = _("Remove it if it is a title. If it is a class, add the line “name” above it.")
        raise self.error(f"{cause} {remedy}", row=0)


def plain_list(grid: list[Row], name: str, *, headings: Collection[str]) -> Table | None:
    """The list under the header that it lacks, or None if the file is some other table."""
    rows = [Row(row.line, [_BULLET.sub("", cell) for cell in row.cells if cell]) for row in grid]
    rows = list(dropwhile(lambda row: _TITLE.fullmatch(" ".join(row.cells).lower()), rows)) or rows
    rows = [row for row in rows if row.cells not in _NO_NAMES and not row.cells[0].startswith("# ")]
    if coded := _with_codes(rows, name):
        return coded
    if len(rows) == 1 and not any(re.search(r"^[\d#]|\[", cell) for cell in rows[0].cells):
        [(line, names)] = rows
        return Table(name, ["name"], [[cell] for cell in names], [line] * len(names))
    if len(rows) < 2 or any(len(row.cells) > 1 for row in rows):
        return None
    cells, lines = [row.cells for row in rows], [row.line for row in rows]
    if fold(cells[0][0]) in map(fold, headings):
        return Table(name, ["name"], cells[1:], lines[1:])
    table = BareNames(name, ["name"], cells, lines)
    table.check_first_line({row.line for row in grid})
    return table


def _with_codes(rows: list[Row], name: str) -> Table | None:
    """Lines that each have an id or a colour, below any title."""
    for layout in _LAYOUTS:
        found = [layout.fullmatch(" ".join(row.cells)) for row in rows]
        start = next((i for i, row in enumerate(rows) if found[i] or len(row.cells) > 1), len(rows))
        if len(rows) - start > max(1, start) and all(found[start:]):
            cells = [list(match.groups()) for match in found if match]
            table = Table(name, list(layout.groupindex), cells, [row.line for row in rows[start:]])
            has_class_above = any(fold(row.cells[0]) in _NO_CLASS for row in rows[:start])
            return None if has_class_above or _ends_in_numbers(table, rows) else table
    return None


def _ends_in_numbers(table: Table, rows: list[Row]) -> bool:
    """In "zone 1" and "level 0", "level 1", the numbers are part of the names, and no ids."""
    if table.header != ["name", "id"] or len(rows[-1].cells) > 1:
        return False
    is_spaced = rows[-1].cells == [" ".join(table.rows[-1])]
    return len(set(table.column(0))) < len(table.rows) or (is_spaced and "0" not in table.column(1))

"""A class list with no header: a name a line, perhaps after its id or its colour."""

import re
from itertools import dropwhile

from assessment.grids import Row
from assessment.language import gettext as _
from assessment.tables import Table, fold

_TITLE = re.compile(
    r"#.*|sep=.*|.*:|.*\b(classes|labels|categories|names|(class|label) list)\b.*"
    r"|.*(클래스|라벨) ?(목록|이름|명)|클래스"
)
# Each may head the list, but is also a class in many a form.
_HEADINGS = {"name", "class", "label", "category", "classname", "labelname", "이름", "라벨"}
_LAYOUTS = {
    ("color", "name"): re.compile(r"(\d+ \d+ \d+) (\D.*)"),
    ("id", "name"): re.compile(r"(\d+)(?:[.:)] ?| [-=:] | )([^\d#][^#]*)"),
}


def plain_list(grid: list[Row], name: str) -> Table | None:
    """The list under the header that it lacks, or None if the file is some other table."""
    rows = [Row(row.line, [cell for cell in row.cells if cell]) for row in grid]
    rows = list(dropwhile(lambda row: _TITLE.fullmatch(" ".join(row.cells).lower()), rows)) or rows
    # LabelMe's lists open with __ignore__, which has no number.
    rows = [r for r in rows if r.cells != ["__ignore__"] and not r.cells[0].startswith("# ")]
    numbered = list(dropwhile(lambda r: len(r.cells) == 1 and not r.cells[0][0].isdigit(), rows))
    for header, layout in _LAYOUTS.items():
        found = [layout.fullmatch(" ".join(row.cells)) for row in numbered]
        if len(found) > max(1, len(rows) - len(found)) and all(found):
            cells = [list(match.groups()) for match in found if match]
            return Table(name, list(header), cells, [row.line for row in numbered])
    if not rows or any(len(row.cells) > 1 for row in rows):
        return None
    has_heading = fold(rows[0].cells[0]) in _HEADINGS and len(rows) > 1
    rows = rows[has_heading:]
    table = Table(name, ["name"], [row.cells for row in rows], [row.line for row in rows])
    if not has_heading and _may_open_with_title(table, {row.line for row in grid}):
        cause = _("this may be a title or class 0. Remove it, or give the list an id column.")
        raise table.error(cause, row=0)
    return table


def _may_open_with_title(table: Table, filled: set[int]) -> bool:
    """An empty line sets the first apart, or the second is one that usually comes first."""
    names = [fold(name) for name in table.column(0)]
    if len(names) < 3 or names[0] == "background":
        return False
    first, second = (line + 1 in filled for line in table.lines[:2])
    return (second and not first) or names[1] == "background" or names[1].startswith("class")

"""Read a class list: a table with a column `name`, or else one class a line."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from annotator.core.unread_columns import other_columns, unread_columns
from assessment.files.cells import Cells
from assessment.files.grids import Row, read_grid
from assessment.files.tables import Table, fold, is_missing, read_table, to_number, to_truth
from assessment.files.text import read_bytes
from assessment.language import gettext as _
from xai_core.errors import XaiError
from xai_core.segmentation.classes import BACKGROUND_NAMES, ClassList, Code, Color, parse_color

_NAME = (
    *("name", "class name", "label name", "class", "label", "category", "names", "classes"),
    *("labels", "klasse", "nom", "classe", "이름", "클래스", "라벨"),
)
_COLOR = ("color", "colour", "rgb", "hex", "farbe", "couleur", "색", "색상")
_ID = (
    *("id", "class id", "label id", "index", "value", "grey", "gray", "train id", "pixel value"),
    *("mask value", "wert", "valeur", "값"),
)
_CHANNELS = (("r", "red"), ("g", "green"), ("b", "blue"))
_TITLES = (*_NAME, *_COLOR, *_ID)
_COLUMNS = (_NAME, _COLOR, _ID, *_CHANNELS, ("ignore",))

_CODE = r"(?P<code>\d+[ ,]+\d+[ ,]+\d+|#[0-9a-fA-F]{6}|\d+)"
_CODE_FIRST = re.compile(rf"{_CODE}[.:)]? (?:[-=:] )?(?P<name>[^\d#][^#]*)")
# CVAT ends each line with two empty fields.
_CODE_LAST = re.compile(rf"(?P<name>[^\d#][^#]*?)(?: ?[:=] ?| ){_CODE}(?:::)?")
_NO_CLASS = {*BACKGROUND_NAMES, "void", "unlabeled", "unlabelled", "other", "unknown", "ignore"}


class ClassFile(NamedTuple):
    classes: ClassList
    notes: Sequence[str] = ()


def read_class_file(
    path: Path,
    *,
    name: str | None = None,
    ignore: Sequence[str] = (),
    background: str | None = None,
    encoding: str | None = None,
    is_counted: bool = False,
) -> ClassFile:
    """Classes come in the order of their ids. Without an id column, the rows count from 0.

    `is_counted` says that the caller compares their number with a model's, which shows a title.
    """
    table, is_bare = _table(path, name or str(path), encoding, joins_cells=False)
    if table.header == ["name"]:
        _check_no_ids_in_names(table)
    # To ignore the id after the last is to say where the list ends.
    if is_bare and not (is_counted or str(len(table.rows)) in ignore):
        _check_no_title(table)
    try:
        entries, ignored = _entries(table), [*ignore, *_ignored(table)]
        classes = ClassList.build(entries, ignore=ignored, background=background)
    except XaiError as error:
        raise table.error(str(error)) from error
    return ClassFile(classes, unread_columns(table, _COLUMNS))


def read_class_names(
    path: Path, *, name: str | None = None, encoding: str | None = None, is_counted: bool = False
) -> list[str]:
    """A classifier's classes. They may be many, repeat, and hold commas, as ImageNet's do."""
    table, is_bare = _table(path, name or str(path), encoding, joins_cells=True)
    if is_bare and not is_counted:
        _check_no_title(table)
    entries = _entries(table)
    if table.find(*_ID) is not None and any(i not in each[1] for i, each in enumerate(entries)):
        cause = _(
            "a classifier's ids must count from 0, with no gap. If the numbers belong to the "
            "names, put the line “name” above them."
        )
        raise table.error(cause)
    return [name for name, _codes in entries]


def _table(path: Path, name: str, encoding: str | None, *, joins_cells: bool) -> tuple[Table, bool]:
    """The list, and whether it has neither a header nor ids."""
    content = read_bytes(path, name=name)
    rows = _lines(read_grid(content, name=name, encoding=encoding))
    if not rows or any(_is_header(row.cells) for row in rows):
        return read_table(content, name=name, expect=_TITLES, encoding=encoding), False
    first, *rest = rows
    if rest and len(first.cells) == 1 and fold(first.cells[0]) in ("name", "classname"):
        # pandas gives its column of row numbers no title.
        indexed = _coded(rest, name) if len(rest[-1].cells) > 1 else None
        return indexed or _names(rest, name, joins_cells=joins_cells), False
    if coded := _coded(rows, name):
        return coded, False
    return _names(rows, name, joins_cells=joins_cells), True


def _lines(grid: list[Row]) -> list[Row]:
    """Without empty cells, comments, and the `__ignore__` to which LabelMe gives no id."""
    rows = [Row(row.line or 1, [cell for cell in row.cells if cell]) for row in grid]
    return [row for row in rows if not re.fullmatch(r"# .*|sep=.*|__ignore__", row.cells[0])]


def _is_header(cells: list[str]) -> bool:
    titles = set(map(fold, cells))
    is_text = len(titles) > 1 and not any(re.match(r"\d|#\w", title) for title in titles)
    return is_text and not titles.isdisjoint(map(fold, _NAME))


def _coded(rows: list[Row], name: str) -> Table | None:
    """The list as a table, if every line has an id, or every line a colour."""
    for layout in (_CODE_FIRST, _CODE_LAST):
        found = [match for row in rows if (match := layout.fullmatch(" ".join(row.cells)))]
        if len(found) < len(rows):
            continue
        cells = [[match["name"], match["code"]] for match in found]
        # In "level 0" and "level 1" the numbers belong to the names.
        is_spaced = [" ".join(cells[0])] == rows[0].cells and cells[0][1].isdecimal()
        if is_spaced and len({match["name"] for match in found}) < len(found):
            continue
        kind = "id" if cells[0][1].isdecimal() else "color"
        return Table(name, ["name", kind], Cells.of(cells, [row.line for row in rows]))
    return None


def _names(rows: list[Row], name: str, *, joins_cells: bool) -> Table:
    if joins_cells:
        rows = [Row(row.line, [", ".join(row.cells)]) for row in rows]
    table = Table(name, ["name"], Cells.of([row.cells for row in rows], [row.line for row in rows]))
    for position, row in enumerate(rows):
        if len(row.cells) > 1:
            raise table.error(_one_a_line(), row=position)
    return table


def _one_a_line() -> str:
    return _("give one class a line, or a header with the columns name, and color or id.")


def _check_no_title(table: Table) -> None:
    """Nothing tells a title from class 0, and it would shift every class by one."""
    if fold(table.rows[0][0]) not in _NO_CLASS:
        cause = _(
            "“%(name)s” may be a title or class 0. Put the line “name” above the first class, in "
            "place of any title.",
            name=table.rows[0][0],
        )
        raise table.error(cause, row=0)


def _check_no_ids_in_names(table: Table) -> None:
    names = table.column(0)
    if 2 * sum(bool(re.search(r"^\d+\W|[:=] ?\d+$", name)) for name in names) > len(names):
        raise table.error(_one_a_line())


def _entries(table: Table) -> list[tuple[str, list[Code]]]:
    names = table.column(table.index(*_NAME))
    if "" in names:
        raise table.error(_("the class has no name."), row=names.index(""))
    colors = _colors(table)
    ids = _ids(table, colors)
    return [
        (names[row], [code for code in (colors[row], ids[row]) if code is not None])
        for row in sorted(range(len(names)), key=lambda row: ids[row] or 0)
    ]


def _colors(table: Table) -> list[Color | None]:
    if (single := table.find(*_COLOR)) is not None:
        columns = [single]
    elif table.find(*_CHANNELS[0]) is not None:
        columns = [table.index(*channel) for channel in _CHANNELS]
    else:
        return [None] * len(table.rows)
    colors: list[Color | None] = []
    for position, row in enumerate(table.rows):
        try:
            cells = [row[i] if len(columns) == 1 else _channel(row[i]) for i in columns]
            colors.append(parse_color(" ".join(cells)))
        except XaiError as error:
            raise table.error(str(error), row=position) from error
    return colors


def _channel(cell: str) -> str:
    number = to_number(cell)
    return cell if number is None else f"{number:g}"


def _ids(table: Table, colors: list[Color | None]) -> list[int | None]:
    column = table.find(*_ID)
    if column is None:
        _check_no_ids(table)
        # Where every colour is a grey, those are the ids, and row numbers would contradict them.
        greys = all(color and len(set(color)) == 1 for color in colors)
        return [None if greys else row for row in range(len(colors))]
    ids: list[int | None] = []
    for position, cell in enumerate(table.column(column)):
        number = to_number(cell)
        if number is None or not number.is_integer():
            raise table.error(_("the id “%(id)s” is not a whole number.", id=cell), row=position)
        ids.append(int(number))
    return ids


def _check_no_ids(table: Table) -> None:
    """Numbers under some other title may be what the masks hold."""
    counting = [str(row) for row in range(len(table.rows))]
    others = other_columns(table, _COLUMNS)
    for column in [*others, table.index(*_NAME)] if others else []:
        cells = table.column(column)
        if cells != counting and all(re.fullmatch(r"\d{1,3}", cell) for cell in cells):
            cause = _(
                "the column “%(column)s” may hold the masks' ids. "
                "Call it id if it does, or else remove it.",
                column=table.header[column],
            )
            raise table.error(cause)


def _ignored(table: Table) -> list[str]:
    column = table.find("ignore")
    if column is None:
        return []
    cells = table.column(column)
    marks = [not is_missing(cell) and (cell in ("x", "X") or to_truth(cell)) for cell in cells]
    if None in marks:
        cause = _("the column “%(column)s” takes yes or no.", column="ignore")
        raise table.error(cause, row=marks.index(None))
    names = table.column(table.index(*_NAME))
    return [name for name, mark in zip(names, marks, strict=True) if mark]

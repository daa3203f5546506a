"""Read a class list: a table of names with a colour or an id each, or just one name a line."""

from collections.abc import Sequence
from pathlib import Path

from annotator.segmentation.plain_lists import plain_list
from assessment.grids import read_grid
from assessment.language import gettext as _
from assessment.tables import Table, fold, is_missing, read_table, to_number
from assessment.text import read_bytes
from xai_core.errors import XaiError
from xai_core.segmentation.classes import ClassList, Code, Color, parse_color

_NAME = (
    "name",
    "class name",
    "label name",
    "class",
    "label",
    "category",
    "names",
    "classes",
    "labels",
)
_COLOR = ("color", "colour", "rgb", "hex")
_ID = ("id", "class id", "label id", "index", "value", "grey", "gray")
_CHANNELS = (("r", "red"), ("g", "green"), ("b", "blue"))
_MARKS = {"yes": True, "y": True, "true": True, "1": True, "x": True}
_MARKS |= {"no": False, "n": False, "false": False, "0": False, "": False}


def read_class_list(
    path: Path,
    *,
    name: str | None = None,
    ignore: Sequence[str] = (),
    background: str | None = None,
    encoding: str | None = None,
) -> ClassList:
    """Classes come in the order of their ids. Without an id column, the rows count from 0."""
    name, content = name or str(path), read_bytes(path)
    grid = read_grid(content, name=name, encoding=encoding)
    plain = None if any(_is_header(row.cells) for row in grid) else plain_list(grid, name)
    table = plain or read_table(
        content, name=name, expect=[*_NAME, *_COLOR, *_ID], encoding=encoding
    )
    names = table.column(table.index(*_NAME))
    if "" in names:
        raise table.error(_("the class has no name."), row=names.index(""))
    colors = _colors(table)
    ids = _ids(table, colors)
    entries: list[tuple[str, list[Code]]] = [
        (names[row], [code for code in (colors[row], ids[row]) if code is not None])
        for row in sorted(range(len(names)), key=lambda row: ids[row] or 0)
    ]
    try:
        ignored = [*ignore, *_marked(table, "ignore", names)]
        return ClassList.build(entries, ignore=ignored, background=background)
    except XaiError as error:
        raise table.error(str(error)) from error


def _is_header(cells: list[str]) -> bool:
    titles = {fold(cell) for cell in cells if cell}
    is_text = len(titles) > 1 and not any(title.isdecimal() for title in titles)
    return is_text and not titles.isdisjoint(map(fold, _NAME))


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
            colors.append(parse_color(" ".join(row[i].removesuffix(".0") for i in columns)))
        except XaiError as error:
            raise table.error(str(error), row=position) from error
    return colors


def _ids(table: Table, colors: list[Color | None]) -> list[int | None]:
    column = table.find(*_ID)
    if column is None:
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


def _marked(table: Table, title: str, names: list[str]) -> list[str]:
    column = table.find(title)
    if column is None:
        return []
    marks = [_MARKS.get("" if is_missing(c) else c.casefold()) for c in table.column(column)]
    if None in marks:
        cause = _("the column “%(column)s” takes yes or no.", column=title)
        raise table.error(cause, row=marks.index(None))
    return [name for name, mark in zip(names, marks, strict=True) if mark]

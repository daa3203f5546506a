"""Read a class list: a table of names with a colour or an id each, or just one name a line."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from annotator.segmentation.plain_lists import BareNames, plain_list
from assessment.grids import read_grid
from assessment.language import gettext as _
from assessment.tables import Table, fold, is_missing, read_table, to_number, to_truth
from assessment.text import read_bytes
from xai_core.errors import XaiError
from xai_core.segmentation.classes import IGNORE, ClassList, Code, Color, parse_color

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


class ClassFile(NamedTuple):
    classes: ClassList
    bare: BareNames | None = None

    def check_masks(self, labels: Collection[int]) -> None:
        """Refuse a list that a title seems to shift, given the labels that the masks hold."""
        if self.bare:
            last = len(self.bare.rows) - 1
            if self.classes.codes[last] not in (IGNORE, *labels):
                self.bare.doubt(last)


def read_class_list(path: Path, **options: Any) -> ClassList:
    return read_class_file(path, **options).classes


def read_class_file(
    path: Path,
    *,
    name: str | None = None,
    ignore: Sequence[str] = (),
    background: str | None = None,
    encoding: str | None = None,
) -> ClassFile:
    """Classes come in the order of their ids. Without an id column, the rows count from 0."""
    name, content = name or str(path), read_bytes(path, name=name)
    grid = read_grid(content, name=name, encoding=encoding)
    has_header = any(_is_header(row.cells) for row in grid)
    table = (None if has_header else plain_list(grid, name, headings=_NAME)) or read_table(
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
        ignored = [*ignore, *_ignored(table, names)]
        classes = ClassList.build(entries, ignore=ignored, background=background)
    except XaiError as error:
        raise table.error(str(error)) from error
    bare = table if isinstance(table, BareNames) else None
    if bare:
        bare.check_ignored(ignore)
    return ClassFile(classes, bare)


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
        if not any(colors):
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
    """Numbers under some other title may count the rows, or be what the masks hold."""
    for column, title in enumerate(table.header):
        cells = table.column(column)
        ids = [int(cell) for cell in cells if re.fullmatch(r"\d{1,3}", cell)]
        is_other = column != table.index(*_NAME) and fold(title) != "ignore"
        if is_other and len(set(ids)) == len(cells) and ids != list(range(len(ids))):
            cause = _(
                "the column “%(column)s” may hold the masks' ids. "
                "Call it id if it does, or else remove it.",
                column=title,
            )
            raise table.error(cause)


def _ignored(table: Table, names: list[str]) -> list[str]:
    column = table.find("ignore")
    if column is None:
        return []
    cells = table.column(column)
    marks = [not is_missing(cell) and (cell in ("x", "X") or to_truth(cell)) for cell in cells]
    if None in marks:
        cause = _("the column “%(column)s” takes yes or no.", column="ignore")
        raise table.error(cause, row=marks.index(None))
    return [name for name, mark in zip(names, marks, strict=True) if mark]

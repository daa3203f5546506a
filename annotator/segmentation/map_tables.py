"""Read the table that describes maps made elsewhere: one row for each map."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from annotator.core.errors import USER_ERRORS, UserError
from annotator.core.unread_columns import unread_columns
from annotator.formats.folders import InputFile, tidy_name
from annotator.pages.names import PageNames
from annotator.pages.tables import Page
from annotator.runs.operations import choose
from assessment.files.tables import Table, fold, is_missing, read_table, to_number, to_truth
from assessment.language import gettext as _
from xai_core.segmentation.catalogue import METHODS

_COLUMNS = {
    "file": ("file", "map", "map file", "path", "file name"),
    "page": ("page", "image"),
    "class": ("class", "target", "class name"),
    "method": ("method",),
    "layer": ("layer",),
    "key": ("key", "array"),
    "zero": ("zero",),
    "correct": ("correct",),
}
_OPTIONAL = ("layer", "key", "zero", "correct")
_TITLES = [name for names in _COLUMNS.values() for name in names]


class MapFile(NamedTuple):
    """`zero` is the value that stands for no evidence, such as 128 in a signed grey image."""

    row: int
    file: InputFile
    target: str
    method: str
    layer: str
    key: str
    zero: float
    correct: bool | None


@dataclass(frozen=True)
class MapTable:
    table: Table
    locate: Callable[[str], InputFile]

    @property
    def notes(self) -> list[str]:
        return unread_columns(self.table, _COLUMNS.values())

    @contextmanager
    def at_row(self, row: int) -> Iterator[None]:
        """Put the table's name and the row's line before any refusal."""
        try:
            yield
        except USER_ERRORS as error:
            raise self.table.error(str(error), row=row) from error

    def entries(self, pages: list[Page], classes: list[str]) -> dict[Page, list[MapFile]]:
        """Each page's maps. Without `classes`, any name of a class is taken."""
        columns = {
            title: (self.table.find if title in _OPTIONAL else self.table.index)(*names)
            for title, names in _COLUMNS.items()
        }
        by_name, spellings = PageNames(pages), {fold(method): method for method in METHODS}
        by_name.refuse_bare_namesakes(self.table.column(self.table.index(*_COLUMNS["page"])))
        layers: dict[str, str] = {}
        entries: dict[Page, dict[tuple[str, ...], MapFile]] = defaultdict(dict)
        for position, row in enumerate(self.table.rows):
            cells = {title: "" if i is None else row[i] for title, i in columns.items()}
            cells["method"] = spellings.setdefault(fold(cells["method"]), cells["method"])
            cells["layer"] = layers.setdefault(cells["layer"].casefold(), cells["layer"])
            with self.at_row(position):
                entry = self._entry(position, cells, classes)
                known = entries[by_name.require(cells["page"])]
                if known.setdefault((entry.target, entry.method, entry.layer), entry) is not entry:
                    raise UserError(_("an earlier row has the same page, class, method and layer."))
        return {page: list(known.values()) for page, known in entries.items()}

    def _entry(self, row: int, cells: dict[str, str], classes: list[str]) -> MapFile:
        if empty := [title for title, cell in cells.items() if title not in _OPTIONAL and not cell]:
            raise UserError(_("the %(column)s is empty.", column=empty[0]))
        layer, key, zero, correct = ("" if is_missing(cells[t]) else cells[t] for t in _OPTIONAL)
        if correct and to_truth(correct) is None:
            raise UserError(_("the column “%(column)s” takes yes or no.", column="correct"))
        if (number := to_number(zero or "0")) is None:
            raise UserError(_("the zero “%(zero)s” is not a number.", zero=zero))
        target = choose(cells["class"], classes) if classes else cells["class"]
        file, method = self.locate(cells["file"]), cells["method"]
        return MapFile(row, file, target, method, layer, key, number, to_truth(correct))


def table_on_disk(
    path: Path, titles: Sequence[str] = _TITLES, *, encoding: str | None = None
) -> MapTable:
    """For the command line, where files are named from the table's folder."""

    def locate(name: str) -> InputFile:
        # Cells are read as NFC, and macOS names files in NFD.
        written = name.replace("\\", "/")
        files = [path.parent / unicodedata.normalize(form, written) for form in ("NFC", "NFD")]
        if file := next(filter(Path.is_file, files), None):
            return InputFile(file, name)
        raise UserError(_("%(name)s: there is no such file.", name=files[0]))

    return MapTable(read_table(path, expect=titles, encoding=encoding), locate)


def _same_file(one: str, other: str) -> bool:
    """Whether two paths differ only in how many folders they start with."""
    return f"/{one}".endswith(f"/{other}") or other.endswith(f"/{one}")


def uploaded_table(
    sources: list[InputFile], titles: Sequence[str] = _TITLES, *, encoding: str | None = None
) -> MapTable:
    """The one table among uploaded files. It can name only those, never a path on the server."""
    tables = [s for s in sources if s.name.lower().endswith((".csv", ".tsv", ".xlsx", ".jsonl"))]
    if len(tables) != 1:
        message = _(
            "The maps need one CSV or XLSX table beside them, and there are %(count)d.",
            count=len(tables),
        )
        raise UserError(message)
    namesakes: dict[str, list[InputFile]] = defaultdict(list)
    for source in sources:
        namesakes[posixpath.basename(source.name).casefold()].append(source)
    meant: dict[InputFile, str] = {}

    def locate(cell: str) -> InputFile:
        name = tidy_name(cell)
        alike = namesakes[posixpath.basename(name).casefold()]
        found = [s for s in alike if _same_file(s.name, name)]
        found = found or [s for s in alike if _same_file(s.name.casefold(), name.casefold())]
        if len(found) != 1:
            message = _(
                "%(count)d of the uploaded files are called %(name)s; there must be one.",
                count=len(found),
                name=cell,
            )
            raise UserError(message)
        if (earlier := meant.setdefault(found[0], name)).casefold() != name.casefold():
            message = _(
                "%(one)s and %(other)s would be the same uploaded file. Choose the folder that "
                "holds both: loose files of one name replace each other.",
                one=earlier,
                other=name,
            )
            raise UserError(message)
        return found[0]

    path, name = tables[0]
    return MapTable(read_table(path, name=name, expect=titles, encoding=encoding), locate)

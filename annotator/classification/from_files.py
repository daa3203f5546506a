"""Cases from a table and the files that go with it.

A row names its map or picture, or holds its text's scores. Or else the maps come in batches, and
each row's index names one item of every batch.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import PurePosixPath
from typing import Any

from annotator.classification.batches import MethodBatch, read_batch
from annotator.classification.candidates import best_first, candidates_of
from annotator.classification.case_rows import (
    COLUMNS,
    CaseRow,
    Described,
    gather_rows,
    listed,
    position_in_batch,
)
from annotator.classification.cases import Case, Cases, Given, map_of
from annotator.classification.inputs import page_image, read_picture, text_card
from annotator.classification.labels import read_boxes, read_classes
from annotator.classification.new_pages import PageRow, names_of_files, numbers_as_names
from annotator.classification.records import Kind
from annotator.classification.texts import Text, read_text, token_scores
from annotator.core.errors import UserError
from annotator.core.names import clean_name
from annotator.core.unread_columns import unread_columns
from annotator.formats.folders import InputFile
from annotator.pages.names import PageNames
from annotator.pages.tables import Page
from annotator.segmentation.array_files import ArrayFile, Shape
from annotator.segmentation.class_lists import read_class_names
from annotator.segmentation.map_tables import MapTable
from assessment.language import gettext as _

_KINDS: dict[str, Kind] = {"map": "classification", "picture": "picture", "scores": "text"}
_NEEDED = {
    "map": ("image", "prediction", "method", "map"),
    "picture": ("image", "prediction", "method", "picture"),
    "scores": ("prediction", "method", "tokens", "scores"),
    "batches": ("image", "prediction"),
}

Read = Callable[[Shape], Any]


@dataclass(frozen=True)
class Files:
    source: MapTable
    #: Files of one batch each, which gives its method its name, or of several under their keys.
    batches: Sequence[InputFile] = ()
    #: The list of the model's classes.
    classes: InputFile | None = None
    #: Those of a collection, for a table that names them in place of image files.
    pages: Sequence[Page] | None = None
    stretch: bool = False
    #: That of the list of classes.
    encoding: str | None = None


def cases_in(files: Files) -> Cases:
    reader = _Reader(files)
    kind = _KINDS.get(reader.column, "classification")
    return Cases(kind, len(reader.inputs), reader, reader.notes)


def explanation_column(source: MapTable) -> str | None:
    """The one that holds or names the explanations, unless they come in batches."""
    found = [title for title in _KINDS if source.table.find(*COLUMNS[title]) is not None]
    if len(found) > 1:
        message = _(
            "keep one of the columns “%(one)s” and “%(other)s”.", one=found[0], other=found[1]
        )
        raise source.table.error(message)
    return found[0] if found else None


class _Reader:
    def __init__(self, files: Files) -> None:
        self._files, self._source, table = files, files.source, files.source.table
        if bool(column := explanation_column(files.source)) == bool(files.batches):
            message = _("give a column “map”, “picture” or “scores”, or else batches of maps.")
            raise table.error(message)
        self.column = column or "batches"
        self._classes = _class_names(files.classes, files.encoding) if files.classes else []
        self._pages = None if files.pages is None else PageNames(files.pages)
        self._locate = lru_cache(maxsize=None)(files.source.locate)
        # Rows take turns among a few files, one for each method.
        self._opened = lru_cache(maxsize=16)(ArrayFile)
        self._array = lru_cache(maxsize=16)(ArrayFile.array)
        self._has_index = table.find("index") is not None
        if files.batches and not self._has_index:
            message = _(
                "add a column “index” with each row's place in the batches, from 0, since a table "
                'may have been sorted. pandas writes it with index_label="index".'
            )
            raise table.error(message)
        needed = [*_NEEDED[self.column], *["index"] * self._has_index]
        self.inputs = gather_rows(files.source, needed, self._classes, self._identify)
        rows = [row.cells for each in self.inputs.values() for row in each.rows]
        if self._pages and self.column != "scores":
            self._pages.refuse_bare_namesakes(cells["image"] for cells in rows)
        self._uses = Counter((cells["map"], cells["key"]) for cells in rows)
        self._batches = self._read_batches()
        self._takers: dict[tuple[str, int, str], int] = {}
        self.notes = unread_columns(table, COLUMNS.values())

    def _identify(self, cells: dict[str, str]) -> Hashable:
        if self.column == "scores":
            return clean_name(cells["image"]) if cells["image"] else _text(cells).joined
        if self._pages:
            return self._pages.require(cells["image"])
        return self._locate(cells["image"]).path.resolve()

    def _read_batches(self) -> dict[str, MethodBatch]:
        batches: dict[str, MethodBatch] = {}
        for file in self._files.batches:
            keys = (opened := ArrayFile(*file)).keys
            for key in keys:
                # NumPy and torch number the arrays that are saved without a name.
                is_named = len(keys) > 1 or key not in ("", "arr_0", "0")
                method = clean_name(key if is_named else PurePosixPath(file.name).stem)
                name = f"{file.name}[{key!r}]" if is_named else file.name
                if method in batches:
                    raise UserError(_("%(name)s has the name of another method.", name=name))
                batches[method] = read_batch(opened.array(key), name, None, self._classes)
                if (count := len(batches[method].items)) > len(self._source.table.rows):
                    message = _(
                        "%(name)s has %(count)d maps, and the table needs a row for each.",
                        name=name,
                        count=count,
                    )
                    raise UserError(message)
        return batches

    def _names(self) -> list[str]:
        cells = [each.rows[0].cells["image"] for each in self.inputs.values()]
        if self.column == "scores":
            return list(self.inputs) if all(cells) else numbers_as_names(len(cells))
        if self._pages:
            return [page.name for page in self.inputs]
        paths = [PurePosixPath(cell.replace("\\", "/")) for cell in cells]
        return [clean_name(name) for name in names_of_files(paths)]

    def __iter__(self) -> Iterator[Case]:
        for name, (key, known) in zip(self._names(), self.inputs.items(), strict=True):
            first, answer = (
                known.rows[0],
                (known.prediction, known.confidences.get(known.prediction)),
            )
            candidates = candidates_of(best_first(answer, known.confidences.items()), known.truth)
            text = self._at(first, _text)(first.cells) if self.column == "scores" else None
            page: PageRow | Callable[[], Any]
            if text:
                page = partial(text_card, text.joined)
            elif self._pages:
                page = PageRow.of(key)
            else:
                page = partial(self._at(first, page_image), self._locate(first.cells["image"]), "")
            given = self._given(known, [candidate.label for candidate in candidates], text)
            boxes = partial(self._at(first, read_boxes), known.boxes, _("the box"))
            yield Case(name, page, candidates, given, boxes, pieces=text.pieces if text else [])

    def _at(self, row: CaseRow, read: Callable[..., Any]) -> Callable[..., Any]:
        """`read`, with the row's line before any refusal."""

        def located(*arguments: Any) -> Any:
            with self._source.at_row(row.place):
                return read(*arguments)

        return located

    def _given(self, known: Described, labels: list[str], text: Text | None) -> list[Given]:
        found: dict[tuple[str, str, int], Read] = {}
        for row in sorted(known.rows, key=lambda row: labels.index(row.label)):
            layer, index = row.cells["layer"], labels.index(row.label)
            with self._source.at_row(row.place):
                for method, read in self._reads(row, text).items():
                    if (method, layer, index) in found:
                        raise UserError(
                            _("an earlier row has the same page, class, method and layer.")
                        )
                    if index and (method, layer, 0) not in found:
                        message = _(
                            "this method has no row for the prediction, “%(label)s”.",
                            label=known.prediction,
                        )
                        raise UserError(message)
                    found[method, layer, index] = self._at(row, read)
        return [Given(*key, read) for key, read in found.items()]

    def _reads(self, row: CaseRow, text: Text | None) -> dict[str, Read]:
        if self._batches:
            return {method: self._item(batch, row) for method, batch in self._batches.items()}
        return {clean_name(row.cells["method"]): self._own(row, text)}

    def _item(self, batch: MethodBatch, row: CaseRow) -> Read:
        position = position_in_batch(row, batch)
        taken = batch.name, position, row.label if batch.classes else ""
        if self._takers.setdefault(taken, row.place) != row.place:
            raise UserError(_("an earlier row has the same index, and so would get the same map."))
        values, name = batch.item(position, row.label), f"{batch.name}[{position}]"
        return partial(map_of, values, name=name, stretch=self._files.stretch)

    def _own(self, row: CaseRow, text: Text | None) -> Read:
        cells, stretch = row.cells, self._files.stretch
        if text:
            if (own := _text(cells)).pieces != text.pieces:
                raise UserError(_("an earlier row of this input has other tokens."))
            return lambda _shape: token_scores(listed(cells, "scores"), own, "scores")
        file = self._locate(cells[self.column])
        if self.column == "picture":
            return lambda _shape: read_picture(file, file.name)
        is_shared = self._uses[cells["map"], cells["key"]] > 1
        opened = self._opened(*file)
        if (self._has_index or is_shared) and not opened.is_image:
            values = self._array(opened, cells["key"])
            if self._has_index:
                name = f"{file.name}[{cells['key']!r}]" if cells["key"] else file.name
                return self._item(read_batch(values, name, None, self._classes), row)
            if values.squeeze().ndim > 2:
                message = _(
                    "several rows name %(name)s, which may be a batch. Give each row's place in "
                    "it, from 0, in a column “index”.",
                    name=file.name,
                )
                raise UserError(message)
        return partial(opened.map, key=cells["key"], stretch=stretch, classes=len(self._classes))


def _text(cells: dict[str, str]) -> Text:
    return read_text(listed(cells, "tokens"), "tokens")


def _class_names(file: InputFile, encoding: str | None) -> list[str]:
    return read_classes(read_class_names(file.path, name=file.name, encoding=encoding), file.name)

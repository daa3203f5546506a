"""The rows of a table of a classifier's answers, gathered by input. Rows may repeat its facts."""

import ast
import json
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from annotator.classification.batches import MethodBatch
from annotator.classification.labels import (
    read_confidence,
    read_label,
    require_comparable,
    require_one_base,
)
from annotator.core.errors import UserError
from annotator.segmentation.map_tables import MapTable
from assessment.files.tables import fold, is_missing, to_number
from assessment.language import gettext as _

_EDGES = ("left", "top", "right", "bottom")
COLUMNS = {
    "image": ("image", "page", "id"),
    "prediction": ("prediction", "predicted"),
    "truth": ("truth",),
    "class": ("class", "target"),
    "confidence": ("confidence", "probability"),
    "map": ("map", "file"),
    **{title: (title,) for title in ("picture", "tokens", "scores", "method", "layer", "key")},
    **{title: (title,) for title in ("index", "boxes", *_EDGES)},
}
TITLES = [name for names in COLUMNS.values() for name in names]
# In these, NA or a dash is a name like any other.
_LITERAL = ("image", "prediction", "class", "method")

Fact = TypeVar("Fact")


class CaseRow(NamedTuple):
    place: int
    cells: dict[str, str]
    #: The class that it explains.
    label: str


@dataclass
class Described:
    """All that the table says of one input."""

    prediction: str
    truth: str | None = None
    confidences: dict[str, float | None] = field(default_factory=dict)
    boxes: list[Any] = field(default_factory=list)
    rows: list[CaseRow] = field(default_factory=list)


def gather_rows(
    source: MapTable,
    needed: Sequence[str],
    classes: Sequence[str],
    identify: Callable[[dict[str, str]], Hashable],
) -> dict[Any, Described]:
    """By what `identify` makes of a row's cells. No cell of the `needed` columns may be empty."""
    table = source.table
    columns = {
        title: (table.index if title in needed else table.find)(*names)
        for title, names in COLUMNS.items()
    }
    predicted = set(table.column(table.index(*COLUMNS["prediction"])))
    spellings: dict[tuple[str, str], str] = {}
    inputs: dict[Any, Described] = {}
    for place, row in enumerate(table.rows):
        cells = {title: "" if i is None else row[i] for title, i in columns.items()}
        for title, cell in cells.items():
            is_name = title in _LITERAL or (title == "truth" and cell in predicted)
            cells[title] = "" if is_missing(cell) and not is_name else cell
        for title in "method", "layer":
            cells[title] = spellings.setdefault((title, fold(cells[title])), cells[title])
        with source.at_row(place):
            if empty := [title for title in needed if not cells[title]]:
                raise UserError(_("the %(column)s is empty.", column=empty[0]))
            prediction = str(_label(cells, "prediction", classes))
            _take(inputs.setdefault(identify(cells), Described(prediction)), place, cells, classes)
    if not classes:
        predictions = [each.prediction for each in inputs.values()]
        truths = [each.truth for each in inputs.values()]
        require_comparable(predictions, filter(None, truths), table.name)
        require_one_base(predictions, truths, table.name)
        require_comparable(
            predictions, (c for i in inputs.values() for c in i.confidences), table.name
        )
    return inputs


def _take(known: Described, place: int, cells: dict[str, str], classes: Sequence[str]) -> None:
    _agreed(known.prediction, _label(cells, "prediction", classes), "prediction")
    known.truth = _agreed(known.truth, _label(cells, "truth", classes), "truth")
    label = _label(cells, "class", classes) or known.prediction
    confidence = read_confidence(_number(cells, "confidence"), "confidence")
    known.confidences[label] = _agreed(known.confidences.get(label), confidence, "confidence")
    known.boxes += [box for box in _boxes(cells) if box not in known.boxes]
    known.rows.append(CaseRow(place, cells, label))


def _agreed(earlier: Fact | None, value: Fact | None, column: str) -> Fact | None:
    if None not in (earlier, value) and earlier != value:
        message = _(
            "the %(column)s is “%(value)s”, and an earlier row of this input has “%(earlier)s”.",
            column=column,
            value=value,
            earlier=earlier,
        )
        raise UserError(message)
    return earlier if value is None else value


def _label(cells: dict[str, str], column: str, classes: Sequence[str]) -> str | None:
    cell = cells[column]
    # pandas writes 3.0 in a column of whole numbers that has gaps.
    if not (digits := cell.removesuffix(".0")).isdecimal():
        return read_label(cell, column, classes)
    if any(name.isdecimal() and name != str(number) for number, name in enumerate(classes)):
        message = _(
            "%(column)s: some classes are named by numbers, so “%(cell)s” could be a name or a "
            "position. Put the names in the table, and leave out the list of classes.",
            column=column,
            cell=cell,
        )
        raise UserError(message)
    return read_label(int(digits[:20]) if classes else digits, column, classes)


def _number(cells: dict[str, str], column: str) -> float | None:
    if (cell := cells[column]) and to_number(cell) is None:
        raise UserError(
            _("the %(column)s “%(cell).40s” is not a number.", column=column, cell=cell)
        )
    return to_number(cell)


def position_in_batch(row: CaseRow, batch: MethodBatch) -> int:
    number, last = _number(row.cells, "index"), len(batch.items) - 1
    if number is None or number % 1 or not 0 <= number <= last:
        message = _(
            "the index must be a place in %(name)s, from 0 to %(last)d.", name=batch.name, last=last
        )
        raise UserError(message)
    return int(number)


def _boxes(cells: dict[str, str]) -> list[Any]:
    boxes = listed(cells, "boxes") if cells["boxes"] else []
    boxes = [boxes] if boxes and not isinstance(boxes[0], list | tuple) else boxes
    if any(cells[edge] for edge in _EDGES):
        if empty := [edge for edge in _EDGES if not cells[edge]]:
            raise UserError(_("the %(column)s is empty.", column=empty[0]))
        boxes.append([_number(cells, edge) for edge in _EDGES])
    return boxes


def listed(cells: dict[str, str], column: str) -> list[Any]:
    """A list in JSON, or in Python's own spelling, which is what pandas writes."""
    for parse in json.loads, ast.literal_eval:
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            if isinstance(value := parse(cells[column]), list | tuple):
                return list(value)
    raise UserError(_("the %(column)s should be a list, as in [1, 2, 3].", column=column))

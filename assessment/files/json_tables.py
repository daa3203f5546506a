"""The cells of a table whose rows are JSON objects."""

import json
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, count, islice

import numpy as np

from assessment.files.cells import BATCH, Grid, as_text
from assessment.files.json_lines import Record, json_records
from assessment.files.limits import check_cells

# So many characters are parsed at a time: the objects take many times the memory of their text.
_PIECE = 2**14
# The commonest values are spared a call.
_PLAIN = frozenset({str, int})


def read_objects(text: str, *, name: str) -> Grid:
    """A row for each object, below a header of all their keys."""
    place: defaultdict[str, int] = defaultdict(count().__next__)
    column: defaultdict[str, int] = defaultdict(count().__next__)
    codes, columns, widths, lines = array("i"), array("i"), array("i"), array("i", [0])
    for numbers, records in _batches(text, name):
        values = chain.from_iterable(map(dict.values, records))
        texts = [str(value) if type(value) in _PLAIN else as_text(value) for value in values]
        codes.fromlist(list(map(place.__getitem__, texts)))
        columns.fromlist(list(map(column.__getitem__, chain.from_iterable(records))))
        widths.fromlist(list(map(len, records)))
        lines.extend(numbers)
        check_cells(len(column) * len(widths), name)
    cells = np.full((len(lines), len(column)), place[""], dtype=np.int32)
    cells[0] = [place[key] for key in column]
    cells[np.arange(1, len(lines), dtype=np.int32).repeat(widths), columns] = codes
    return Grid.of_codes(list(place), cells, np.asarray(lines))


def _batches(text: str, name: str) -> Iterator[tuple[Sequence[int], Sequence[Record]]]:
    """While each line is one object, many are parsed as one list, which is five times as fast."""
    start, line = 0, 1
    while (end := text.find("\n", start + _PIECE)) > 0 and (records := _listed(text[start:end])):
        yield range(line, line + len(records)), records
        start, line = end + 1, line + len(records)
    rest = json_records(text[start:], name=name, line=line)
    while batch := list(islice(rest, BATCH)):
        yield [number for number, _record in batch], [record for _number, record in batch]


def _listed(lines: str) -> list[Record]:
    """Nothing, unless there is an object for each line."""
    try:
        records: list[Record] = json.loads("[" + lines.replace("\n", ",") + "]")
    except (ValueError, RecursionError):
        return []
    is_plain = len(records) == lines.count("\n") + 1 and set(map(type, records)) == {dict}
    return records if is_plain else []

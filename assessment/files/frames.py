"""The cells of a pandas DataFrame, as its CSV file would have them, but with lists as JSON."""

import csv
import io
import json
import sys
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from assessment.files.cells import Grid, Numbers
from assessment.files.limits import check_cells

_LISTS = (list, set, frozenset, np.ndarray)


def read_frame(source: pd.DataFrame, *, name: str) -> Grid:
    frame = pd.DataFrame(source)  # It may be a Series.
    check_cells(frame.size, name)
    # An index that only numbers the rows is no column.
    has_index = any(frame.index.names) or frame.index.dtype.kind not in "iu"
    top = list(csv.reader(io.StringIO(frame.iloc[:0].to_csv(index=has_index), newline="")))
    texts = list(chain.from_iterable(top))
    codes = np.empty((len(top) + len(frame), len(top[0])), dtype=np.int32)
    codes[: len(top)] = np.arange(len(texts)).reshape(len(top), -1)
    for place, column in enumerate(_columns(frame, has_index)):
        own, distinct = _coded(column)
        # A missing value has the code -1, and so gets the empty text.
        codes[len(top) :, place] = own + (len(texts) + 1)
        texts += ["", *distinct]
    if arrow := sys.modules.get("pyarrow"):
        # It holds pandas' text, and would keep what it needed to sort it out: 50 bytes a row.
        arrow.default_memory_pool().release_unused()
    return Grid.of_codes(texts, codes, np.arange(1, len(codes) + 1, dtype=np.int32))


def _columns(frame: pd.DataFrame, has_index: bool) -> Iterator[Any]:
    if has_index:
        yield from map(frame.index.get_level_values, range(frame.index.nlevels))
    yield from (column for _title, column in frame.items())


def _coded(column: Any) -> tuple[Numbers, list[str]]:
    dtype = column.dtype
    # pandas' wrapper around plain numbers would cost a second for each 10,000 columns.
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        codes, numbers = pd.factorize(column.to_numpy(dtype.newbyteorder("=")))
        return codes, numbers.astype(str).tolist()
    if dtype.kind in "OS" and not isinstance(dtype, pd.StringDtype | pd.CategoricalDtype):
        # Lists cannot be hashed, and True would pass for 1.
        column = column.astype(object).map(_spelled, na_action="ignore")
    codes, distinct = pd.factorize(column)
    if isinstance(dtype, pd.CategoricalDtype) and dtype.categories.dtype.kind == "O":
        return codes, list(map(str, distinct))  # Older pandas cannot convert tuples.
    return codes, list(map(str, distinct.astype(str).tolist()))


def _spelled(value: object) -> str:
    """Lists, sets and arrays as JSON, whose members cannot run together as NumPy's do in print."""
    if isinstance(value, _LISTS):
        return json.dumps(value, ensure_ascii=False, skipkeys=True, default=_for_json)
    return str(value)


def _for_json(value: object) -> object:
    if isinstance(value, np.ndarray):
        return value.tolist()
    return list(value) if isinstance(value, _LISTS) else str(value)

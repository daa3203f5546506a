"""The cells of a pandas DataFrame: those of its CSV file, which is never written."""

import csv
import io
import sys
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from assessment.files.cells import Grid, Numbers
from assessment.files.limits import check_cells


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
    if column.dtype == object:
        # Lists cannot be hashed, and True would pass for 1.
        column = column.map(str, na_action="ignore")
    # pandas' wrapper around plain numbers would cost a second for each 10,000 columns.
    is_plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf"
    codes, distinct = pd.factorize(column.to_numpy() if is_plain else column.array)
    return codes, distinct.astype(str).tolist()

"""Writes millions of rows as `write_csv` would, from columns whose cells mostly recur."""

import io
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from assessment.files.csv_export import quoter, write_csv
from assessment.statistics.inference.groupings import Ints, Numbers, is_nested, last_rows

_ROWS_AT_ONCE = 20_000


class Coded(NamedTuple):
    """A column's distinct cells, and each row's place among them."""

    cells: Sequence[Hashable]
    codes: Ints


class _Run(NamedTuple):
    """Neighbouring columns that follow from the first, as a rater's group does from the rater."""

    #: For each column, what is written for each code.
    cells: list[list[str]]
    codes: Numbers


def write_columns(header: Sequence[str], columns: Iterable[Coded]) -> bytes:
    runs, out = _runs(columns), io.BytesIO()
    texts = [_joined(run, "\r\n" if run is runs[-1] else ",") for run in runs]
    out.write(write_csv(header, []))
    for start in range(0, len(runs[0].codes), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        parts = [own[run.codes[rows]] for own, run in zip(texts, runs, strict=True)]
        out.write(b"".join(np.column_stack(parts).ravel().tolist()))
    return out.getvalue()


def _runs(columns: Iterable[Coded]) -> list[_Run]:
    quoted, runs = quoter(), list[_Run]()
    leading = examples = np.zeros(0, dtype=np.intp)
    for cells, codes in columns:
        if not runs or not is_nested(leading, codes):
            runs.append(_Run([], codes.astype(np.min_scalar_type(len(cells)))))
            leading, examples = codes, last_rows(codes)
        runs[-1].cells.append([quoted(cells[code]) for code in codes[examples].tolist()])
    return runs


def _joined(run: _Run, end: str) -> NDArray[np.object_]:
    lines = (",".join(cells) + end for cells in zip(*run.cells, strict=True))
    return np.array([line.encode(errors="replace") for line in lines], dtype=object)

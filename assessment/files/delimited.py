"""The cells of a CSV or TSV file. Millions of them are never Python objects, unless they differ.

The readers of pandas, Arrow and Polars take the width from the first row, which may be a title,
give no line numbers, and are slower on thousands of columns. The csv module is half as fast.
"""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, islice

import numpy as np

from assessment.errors import AssessmentError
from assessment.files.cells import BATCH, Batch, Grid, Numbers, ranked
from assessment.language import gettext as _
from assessment.statistics.inference.groupings import ranks

_NEWLINE, _QUOTE = b'\n"'
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
# So many bytes at a time stay in the processor's cache.
_PIECE = 2**19
# Longer cells take too many steps to tell apart.
_LONGEST = 4096
_WORD = 8
_HEAPS = 10
#: For each number of bytes, the bits of a word that they fill.
_FILLED = np.array([2**64 - 256 ** (_WORD - size) for size in range(_WORD + 1)], dtype=np.uint64)


class _IrregularError(Exception):
    """Only the csv module knows how to read this."""


def prepared(text: str) -> bytes:
    """UTF-8 in which each line ends in a newline, and a whole word can be read from any byte."""
    end = "" if text.endswith(("\r", "\n")) else "\n"
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return (text + (end + "\0" * _WORD)).encode(errors="surrogatepass")


def read_delimited(
    data: bytes, delimiter: str, *, name: str, tidy: Callable[[list[str]], list[str]]
) -> Grid:
    """`data` is `prepared` text. The cells are always those that the csv module would give."""
    try:
        return _split(data, delimiter, tidy)
    except _IrregularError:
        pass
    return Grid.of(_parsed(data[:-_WORD], delimiter, name), tidy)


def _split(data: bytes, delimiter: str, tidy: Callable[[list[str]], list[str]]) -> Grid:
    """For a file whose quotation marks all enclose whole cells, so that counting them is enough."""
    # Thousands of small arrays would leave the memory in pieces.
    parts, seen = [bytearray() for _part in range(5)], 0
    for starts, lengths, widths, lines in _pieces(data, delimiter):
        kind, examples = _alike(data, starts, lengths)
        own = kind + seen, starts[examples], lengths[examples], widths, lines
        for part, values in zip(parts, own, strict=True):
            part.extend(values.astype(np.int32).data)
        seen += len(examples)
    codes, starts, lengths, widths, lines = (np.frombuffer(part, np.int32) for part in parts)
    kind, examples = _alike_in_heaps(data, starts, lengths)
    places = zip(starts[examples].data, lengths[examples].data, strict=True)
    del parts, starts, lengths  # They are as large as the texts that take their place.
    texts = [data[at : at + size].decode(errors="surrogatepass") for at, size in places]
    if b'"' in data or b" " in data:
        texts = list(map(_unquoted, texts))
    names, rank = ranked([*tidy(texts), ""])
    kind = rank[kind]
    return Grid.in_rows(names, kind[codes], widths, lines)


def _pieces(data: bytes, delimiter: str) -> Iterator[tuple[Numbers, Numbers, Numbers, Numbers]]:
    """For some rows at a time: each cell's start and length, and each row's width and line."""
    start, line, size = 0, 1, _PIECE
    every = np.frombuffer(data, np.uint8)[:-_WORD]
    while len(piece := every[start : start + size]):
        is_newline = piece == _NEWLINE
        ends = np.flatnonzero(is_newline | (piece == ord(delimiter)))
        newlines = np.flatnonzero(is_newline)
        if len(quotes := np.flatnonzero(piece == _QUOTE)):
            ends = ends[quotes.searchsorted(ends) % 2 == 0]
        last = np.flatnonzero(is_newline[ends])
        if not len(last):
            if len(piece) < size:
                raise _IrregularError
            size *= 2
            continue
        ends = ends[: last[-1] + 1]
        lengths = np.diff(ends, prepend=-1) - 1
        if lengths.max() > _LONGEST:
            raise _IrregularError
        passed = newlines.searchsorted(ends[last]) + 1 if len(quotes) else np.arange(len(last)) + 1
        lines = line + np.append(0, passed[:-1])
        yield start + ends - lengths, lengths, np.diff(last, prepend=-1), lines
        start, line = start + ends[-1] + 1, line + passed[-1]


def _alike_in_heaps(data: bytes, starts: Numbers, lengths: Numbers) -> tuple[Numbers, Numbers]:
    """As `_alike`, in less time and memory: cells are first parted by their last byte."""
    heap = np.frombuffer(data, np.uint8)[starts + lengths - 1] * (lengths > 0) % _HEAPS
    kind, found, seen = np.empty(len(starts), dtype=np.int32), [], 0
    for number in range(_HEAPS):
        cells = np.flatnonzero(heap == number)
        own, examples = _alike(data, starts[cells], lengths[cells])
        kind[cells] = own + seen
        found.append(cells[examples])
        seen += len(examples)
    return kind, np.concatenate(found)


def _alike(data: bytes, starts: Numbers, lengths: Numbers) -> tuple[Numbers, Numbers]:
    """A number for each cell that equal cells share, and a cell that has each number.

    Cells are told apart by their first eight bytes, and the longer ones by four more at a time.
    """
    words = np.ndarray(len(data) - _WORD + 1, ">u8", data, strides=(1,))
    kind, count = ranks(words[starts] & _FILLED[np.minimum(lengths, _WORD)])
    longer, done = np.flatnonzero(lengths > _WORD), _WORD
    while len(longer):
        left = lengths[longer] - done
        more = (words[starts[longer] + done] & _FILLED[np.minimum(left, 4)]) >> 32
        own, added = ranks(kind[longer].astype(np.uint64) << 32 | more)
        kind[longer] = count + own
        longer, done, count = longer[left > 4], done + 4, count + added
    examples = np.full(count, -1, dtype=np.int32)
    examples[kind] = np.arange(len(kind), dtype=np.int32)
    is_used = examples >= 0
    return (is_used.cumsum(dtype=np.int32) - 1)[kind], examples[is_used]


def _unquoted(cell: str) -> str:
    cell = cell.lstrip(" ")
    if '"' not in cell:
        return cell
    if not (quoted := _QUOTED.fullmatch(cell)):
        raise _IrregularError
    return quoted[1].replace('""', '"')


def _parsed(data: bytes, delimiter: str, name: str) -> Iterator[Batch]:
    has_odd_quote = data.count(_QUOTE) % 2
    file = io.TextIOWrapper(io.BytesIO(data), "utf-8", errors="surrogatepass")
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
    while True:
        first, rows, unclosed = reader.line_num + 1, list[list[str]](), []
        try:
            rows.extend(islice(reader, BATCH))
        except csv.Error:
            unclosed.append(len(rows))
        lines: Sequence[int] = range(first, reader.line_num + 2)
        if len(lines) > len(rows) + 1:
            heights = (1 + "".join(cells).count("\n") for cells in rows)
            lines = list(accumulate(heights, initial=first))
        if has_odd_quote:
            # An unclosed quotation mark would silently swallow the rest of the file.
            ending = (i for i, cells in enumerate(rows) if cells and cells[-1].endswith("\n"))
            unclosed += (i for i in ending if lines[i] < reader.line_num)
        if unclosed:
            cause = _(
                "%(name)s, line %(line)d: a quotation mark is never closed.",
                name=name,
                line=lines[min(unclosed)],
            )
            raise AssessmentError(cause)
        if not rows:
            return
        yield lines[: len(rows)], rows

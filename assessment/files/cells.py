"""Rows of text held as numbers, so that each distinct text is stored, and looked at, only once."""

import json
import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import chain, count
from operator import ne
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from assessment.files.csv_export import restore

Numbers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
#: The lines in the file of some rows, and those rows.
Batch = tuple[Iterable[int], Sequence[Sequence[str]]]
#: The first and last line of a cell that is merged over several, and its column.
Merge = tuple[int, int, int]

#: So few rows at a time never wake the garbage collector.
BATCH = 512
# How many cells are spelled out, or moved, at a time.
_BLOCK = 2**16
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\x1a"))
# Any character but printable ASCII, and the apostrophe that defuses a formula.
_MAY_BE_UNTIDY = re.compile(r"[^!-&(-~]")


def as_text(value: object) -> str:
    """The cell for a value of JSON or of a workbook."""
    if isinstance(value, float):
        if abs(value) >= 2**53:
            return f"{value:.16e}"  # Its last digits are lost, so it must not pass for an id.
        # Fifteen digits, as Excel shows them: 0.6, not 0.6000000000000001. An id keeps them all.
        return f"{value:.0f}" if abs(value) >= 1e15 else f"{value:.15g}"
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)


def tidied(cells: list[str]) -> list[str]:
    """Without invisible characters and stray spaces, and with one spelling for each letter."""
    if not _MAY_BE_UNTIDY.search("".join(cells)):
        return cells
    return [_tidy(cell) if _MAY_BE_UNTIDY.search(cell) else cell for cell in cells]


def _tidy(cell: str) -> str:
    text = unicodedata.normalize("NFC", restore(cell).translate(_INVISIBLE))
    return " ".join(text.encode(errors="replace").decode().split())


def ranked(texts: list[str]) -> tuple[list[str], Numbers]:
    """The distinct texts in order, and the place of each text among them."""
    order = np.array(sorted(range(len(texts)), key=texts.__getitem__), dtype=np.intp)
    ordered = np.array(texts, dtype=object)[order]
    is_new = np.fromiter(chain([True], map(ne, ordered[1:], ordered)), bool, len(texts))
    place = np.empty(len(texts), dtype=np.min_scalar_type(len(texts)))
    place[order] = is_new.cumsum() - 1
    return ordered[is_new].tolist(), place


@dataclass(frozen=True, eq=False)
class Cells(Sequence[list[str]]):
    """Rows of one length. Reading them all as lists takes a second for each few million cells."""

    #: Sorted, so that the empty text has the code 0. Not all of them need occur.
    names: list[str]
    codes: Numbers
    #: Each row's line in the file, for messages.
    lines: Numbers

    @classmethod
    def of(cls, rows: Sequence[Sequence[str]], lines: Iterable[int]) -> "Cells":
        return Grid.of([(lines, rows)]).padded(max(map(len, rows), default=0))

    @classmethod
    def of_columns(
        cls, columns: Sequence[tuple[Sequence[str], Numbers]], lines: Numbers
    ) -> "Cells":
        """Each column is given as its texts, and each row's place among them."""
        names, place = ranked([*(text for texts, _codes in columns for text in texts), ""])
        places = np.split(place, np.cumsum([len(texts) for texts, _codes in columns]))
        parts = [own[codes] for own, (_texts, codes) in zip(places, columns, strict=False)]
        return cls(names, np.column_stack(parts), lines)

    def __len__(self) -> int:
        return len(self.codes)

    @overload
    def __getitem__(self, row: int) -> list[str]: ...
    @overload
    def __getitem__(self, row: slice) -> list[list[str]]: ...
    def __getitem__(self, row: int | slice) -> Any:
        return self._texts[self.codes[row]].tolist()

    def __iter__(self) -> Iterator[list[str]]:
        return chain.from_iterable(map(self.__getitem__, _blocks(*self.codes.shape)))

    @cached_property
    def _texts(self) -> NDArray[Any]:
        return np.array(self.names, dtype=object)

    def spelled(self, codes: Numbers) -> list[str]:
        return list(self._texts[codes].tolist())

    def where(self, rows: slice | Numbers | Mask) -> "Cells":
        return Cells(self.names, self.codes[rows], self.lines[rows])

    def without(self, rows: ArrayLike) -> "Cells":
        return self.where(np.delete(np.arange(len(self)), np.asarray(rows, dtype=np.intp)))

    def under(self, columns: Sequence[int]) -> "Cells":
        return replace(self, codes=self.codes[:, columns])

    @property
    def are_filled(self) -> list[bool]:
        """For each column, whether it holds anything."""
        return list(map(bool, self.codes.max(axis=0, initial=0)))

    def distinct(self, columns: Sequence[int]) -> list[str]:
        """The texts of these columns, as they first occur going down one after another."""
        codes, first = self.codes[:, columns].T.ravel(), np.full(len(self.names), -1)
        first[codes[::-1]] = np.arange(len(codes), dtype=np.int32)[::-1]
        return self.spelled(codes[np.sort(first[first >= 0])])

    def holding(self, text: str, columns: Sequence[int] | slice = slice(None)) -> Mask:
        """For each row, whether one of these columns has the text."""
        code = bisect_left(self.names, text)
        is_known = text in self.names[code : code + 1]
        return np.asarray((self.codes[:, columns] == code).any(axis=1) & is_known)

    def renamed(self, new: Mapping[str, str], columns: Sequence[int]) -> "Cells":
        """With other texts for some, in these columns alone."""
        names, place = ranked([*self.names, *(new.get(name, name) for name in self.names)])
        codes = place[self.codes]
        codes[:, columns] = place[len(self.names) :][self.codes[:, columns]]
        return Cells(names, codes, self.lines)


@dataclass(frozen=True, eq=False)
class Grid:
    """The rows of a file, which may differ in length. Their cells lie end to end in `codes`."""

    names: list[str]
    codes: Numbers
    starts: Numbers
    widths: Numbers
    lines: Numbers

    @classmethod
    def of(cls, batches: Iterable[Batch], tidy: Callable[[list[str]], list[str]] = list) -> "Grid":
        """`tidy` is given the distinct texts, and returns what each is to become."""
        place: defaultdict[str, int] = defaultdict(count().__next__)
        # Thousands of small arrays would leave the memory in pieces.
        parts = bytearray(), bytearray(), bytearray()
        for numbers, rows in batches:
            own = map(place.__getitem__, chain.from_iterable(rows)), map(len, rows), numbers
            for part, values in zip(parts, own, strict=True):
                part.extend(np.fromiter(values, np.int32).data)
        codes, widths, lines = (np.frombuffer(part, np.int32) for part in parts)
        texts = list(place)
        place.clear()
        names, rank = ranked([*tidy(texts), ""])
        return cls.in_rows(names, rank[codes], widths, lines)

    @classmethod
    def of_codes(cls, texts: list[str], codes: Numbers, lines: Numbers) -> "Grid":
        """`codes` is rows by columns, and gives each cell's place among the untidy `texts`."""
        names, rank = ranked([*tidied(texts), ""])
        widths = np.full(len(codes), codes.shape[1], dtype=np.int32)
        return cls.in_rows(names, rank[codes.ravel()], widths, lines)

    @classmethod
    def in_rows(cls, names: list[str], codes: Numbers, widths: Numbers, lines: Numbers) -> "Grid":
        return cls(names, codes, widths.cumsum(dtype=np.int32) - widths, widths, lines)

    def __len__(self) -> int:
        return len(self.lines)

    def __iter__(self) -> Iterator[list[str]]:
        for start, width in zip(self.starts, self.widths, strict=True):
            yield [self.names[code] for code in self.codes[start : start + width].tolist()]

    def where(self, rows: slice | Mask) -> "Grid":
        kept = self.starts[rows], self.widths[rows], self.lines[rows]
        return Grid(self.names, self.codes, *kept)

    def filled(self, after: int = 0) -> Numbers:
        """How many of each row's cells hold anything, not counting the first `after`."""
        empty, skipped = np.flatnonzero(self.codes == 0), np.minimum(self.widths, after)
        filled = self.widths - skipped
        for rows in _blocks(len(self), 0) if len(empty) else ():
            starts = self.starts[rows]
            filled[rows] -= empty.searchsorted(starts + self.widths[rows])
            filled[rows] += empty.searchsorted(starts + skipped[rows])
        return np.asarray(filled)

    def starting_with(self, text: str) -> Mask:
        """For each row, none of which may be empty, whether its first cell does."""
        first = self.codes[self.starts]
        after = bisect_left(self.names, text[:-1] + chr(ord(text[-1]) + 1))
        return np.asarray((first >= bisect_left(self.names, text)) & (first < after))

    def equalling(self, row: int) -> Mask:
        """For each row, none of which may be empty, whether it is the same as this one."""
        own = self.codes[self.starts[row] :][: self.widths[row]]
        same = np.asarray((self.widths == len(own)) & (self.codes[self.starts] == own[0]))
        same[same.copy()] = (self.where(same).padded(len(own)).codes == own).all(axis=1)
        return same

    def filled_down(self, merges: Sequence[Merge]) -> "Grid":
        """Each merged cell that starts in one of these rows, in all the rows that it covers."""
        codes = self.codes.copy() if merges else self.codes
        for first, last, column in merges:
            start, end = self.lines.searchsorted([first, last + 1])
            if start < end and self.lines[start] == first:
                codes[self.starts[start:end] + column] = codes[self.starts[start] + column]
        return replace(self, codes=codes)

    def padded(self, width: int) -> Cells:
        """Short rows get empty cells, and long ones are cut."""
        if len(self) and (self.widths == width).all() and (np.diff(self.starts) == width).all():
            codes = self.codes[self.starts[0] :][: len(self) * width]
            return Cells(self.names, codes.reshape(len(self), width), self.lines)
        codes, places = np.zeros((len(self), width), dtype=self.codes.dtype), np.arange(width)
        for rows in _blocks(len(self), width):
            found = self.codes.take(self.starts[rows, None] + places, mode="clip")
            codes[rows] = found * (places < self.widths[rows, None])
        return Cells(self.names, codes, self.lines)


def _blocks(rows: int, width: int) -> Iterator[slice]:
    step = _BLOCK // (width + 1) + 1
    return (slice(start, start + step) for start in range(0, rows, step))

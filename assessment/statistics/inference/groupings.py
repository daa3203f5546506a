"""Columns of whole numbers that put judgments into groups: raters, pages, levels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.intp]
#: Of any width.
Numbers = NDArray[np.integer[Any]]
# With more possible combinations than this for each row, sorting beats a table of them all.
_SPARSEST = 6
_MOST_KEYS = 2**31
_GLANCE = 20_000


def numbered(*columns: Numbers) -> Ints:
    """Each combination of the columns' numbers as one number, from 0, in order and without gaps.

    The result may be one of the columns itself, so callers must not change it.
    """
    key, size = _keys(columns)
    if size > _SPARSEST * len(key):
        return ranks(key)[0].astype(np.intp)
    if not (occurs := _occurring(key, size)).all():
        place = occurs.astype(np.int32)
        place.cumsum(out=place)
        key = np.subtract(place, 1, out=place)[key]
    return key.astype(np.intp, copy=False)


def count_of(*columns: Numbers) -> int:
    """How many combinations occur."""
    key, size = _keys(columns)
    if size > _SPARSEST * len(key):
        return int(np.count_nonzero(_are_new(np.sort(key))))
    return int(np.count_nonzero(_occurring(key if size > 1 else key[:1], size)))


def ranks(keys: NDArray[Any]) -> tuple[Numbers, int]:
    """Each key's place among the distinct ones, and their count, in half `np.unique`'s memory."""
    order, rank = keys.argsort(), np.empty(len(keys), dtype=np.int32)
    place = _are_new(keys.take(order)).astype(np.int32)
    count = int(place.cumsum(out=place).max(initial=0))
    rank[order] = np.subtract(place, 1, out=place)
    return rank, count


def order_by(*columns: Numbers) -> Ints:
    """The rows sorted by the first column, then by the next. Equal rows keep their order."""
    key, size = _keys(columns)
    if size > _MOST_KEYS:
        key = ranks(key)[0]
    # Sorting numbers that end in their row is many times faster than a stable `argsort`.
    packed = np.left_shift(key, 32, dtype=np.intp)
    packed |= np.arange(len(key), dtype=np.uint32)
    packed.sort()
    packed &= 2**32 - 1
    return packed


def _keys(columns: Sequence[Numbers]) -> tuple[Numbers, int]:
    """Numbers in the order of the combinations, and how many there can be."""
    key, size = columns[0], int(columns[0].max(initial=0)) + 1
    for column in columns[1:]:
        if (width := int(column.max(initial=0)) + 1) == 1:
            continue
        if size == 1:
            key, size = column, width
            continue
        if size * width > _MOST_KEYS**2:
            key, size = ranks(key)
        key = np.multiply(key, width, dtype=np.intp)
        key += column
        size *= width
    return key, size


def _are_new(ordered: Numbers) -> NDArray[np.bool_]:
    is_new = np.ones(len(ordered), dtype=bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
    return is_new


def _occurring(key: Numbers, size: int) -> NDArray[np.bool_]:
    occurs = np.zeros(size, dtype=bool)
    occurs[key] = True
    return occurs


def distinct(column: Numbers) -> Ints:
    """The numbers that occur, in order."""
    if (size := int(column.max(initial=0)) + 1) > _SPARSEST * len(column):
        ordered = np.sort(column)
        return ordered[_are_new(ordered)].astype(np.intp)
    return np.flatnonzero(_occurring(column if size > 1 else column[:1], size))


def members(group: Numbers, groups: int = 0) -> list[Ints]:
    """The rows of each group. `groups` says how many there are, if the last may have none."""
    return np.split(order_by(group), np.bincount(group, minlength=groups).cumsum())[:-1]


def parents(inner: Ints, outer: Numbers) -> Ints:
    """For each group of `inner`, a group of `outer` in which it occurs."""
    found = np.zeros(inner.max(initial=-1) + 1, dtype=np.intp)
    found[inner] = outer
    return found


def last_rows(group: Ints) -> Ints:
    """Where each group occurs last."""
    return parents(group, np.arange(len(group), dtype=np.int32))


def first_rows(group: Ints) -> Ints:
    return len(group) - 1 - last_rows(group[::-1])


def is_nested(inner: Ints, outer: Numbers) -> bool:
    """Whether each group of `inner` occurs in a single group of `outer`."""
    # Where it does not, the first rows usually show it.
    if len(inner) > _GLANCE and not is_nested(inner[:_GLANCE], outer[:_GLANCE]):
        return False
    return bool((parents(inner, outer)[inner] == outer).all())

"""Columns of whole numbers that put judgments into groups: raters, pages, levels."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.intp]
#: Of any width.
Numbers = NDArray[np.integer[Any]]
# With more possible combinations than this for each row, sorting beats a table of them all.
_SPARSEST = 6
_GLANCE = 20_000


def numbered(*columns: Numbers) -> Ints:
    """Each combination of the columns' numbers as one number, from 0, in order and without gaps."""
    [first, *more] = columns
    if not more and first.dtype == np.intp and _has_no_gaps(first):
        return cast(Ints, first)  # No copy is made, so callers must not change the result.
    key, size = _keys(columns)
    occurs = _occurring(key, size)
    if occurs.all():
        return key
    # With millions of judgments, each array that is spared counts.
    place = occurs.astype(np.int32)
    np.subtract(place.cumsum(out=place)[key], 1, out=key)
    return key


def _has_no_gaps(column: Numbers) -> bool:
    size = int(column.max(initial=0)) + 1
    return size <= len(column) and bool(_occurring(column, size).all())


def _keys(columns: Sequence[Numbers]) -> tuple[Ints, int]:
    """Numbers in the order of the combinations, with few gaps, and how many there can be."""
    key, size = np.zeros(len(columns[0]), dtype=np.intp), 1
    for column in columns:
        if (width := int(column.max(initial=0)) + 1) == 1:
            continue
        if size > 1:
            key *= width
        key += column
        size *= width
        if size > _SPARSEST * len(key):
            distinct, key = np.unique(key, return_inverse=True)
            size = len(distinct)
    return key, size


def _occurring(key: Numbers, size: int) -> NDArray[np.bool_]:
    occurs = np.zeros(size, dtype=bool)
    occurs[key] = True
    return occurs


def count_of(*columns: Numbers) -> int:
    """How many combinations occur."""
    return int(np.count_nonzero(_occurring(*_keys(columns))))


def distinct(column: Numbers) -> Ints:
    """The numbers that occur, in order."""
    if (size := int(column.max(initial=0)) + 1) > _SPARSEST * len(column):
        return np.unique(column).astype(np.intp)
    return np.flatnonzero(_occurring(column if size > 1 else column[:1], size))


def members(group: Ints, groups: int = 0) -> list[Ints]:
    """The rows of each group. `groups` says how many there are, if the last may have none."""
    # NumPy sorts short numbers in linear time.
    order = np.argsort(group.astype(np.min_scalar_type(group.max(initial=0))), kind="stable")
    return np.split(order, np.bincount(group, minlength=groups).cumsum())[:-1]


def parents(inner: Ints, outer: Numbers) -> Ints:
    """For each group of `inner`, a group of `outer` in which it occurs."""
    found = np.zeros(inner.max(initial=-1) + 1, dtype=np.intp)
    found[inner] = outer
    return found


def last_rows(group: Ints) -> Ints:
    """Where each group occurs last."""
    return parents(group, np.arange(len(group)))


def first_rows(group: Ints) -> Ints:
    return len(group) - 1 - last_rows(group[::-1])


def is_nested(inner: Ints, outer: Ints) -> bool:
    """Whether each group of `inner` occurs in a single group of `outer`."""
    # Where it does not, the first rows usually show it.
    if len(inner) > _GLANCE and not is_nested(inner[:_GLANCE], outer[:_GLANCE]):
        return False
    return bool((parents(inner, outer)[inner] == outer).all())

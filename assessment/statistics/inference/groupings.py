"""Columns of whole numbers that put judgments into groups: raters, pages, levels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assessment.statistics.intervals import Ints, Mask

#: Of any width.
Numbers = NDArray[np.integer[Any]]
# With more possible combinations than this for each row, sorting beats a table of them all.
_SPARSEST = 6


def numbered(*columns: Numbers) -> Ints:
    """Each combination of the columns' numbers as one number, from 0, in order and without gaps."""
    key, size = _keys(columns)
    occurs = _occurring(key, size)
    if occurs.all():
        return key
    # With millions of judgments, each array that is spared counts.
    return np.subtract(occurs.cumsum(dtype=np.int32)[key], 1, out=key)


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


def _occurring(key: Ints, size: int) -> Mask:
    occurs = np.zeros(size, dtype=bool)
    occurs[key] = True
    return occurs


def count_of(*columns: Numbers) -> int:
    """How many combinations occur."""
    return int(np.count_nonzero(_occurring(*_keys(columns))))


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
    return bool((parents(inner, outer)[inner] == outer).all())

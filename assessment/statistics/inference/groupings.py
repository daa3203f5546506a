"""Columns of whole numbers that put judgments into groups: raters, pages, levels."""

import numpy as np

from assessment.statistics.intervals import Ints


def numbered(*columns: Ints) -> Ints:
    """Each combination of the columns' numbers as one number, from 0, in order and without gaps."""
    key = np.zeros(len(columns[0]), dtype=np.intp)
    for column in columns:
        key = key * (column.max(initial=0) + 1) + column
        if key.max(initial=0) > 8 * len(key):
            key = np.unique(key, return_inverse=True)[1]
    return np.asarray((np.bincount(key) > 0).cumsum()[key] - 1)


def count_of(*columns: Ints) -> int:
    """How many combinations occur."""
    return int(numbered(*columns).max(initial=-1)) + 1


def parents(inner: Ints, outer: Ints) -> Ints:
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

"""Items in kinds. Most items' tallies are the same as many others', and are worked on once."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from assessment.statistics.arrays import Floats, Ints, Mask, Matrix
from assessment.statistics.estimates import coefficient_from
from assessment.statistics.figures import Figure
from assessment.statistics.inference.groupings import (
    Numbers,
    count_of,
    distinct,
    last_rows,
    numbered,
)
from assessment.statistics.totals import Statistic, Tallies

# The pages' tallies are kept sparse from this many cells.
_MANY_CELLS = 2**22
# Up to here, a dense array is quicker to make than a sparse one.
_FEW_CELLS = 2**17


@dataclass(frozen=True)
class Alike:
    """How many items there are of each kind, and how many of those each page has."""

    times: Ints
    #: Pages by kinds, and often sparse. `None` where no two items share a page.
    holds: Matrix | None

    @classmethod
    def of(cls, kind: Ints, page: Ints) -> "Alike":
        """From each item's kind, numbered without gaps, and its page."""
        times = np.bincount(kind)
        if count_of(page) == len(page):
            return cls(times, None)
        return cls(times, counted(page, kind, (page.max() + 1, len(times))))

    @classmethod
    def of_keys(cls, key: Ints, page: Ints | None) -> tuple[Ints, "Alike"]:
        """With each kind's key. Quicker than `of` for few items, and pages lose their numbers."""
        width = int(key.max()) + 1
        if page is not None and page.max() >= len(page):
            page = numbered(page)
        pages = 1 if page is None else int(page.max()) + 1
        if pages * width > _FEW_CELLS:
            return distinct(key), cls.of(
                numbered(key), np.arange(len(key)) if page is None else page
            )
        cells = key if page is None else page * width + key
        holds = np.bincount(cells, minlength=pages * width).reshape(pages, width)
        keys = np.flatnonzero(times := holds.sum(axis=0))
        if page is None or holds.sum(axis=1).max() == 1:
            return keys, cls(times[keys], None)
        return keys, cls(times[keys], holds[:, keys].astype(float))

    def where(self, kinds: Mask) -> "Alike":
        return Alike(self.times[kinds], None if self.holds is None else self.holds[:, kinds])

    def moved(self, old: Ints, new: Ints, page: Ints) -> "Alike":
        """With some items taken from their kinds into further ones, which `new` numbers from 0."""
        added = np.bincount(new)
        times = np.append(self.times - np.bincount(old, minlength=len(self.times)), added)
        if self.holds is None:
            return Alike(times, None)
        left = self.holds - counted(page, old, self.holds.shape)
        come = counted(page, new, (left.shape[0], len(added)))
        return Alike(times, sparse.hstack([left, come], format="csr"))

    def estimate(
        self,
        tallies: Matrix,
        unanimous: Floats,
        statistic: Statistic,
        blank: Figure,
        *,
        bootstrap: bool = False,
    ) -> Figure:
        """A coefficient, as `coefficient_from` gives it, from one row of tallies a kind."""
        pages, items = self.by_page(tallies), Tallies(tallies, self.times)
        return coefficient_from(pages, items, unanimous, statistic, blank, bootstrap=bootstrap)

    def by_page(self, tallies: Matrix) -> Tallies:
        """From one row of tallies a kind."""
        if (holds := self._of_pages) is None:
            return Tallies(tallies, self.times)
        is_large = holds.shape[0] * tallies.shape[1] > _MANY_CELLS
        return Tallies.each(holds @ (sparse.csr_array(tallies) if is_large else tallies))

    @cached_property
    def _of_pages(self) -> Matrix | None:
        """Without the pages that have no item."""
        if self.holds is None or (has_items := self.holds.sum(axis=1) > 0).all():
            return self.holds
        return self.holds[has_items]


@dataclass(frozen=True)
class Votes:
    """How often an item got each label. Items with the same counts are of one kind."""

    #: Sparse, kinds by labels.
    counts: Matrix
    items: Alike

    @classmethod
    def of(cls, item: Ints, code: Ints, page: Ints, labels: int) -> tuple["Votes", Ints]:
        """With the kind of each item that occurs. `page` is that of each of those."""
        counts = counted(numbered(item), code, (len(page), labels))
        kind = _equal_rows(counts)
        return cls(counts[last_rows(kind)], Alike.of(kind, page)), kind

    @cached_property
    def sizes(self) -> Floats:
        """How many judgments an item of each kind has."""
        return np.asarray(self.counts.sum(axis=1), dtype=float)

    @cached_property
    def margins(self) -> Floats:
        """How often each label was given in all."""
        return np.asarray(self.items.times @ self.counts, dtype=float)

    @cached_property
    def pairable(self) -> "Votes":
        """The items that at least two raters answered."""
        kept = (self.sizes > 1) & (self.items.times > 0)
        return self if kept.all() else Votes(self.counts[kept], self.items.where(kept))

    def merged(self, label: Ints, labels: int) -> "Votes":
        """With each label counted as another of `labels`."""
        entries = self.counts.data.copy(), label[self.counts.indices], self.counts.indptr.copy()
        counts = sparse.csr_array(entries, shape=(len(self.sizes), labels))
        counts.sum_duplicates()
        return replace(self, counts=counts)

    def without(self, kind: Ints, code: Ints, page: Ints) -> "Votes":
        """Less one judgment on each of some items, which are given by their kinds and pages."""
        new = numbered(kind, code)
        examples = last_rows(new)
        shape = len(examples), self.counts.shape[1]
        less = self.counts[kind[examples]] - counted(new[examples], code[examples], shape)
        counts = sparse.vstack([self.counts, less], format="csr")
        return Votes(counts, self.items.moved(kind, new, page))


def counted(rows: Numbers, columns: Numbers, shape: tuple[int, int]) -> Matrix:
    """How often each row occurs with each column."""
    places = rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False)
    return sparse.csr_array((np.ones(len(rows), dtype=np.int32), places), shape=shape)


def _equal_rows(counts: Matrix) -> Ints:
    """A number for each row that equal rows share. Rows are told apart an entry at a time."""
    lengths = np.diff(counts.indptr)
    rows, (final, so_far) = np.arange(len(lengths)), np.zeros((2, len(lengths)), dtype=np.intp)
    for step in range(lengths.max(initial=0)):
        is_going = lengths[rows] > step
        rows = rows[is_going]
        entry = counts.indptr[rows] + step
        final[rows] = so_far = numbered(so_far[is_going], counts.indices[entry], counts.data[entry])
    return numbered(lengths, final)

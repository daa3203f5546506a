"""Spearman's ρ and Kendall's τ-b, from how often each distinct pair of values occurs.

Leaving pages out then changes only those counts, and nothing is sorted again. The tests hold both
to SciPy's values.
"""

from functools import cached_property
from typing import Literal

import numpy as np

from assessment.statistics.arrays import Floats, Ints, Mask
from assessment.statistics.inference.groupings import Numbers, numbered, parents, ranks

Correlation = Literal["spearman", "kendall"]
#: Fieller's variance of Fisher's z for τ, times the number of values.
TAU_VARIANCE = 0.437


def midranks(counts: Floats | Ints) -> Floats:
    """For values in order, how many come before each, with half of its own."""
    return np.asarray(counts.cumsum() - counts / 2)


class Paired:
    """Neither `x` nor `y` may be NaN."""

    def __init__(self, x: Floats, y: Floats) -> None:
        of_x, of_y = ranks(x)[0], ranks(y)[0]
        self._pair = numbered(of_x, of_y)
        self._x, self._y = parents(self._pair, of_x), parents(self._pair, of_y)
        self._counts = np.bincount(self._pair)

    def coefficient(self, kind: Correlation, without: Numbers | None = None) -> float:
        """Of all rows but `without`. NaN for fewer than three, or if a side never varies."""
        counts = self._counts
        if without is not None:
            counts = counts - np.bincount(self._pair[without], minlength=len(counts))
        of_x, of_y = np.bincount(self._x, counts), np.bincount(self._y, counts)
        if (n := int(counts.sum())) < 3 or n in (of_x.max(), of_y.max()):
            return np.nan
        if kind == "kendall":
            together = 2 * self._concordance(counts)
            spread = (n**2 - of_x @ of_x) * (n**2 - of_y @ of_y)
        else:
            x, y = midranks(of_x) - n / 2, midranks(of_y) - n / 2
            together = float(counts @ (x[self._x] * y[self._y]))
            spread = (of_x @ x**2) * (of_y @ y**2)
        return float(np.clip(together / spread**0.5, -1, 1))

    def _concordance(self, counts: Ints) -> float:
        """Concordant pairs of rows less discordant ones, by the first bit in which y differs."""
        total = 0.0
        for is_high, cell, part in self._splits:
            low, high = (np.bincount(cell, counts * own) for own in (~is_high, is_high))
            total += 2 * float(high @ (midranks(low) - midranks(np.bincount(part, low))[part]))
        return total

    @cached_property
    def _splits(self) -> list[tuple[Mask, Ints, Ints]]:
        """Where each bit of y's rank is set. A part shares the bits above it, a cell also x."""
        splits = []
        for bit in range(int(self._y.max()).bit_length()):
            part = self._y >> (bit + 1)
            cell = numbered(part, self._x)
            splits.append(((self._y >> bit) % 2 == 1, cell, parents(cell, part)))
        return splits

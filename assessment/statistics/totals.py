"""A statistic as a function of column totals, with one row of tallies a page.

Leaving a page out, or resampling pages, is then one array operation for all replicates at once.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from assessment.statistics.arrays import Floats, Ints, Matrix
from assessment.statistics.inference.groupings import numbered

#: From totals (replicates × tallies) to one value a replicate, NaN where it is undefined.
Statistic = Callable[[Floats], Floats]
# How many tallies are worked on at a time.
_BLOCK = 2**16


class Tallies(NamedTuple):
    """Rows of tallies, and how many pages or items have each."""

    rows: Matrix
    times: Ints

    @classmethod
    def each(cls, rows: Matrix) -> "Tallies":
        return cls(rows, np.ones(rows.shape[0], dtype=np.intp))

    def blocks(self) -> Iterator[tuple[Floats, Ints]]:
        """Dense, and few enough that many labels do not fill the memory."""
        step = _BLOCK // self.rows.shape[1] + 1
        for start in range(0, len(self.times), step):
            rows = self.rows[start : start + step]
            dense = rows if isinstance(rows, np.ndarray) else rows.toarray()
            yield dense, self.times[start : start + step]


def page_numbers(pages: ArrayLike) -> Ints:
    """From 0 and without gaps. Pages may be given by their names."""
    given = np.asarray(pages)
    is_numbered = given.dtype.kind == "i" and given.min(initial=0) == 0
    return numbered(given) if is_numbered else np.unique(given, return_inverse=True)[1]


def ratio(totals: Floats) -> Floats:
    return totals[:, 0] / totals[:, 1]

"""The linear model's equations, with the term that has the most levels eliminated in advance.

That term's own block is diagonal. Eliminating a level of n judgments takes uuᵀ/(n + λ) from the
other equations, where u is its row of TᵀT and λ the penalty. Designs have few different n, so the
sum of uuᵀ is made once for each, and no step of the fit multiplies out single levels again.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from assessment.statistics.inference.equations import Equations, Solver, cheapest_blocks
from assessment.statistics.inference.formula import Fixed
from assessment.statistics.inference.groupings import last_rows, members, numbered, parents
from assessment.statistics.intervals import Floats, Ints, Matrix
from assessment.statistics.tallies import counted

# Absorbing pays from this many levels, unless the sums for all n have more than so many cells.
_LEAST_LEVELS = 1000
_MAX_CELLS = 2**24


class Absorbed:
    """The unknowns are that term's effects, if there is such a term, and then those of `rest`."""

    def __init__(self, scores: Floats, fixed: Fixed, terms: Sequence[Ints]) -> None:
        self.sizes = np.array([term.max() + 1 for term in terms], dtype=np.intp)
        self.width, self.random = fixed.rows.shape[1], int(self.sizes.sum())
        self.size = self.random + self.width
        inside, block = cheapest_blocks(terms, self.width)
        #: The one term that is absorbed, or none.
        self.finest = self._worth_absorbing(terms, inside, block)
        others = [k for k in range(len(terms)) if k not in self.finest]
        # Judgments that are alike in all the other terms make one row of Z, with a weight.
        row = numbered(np.zeros(len(scores), dtype=np.uint8), *(terms[k] for k in others))
        examples = last_rows(row)
        blocks = (
            [others.index(k) for k in inside if k in others],
            block[examples] if inside else block,
        )
        self.rest = Equations(
            [terms[k][examples] for k in others], len(examples), self.width, blocks
        )
        self.counts = np.bincount(terms[self.finest[0]]) if self.finest else np.zeros(0, np.intp)
        #: The term of each random effect.
        self.term = np.append(
            self.finest * len(self.counts), np.array(others, np.intp)[self.rest.term]
        )
        self.term = self.term.astype(np.intp)

        self.sums, indicators = self.rest.sums(np.bincount(row).astype(float)), self.rest.indicators
        totals = indicators.T @ fixed.totals(row, len(examples))
        self.rest.set_fixed(self.sums, np.vstack([totals, fixed.squares]))
        own = [np.bincount(terms[k], scores).astype(float) for k in self.finest]
        summed = indicators.T @ np.bincount(row, scores), fixed.summed(scores)
        self.right: Floats = np.concatenate([*own, *summed])
        group = numbered(self.counts)
        #: Each different n, and the sum of uuᵀ over the levels that have it.
        self.ns = parents(group, self.counts)
        self.squares = np.zeros((len(self.ns), len(self.sums)))
        #: Each level's u: its sums of Z's rows, and of X's.
        self.rows: Matrix = sparse.csr_array((0, self.rest.random))
        self.totals = np.zeros((0, self.width))
        for k in self.finest:
            self.rows = counted(terms[k], row, (len(self.counts), len(examples))) @ indicators
            self.totals = fixed.totals(terms[k], len(self.counts))
        for square, levels in zip(self.squares, members(group), strict=True):
            rows = self.rows[levels] if len(self.ns) > 1 else self.rows
            self.rest.add_squares(square, rows, self.totals[levels])

    def _worth_absorbing(self, terms: Sequence[Ints], inside: list[int], block: Ints) -> list[int]:
        finest = max(inside, key=self.sizes.__getitem__, default=None)
        if finest is None or self.sizes[finest] < _LEAST_LEVELS:
            return []
        split = self.sizes[inside].sum() - self.sizes[finest]
        side = self.size - self.sizes[inside].sum()
        cells = split * (side + split / (block.max() + 1)) + side**2
        return [finest] if len(np.unique(np.bincount(terms[finest]))) * cells <= _MAX_CELLS else []

    def by_term(self, values: Floats) -> Floats:
        """The sum of `values`, one for each unknown, over each term's effects."""
        return np.bincount(self.term, values[: self.random], len(self.sizes)).astype(float)


class AbsorbedSolver:
    """C = TᵀT + the penalty of each term, factorised."""

    def __init__(self, equations: Absorbed, penalty: Floats) -> None:
        self._equations, own = equations, float(penalty[equations.finest].sum())
        self._pivots, self._weights = equations.counts + own, 1 / (equations.ns + own)
        products = equations.rest.arranged(equations.sums - self._weights @ equations.squares)
        self._rest = Solver(products, penalty[equations.term[len(self._pivots) :]])
        self.log_determinant = self._rest.log_determinant + np.log(self._pivots).sum()

    def solve(self, right: Floats) -> Floats:
        """C⁻¹ times a vector, or times each column of a matrix."""
        rows, totals, pivots = self._equations.rows, self._equations.totals, self._pivots[:, None]
        first, second = np.split(right.reshape(len(right), -1), [len(pivots)])
        if first.any():
            second = second - np.vstack([rows.T @ (first / pivots), totals.T @ (first / pivots)])
        rest = self._rest.solve(second)
        explained = rows @ rest[: rows.shape[1]] + totals @ rest[rows.shape[1] :]
        return np.vstack([(first - explained) / pivots, rest]).reshape(right.shape)

    def traces(self) -> Floats:
        """The sum of C⁻¹'s diagonal over each term's effects."""
        equations = self._equations
        traces = equations.by_term(np.append(1 / self._pivots, self._rest.diagonal()))
        if equations.finest:
            traces[equations.finest] += self._weights**2 @ (equations.squares @ self._rest.dual())
        return traces

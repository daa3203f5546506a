"""The linear model's equations, with the term that has the most levels eliminated in advance.

That term's own block is diagonal. Eliminating a level of n judgments takes uuᵀ/(n + λ) from the
other equations, where u is its row of TᵀT and λ the penalty. Designs have few different n, so the
sum of uuᵀ is made once for each, and no step of the fit multiplies out single levels again.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from assessment.statistics.arrays import Floats, Ints, Matrix
from assessment.statistics.inference.equations import Equations, Solver, cheapest_blocks, is_sparse
from assessment.statistics.inference.formula import Fixed
from assessment.statistics.inference.groupings import last_rows, numbered, order_by, parents
from assessment.statistics.inference.merging import Merged, nested_pairs
from assessment.statistics.tallies import counted

# Absorbing pays from this many levels, unless the sums for all n have more than so many cells.
_LEAST_LEVELS = 1000
_MAX_CELLS = 2**24
# Merging pays from this many unknowns.
_LEAST_MERGED = 300


class Absorbed:
    """The unknowns are that term's effects, if there is such a term, and then those of `merged`."""

    def __init__(self, scores: Floats, fixed: Fixed, terms: Sequence[Ints]) -> None:
        self.sizes = np.array([term.max() + 1 for term in terms], dtype=np.intp)
        self.width = fixed.rows.shape[1]
        inside, block = cheapest_blocks(terms, self.width)
        #: The one term that is absorbed, or none.
        self.finest = self._worth_absorbing(terms, inside, block)
        #: The terms that are neither absorbed nor in the blocks.
        self.outside = [k for k in range(len(terms)) if k not in inside]
        pairs = self._worth_merging(terms, inside, len(scores))
        others = [k for k in range(len(terms)) if k not in (*self.finest, *pairs.values())]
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
        self.merged = Merged(self.rest, terms, others, pairs)
        #: The kind of each random effect, and how many there are of each kind.
        self.kind = np.append(np.repeat(self.finest, len(self.counts)), self.merged.kind).astype(
            np.intp
        )
        self.effects = np.bincount(self.kind, minlength=len(self.merged.loadings))
        self.random, self.size = len(self.kind), len(self.kind) + self.width

        self.sums, indicators = self.rest.sums(np.bincount(row).astype(float)), self.rest.indicators
        totals = np.zeros((self.rest.random, self.width))
        for number, k in enumerate(others):
            totals[self.rest.places[number]] = fixed.totals(terms[k], self.sizes[k])
        self.rest.set_fixed(self.sums, np.vstack([totals, fixed.squares]))
        self.merged.reflect(self.sums)
        own = [np.bincount(terms[k], scores).astype(float) for k in self.finest]
        summed = np.append(indicators.T @ np.bincount(row, scores), fixed.summed(scores))
        self.right: Floats = np.concatenate([*own, self.merged.reflected(summed)])
        group = numbered(self.counts)
        #: Each different n, and the sum of uuᵀ over the levels that have it.
        self.ns = parents(group, self.counts)
        self.squares = np.zeros((len(self.ns), len(self.sums)))
        #: Each level's u: its sums of Z's rows, before the reflection, and of X's.
        self.rows: Matrix = sparse.csr_array((0, self.rest.random))
        self.totals = np.zeros((0, self.width))
        for k in self.finest:
            self.rows = counted(terms[k], row, (len(self.counts), len(examples))) @ indicators
            self.totals = fixed.totals(terms[k], len(self.counts))
            order = order_by(parents(terms[k], fixed.cell))
            for number, square in enumerate(self.squares):
                levels = order[group[order] == number]
                self.rest.add_squares(square, self.rows[levels], self.totals[levels])
                self.merged.reflect(square)

    def _worth_absorbing(self, terms: Sequence[Ints], inside: list[int], block: Ints) -> list[int]:
        finest = max(inside, key=self.sizes.__getitem__, default=None)
        if finest is None or self.sizes[finest] < _LEAST_LEVELS:
            return []
        split = self.sizes[inside].sum() - self.sizes[finest]
        side = self.sizes.sum() + self.width - self.sizes[inside].sum()
        cells = split * (side + split / (block.max() + 1)) + side**2
        return [finest] if len(np.unique(np.bincount(terms[finest]))) * cells <= _MAX_CELLS else []

    def _worth_merging(
        self, terms: Sequence[Ints], inside: list[int], count: int
    ) -> dict[int, int]:
        """Not where `count` judgments leave the equations sparse, since it would fill them."""
        blocks = [k for k in inside if k not in self.finest]
        rows, columns = self.sizes[blocks].sum(), self.sizes[self.outside].sum()
        if rows + columns < _LEAST_MERGED or is_sparse(count, rows, columns):
            return {}
        return nested_pairs(terms, blocks) | nested_pairs(terms, self.outside)

    def by_kind(self, values: Floats) -> Floats:
        """The sum of `values`, one for each unknown, over the effects of each kind."""
        return np.bincount(self.kind, values[: self.random], len(self.effects)).astype(float)


class AbsorbedSolver:
    """C = TᵀT + the penalty of each kind of effect, factorised."""

    def __init__(self, equations: Absorbed, penalty: Floats) -> None:
        self._equations, own = equations, float(penalty[equations.finest].sum())
        self._pivots, self._weights = equations.counts + own, 1 / (equations.ns + own)
        sums = -self._weights @ equations.squares
        sums += equations.sums
        self._rest = Solver(equations.rest.arranged(sums), penalty[equations.merged.kind])
        self.log_determinant = self._rest.log_determinant + np.log(self._pivots).sum()

    def solve(self, right: Floats) -> Floats:
        """C⁻¹ times a vector, or times each column of a matrix."""
        rows, totals = self._equations.rows, self._equations.totals
        first, second = self._eliminated(right.reshape(len(right), -1))
        rest = self._rest.solve(second)
        random, fixed = np.split(self._equations.merged.reflected(rest), [rows.shape[1]])
        own = (first - rows @ random - totals @ fixed) / self._pivots[:, None]
        return np.vstack([own, rest]).reshape(right.shape)

    def quadratic(self, right: Floats) -> Floats:
        """RᵀC⁻¹R, which takes half the work of C⁻¹R."""
        first, second = self._eliminated(right)
        return np.asarray(first.T / self._pivots @ first + second.T @ self._rest.solve(second))

    def _eliminated(self, right: Floats) -> tuple[Floats, Floats]:
        """The absorbed term's rows of `right`, and the others less what those account for."""
        equations, (first, second) = self._equations, np.split(right, [len(self._pivots)])
        taken = np.zeros_like(second)
        for column in np.flatnonzero(first.any(axis=0)):
            own = first[:, column] / self._pivots
            taken[:, column] = np.append(equations.rows.T @ own, own @ equations.totals)
        return first, second - equations.merged.reflected(taken)

    @property
    def corner(self) -> Floats:
        """That of C⁻¹ for the last random effects, which are in no block."""
        size = len(self._rest.corner) - self._equations.width
        return self._rest.corner[:size, :size]

    def traces(self) -> Floats:
        """The sum of C⁻¹'s diagonal over the effects of each kind."""
        equations = self._equations
        traces = equations.by_kind(np.append(1 / self._pivots, self._rest.diagonal()))
        if equations.finest:
            traces[equations.finest] += self._weights**2 @ self._rest.traces_with(equations.squares)
        del self._rest.spread  # It is as large as the equations, and nothing else needs it.
        return traces

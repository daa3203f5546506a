"""Henderson's mixed-model equations, (TᵀWT + penalty) b = r, where T = [Z₁ … Zₖ X].

Terms that are nested in one of them, as items are in pages, make small independent blocks. Those
are eliminated first, and only the Schur complement of the other terms and X is a dense matrix.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from threadpoolctl import ThreadpoolController

from assessment.errors import FitError
from assessment.language import gettext as _
from assessment.statistics.arrays import Floats, Ints, Matrix
from assessment.statistics.inference.groupings import Numbers, distinct, is_nested, parents

# The side of the largest dense matrix, and the cells of the largest that joins it to the blocks.
_MAX_DENSE = 5000
_MAX_CELLS = 60_000_000
# Sparse products pay only where a block meets few of the dense columns.
_SPARSE_BELOW, _SPARSE_FROM = 0.03, 300
# How many cells of a sparse array are made dense at a time.
_AT_ONCE = 2**20
_THREADS = ThreadpoolController().select(user_api="blas")


def cheapest_blocks(terms: Sequence[Ints], fixed: int) -> tuple[list[int], Ints]:
    """The terms to eliminate first, and each judgment's block."""
    options, levels = [], sum(term.max() + 1 for term in terms)
    for outer in terms:
        inside = [k for k, term in enumerate(terms) if term is outer or is_nested(term, outer)]
        block = np.concatenate([parents(terms[k], outer) for k in inside])
        sizes, dense = np.bincount(block).astype(float), float(levels - len(block) + fixed)
        if max(dense, sizes.max()) <= _MAX_DENSE and dense * len(block) <= _MAX_CELLS:
            options.append(((sizes**3).sum() + len(block) * dense**2 + dense**3, inside, outer))
    if not terms:
        return [], np.zeros(0, dtype=np.intp)
    if not options:
        raise FitError(_("there are too many raters and pages at once for the model"))
    return min(options, key=lambda option: option[0])[1:]


def is_sparse(entries: int, rows: int, columns: int) -> bool:
    """Whether what joins the blocks to the corner is best kept sparse."""
    return columns >= _SPARSE_FROM and entries < _SPARSE_BELOW * rows * columns


class Products(NamedTuple):
    """TᵀWT: a stack of blocks for each size, the dense corner, and what joins them."""

    stacks: list[Floats]
    cross: Matrix
    corner: Floats


class Equations:
    """Where each unknown stands. A term gives each judgment's level, from 0 and without gaps."""

    def __init__(
        self, terms: Sequence[Ints], count: int, fixed: int, blocks: tuple[list[int], Ints]
    ) -> None:
        """For `count` judgments and `fixed` columns of X. `cheapest_blocks` gives `blocks`."""
        self.sizes = np.array([term.max() + 1 for term in terms], dtype=np.intp)
        inside, of_judgments = blocks
        block = np.concatenate(
            [of_judgments[:0], *(parents(terms[k], of_judgments) for k in inside)]
        )
        outside = [k for k in range(len(terms)) if k not in inside]
        self.split, self.random = len(block), int(self.sizes.sum())
        self.size = self.random + fixed

        # Blocks of one size lie together, so that each size is inverted in one call.
        width = np.bincount(block)[block]
        order = np.concatenate([np.lexsort((block, width)), np.arange(self.split, self.random)])
        self._width = np.sort(width)
        place, start = np.argsort(order).astype(np.int32), 0
        self._columns = np.zeros((len(terms), count), dtype=np.int32)
        #: The term of each random effect.
        self.term = np.zeros(self.random, dtype=np.intp)
        #: Where the levels of each term stand.
        self.places: dict[int, Numbers] = {}
        for row, k in enumerate(inside + outside):
            self.places[k] = place[start : start + self.sizes[k]]
            self._columns[row] = self.places[k][terms[k]]
            self.term[self.places[k]] = k
            start += self.sizes[k]
        self._inner, self._outer = np.split(self._columns, [len(inside)])
        self._outer = self._outer - self.split if self.split else self._outer

    @cached_property
    def indicators(self) -> Matrix:
        """Z, with a row for each judgment."""
        terms, count = self._columns.shape
        starts = terms * np.arange(count + 1, dtype=np.int32)
        entries = np.ones(terms * count), self._columns.T.ravel(), starts
        return sparse.csr_array(entries, shape=(count, self.random))

    def by_term(self, values: Floats) -> Floats:
        """The sum of `values`, one for each unknown, over each term's effects."""
        return np.bincount(self.term, values[: self.random], len(self.sizes)).astype(float)

    def sums(self, weights: Floats) -> Floats:
        """ZᵀWZ within TᵀWT, whose blocks, cross and corner lie end to end."""
        inner, outer, side = self._inner, self._outer, self.size - self.split
        starts, within = self._places
        sums = np.zeros(self._width.sum() + self.size * side)
        places: list[tuple[Numbers, Numbers]]
        places = [(starts[inner], within[inner]), (inner * side, outer), (outer * side, outer)]
        for part, (rows, columns) in zip(self._parts(sums), places, strict=True):
            for row, column in product(rows, columns):
                np.add.at(part.ravel(), row + column, weights)
        return sums

    def set_fixed(self, sums: Floats, mixed: Floats) -> None:
        """Put TᵀX in its places."""
        _blocks, cross, corner = self._parts(sums)
        others, of_corner = self.random - self.split, mixed[self.split :]
        cross[:, others:] = mixed[: self.split]
        corner[:, others:], corner[others:] = of_corner, of_corner.T

    def add_squares(self, sums: Floats, rows: Matrix, totals: Floats) -> None:
        """Add uuᵀ for each u of `rows` (sparse, and within one block) followed by `totals`."""
        (blocks, cross, corner), (starts, within) = self._parts(sums), self._places
        step = _AT_ONCE // len(corner) + 1
        for start in range(0, rows.shape[0], step):
            some, fixed = rows[start : start + step], sparse.csr_array(totals[start : start + step])
            inner, outer = (
                some[:, : self.split],
                sparse.hstack([some[:, self.split :], fixed], "csr"),
            )
            # Rows that lie together often share their few columns, such as those of one method.
            down, across = distinct(inner.indices), distinct(outer.indices)
            outer = outer[:, across]
            if outer.nnz > _SPARSE_BELOW * outer.shape[0] * len(across):
                outer = outer.toarray()
            corner[np.ix_(across, across)] += _dense(outer.T @ outer)
            cross[np.ix_(down, across)] += _dense(inner[:, down].T @ outer)
            own = (inner.T @ inner).tocoo()
            blocks[starts[own.row] + within[own.col]] += own.data

    def _parts(self, sums: Floats) -> tuple[Floats, Floats, Floats]:
        cells = self._width.sum()
        dense = sums[cells:].reshape(self.size, self.size - self.split)
        return sums[:cells], dense[: self.split], dense[self.split :]

    def views(self, sums: Floats) -> tuple[list[Floats], Floats]:
        """A stack of blocks for each size, and the cross above the corner."""
        flat, dense = np.split(sums, [self._width.sum()])
        widths, firsts = np.unique(self._width, return_index=True)
        parts = np.split(flat, self._places[0][firsts])[1:]
        stacks = [part.reshape(-1, n, n) for part, n in zip(parts, widths, strict=True)]
        return stacks, dense.reshape(self.size, self.size - self.split)

    def arranged(self, sums: Floats) -> Products:
        stacks, dense = self.views(sums)
        cross, corner = dense[: self.split], dense[self.split :]
        if len(corner) >= _SPARSE_FROM and is_sparse(int(np.count_nonzero(cross)), *cross.shape):
            cross = sparse.csr_array(cross)
        return Products(stacks, cross, corner)

    @cached_property
    def _places(self) -> tuple[Ints, Ints]:
        """Where each effect's row starts among the flattened blocks, and its place in its block."""
        width = self._width
        within = (np.arange(self.split) - np.searchsorted(width, width)) % width
        return width.cumsum() - width, within

    def leverages(self, solver: "Solver") -> Floats:
        """zᵀC⁻¹z for each judgment's row z of Z, where there is no X."""
        inner, outer, (starts, within) = self._inner, self._outer, self._places
        flat = np.concatenate([inverse.ravel() for inverse in solver.inverses])
        own = flat[starts[inner][:, None] + within[inner][None]].sum(axis=(0, 1))
        cells, cell = self._cells
        spread = cells @ solver.spread
        shared = _row_products(cells @ solver.gain, spread)[cell] - 2 * spread[cell, outer].sum(0)
        return np.asarray(own + shared + solver.corner[outer[:, None], outer[None]].sum((0, 1)))

    @cached_property
    def _cells(self) -> tuple[Matrix, Ints]:
        """The distinct rows of the blocks' part of Z, and each judgment's."""
        _rows, first, cell = np.unique(self._inner, axis=1, return_index=True, return_inverse=True)
        return self.indicators[first][:, : self.split], cell.ravel()


class Solver:
    """C = TᵀWT + diag(penalty), factorised. Only the random effects have a penalty."""

    def __init__(self, products: Products, penalty: Floats) -> None:
        roots, self.log_determinant, split = [], 0.0, 0
        for stack in products.stacks:
            count, width, _width = stack.shape
            blocks, diagonal = stack.copy(), np.arange(width)
            blocks[:, diagonal, diagonal] += penalty[split : split + count * width].reshape(
                -1, width
            )
            root = np.linalg.cholesky(blocks)
            self.log_determinant += 2 * np.log(root.diagonal(0, 1, 2)).sum()
            roots.append(np.linalg.inv(root))
            split += count * width
        self.inverses = [root.mT @ root for root in roots]
        # A product with its own transpose takes NumPy half as long as any other.
        half = _blocks_times(roots, products.cross)
        complement = _dense(half.T @ half)
        np.subtract(products.corner, complement, out=complement)
        del half
        self.gain = _blocks_times(self.inverses, products.cross)
        diagonal = np.arange(len(penalty) - split)
        complement[diagonal, diagonal] += penalty[split:]
        #: The inverse of the Schur complement, which is the corner of C⁻¹.
        self.corner: Floats = complement
        if len(complement):
            # SciPy has threads of its own, which would fight NumPy's for the cores.
            with _THREADS.limit(limits=1):
                # Transposed, it is in LAPACK's order and needs no copy.
                root, failure = lapack.dpotrf(complement.T, lower=True, overwrite_a=True)
                if failure:
                    raise np.linalg.LinAlgError
                self.log_determinant += 2 * np.log(root.diagonal()).sum()
                lower = lapack.dpotri(root, lower=True, overwrite_c=True)[0]
            self.corner = lower + lower.T
            np.fill_diagonal(self.corner, lower.diagonal())

    def solve(self, right: Floats) -> Floats:
        """C⁻¹ times a vector, or times each column of a matrix."""
        first, second = np.split(right.reshape(len(right), -1), [self.gain.shape[0]])
        dense = self.corner @ (second - self.gain.T @ first)
        own = _blocks_times(self.inverses, first) - self.gain @ dense
        return np.vstack([own, dense]).reshape(right.shape)

    @cached_property
    def spread(self) -> Floats:
        """Minus the part of C⁻¹ that joins the blocks to the corner."""
        return np.asarray(self.gain @ self.corner)

    def diagonal(self) -> Floats:
        """That of C⁻¹."""
        own = [inverse.diagonal(0, 1, 2).ravel() for inverse in self.inverses]
        diagonal: Floats = np.concatenate([*own, self.corner.diagonal()])
        diagonal[: self.gain.shape[0]] += _row_products(self.gain, self.spread)
        return diagonal

    def traces_with(self, matrices: Floats) -> Floats:
        """tr(C⁻¹S) for each row S of `matrices`, which are laid out as `Equations.sums`."""
        blocks, start, gain = [np.zeros(0)], 0, _dense(self.gain)
        for inverse in self.inverses:
            shape, end = (*inverse.shape[:2], -1), start + len(inverse) * len(inverse[0])
            left, right = (part[start:end].reshape(shape) for part in (gain, self.spread))
            blocks.append((inverse + left @ right.mT).ravel())
            start = end
        flat = np.concatenate(blocks)
        own, cross, corner = np.hsplit(matrices, [len(flat), len(flat) + self.spread.size])
        return np.asarray(
            own @ flat - 2 * (cross @ self.spread.ravel()) + corner @ self.corner.ravel()
        )


def _blocks_times(stacks: Sequence[Floats], right: Matrix) -> Matrix:
    """The matrix with these blocks along its diagonal, times `right`."""
    parts, start = [], 0
    for stack in stacks:
        count, width, _width = stack.shape
        rows = right[start : start + count * width]
        if sparse.issparse(right):
            blocks = sparse.bsr_array((stack, np.arange(count), np.arange(count + 1)))
            parts.append(blocks.tocsr() @ rows)
        else:
            stacked = rows.reshape(count, width, right.shape[1])
            parts.append((stack @ stacked).reshape(rows.shape))
        start += count * width
    if len(parts) == 1:
        return parts[0]
    return sparse.vstack(parts) if sparse.issparse(right) else np.vstack(parts or [right])


def _dense(matrix: Matrix) -> Floats:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)


def _row_products(left: Matrix, right: Floats) -> Floats:
    if sparse.issparse(left):
        return np.asarray(left.multiply(right).sum(axis=1))
    return np.asarray(np.einsum("ij,ij->i", left, right))

"""Two nested terms, such as raters and their tastes for each level, need only the finer's unknowns.

The n effects of one rater are reflected so that the first stands for their mean, and the others for
contrasts. These are independent. Each has the finer term's variance, and the first has n times the
coarser's on top. A step of the fit costs the cube of the unknowns, so it takes half as long.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from assessment.statistics.arrays import Floats, Ints
from assessment.statistics.inference.equations import Equations
from assessment.statistics.inference.groupings import first_rows, is_nested, numbered, parents


def nested_pairs(terms: Sequence[Ints], among: Sequence[int]) -> dict[int, int]:
    """From a finer term to a coarser one. The largest come first, and none is in two pairs."""
    free, pairs = sorted(among, key=lambda k: terms[k].max()), {}
    while free:
        fine = free.pop()
        if (coarse := next((k for k in free[::-1] if is_nested(terms[fine], terms[k])), -1)) >= 0:
            pairs[fine] = coarse
            free.remove(coarse)
    return pairs


class Merged:
    """The unknowns of `equations` after the reflection. Those of one kind share a variance."""

    def __init__(
        self, equations: Equations, terms: Sequence[Ints], kept: list[int], pairs: dict[int, int]
    ) -> None:
        """`equations` are those of the `kept` terms."""
        self.kind = np.array(kept, dtype=np.intp)[equations.term]
        #: How often each kind holds each term's variance. The first kinds are the terms themselves.
        self.loadings = own = np.eye(len(terms))
        # The reflection is I − vvᵀ, with a v for each group.
        normal, group, groups = np.zeros(equations.size), np.zeros(equations.size, np.intp), 0
        for fine, coarse in pairs.items():
            places, parent = equations.places[kept.index(fine)], parents(terms[fine], terms[coarse])
            sizes, leading = np.bincount(parent), places[first_rows(parent)]
            normal[places] = sizes[parent] ** -0.5
            normal[leading] += 1
            normal[places] /= np.sqrt(1 + sizes[parent] ** -0.5)
            group[places], groups = groups + parent, groups + len(sizes)
            self.kind[leading] = len(self.loadings) + numbered(sizes)
            added = own[fine] + np.outer(np.unique(sizes), own[coarse])
            self.loadings = np.vstack([self.loadings, added])
        self._equations, self._normal, self._group = equations, normal, group
        self._normals = None
        if pairs:
            entries = normal, group, np.arange(equations.size + 1)
            self._normals = sparse.csr_array(entries, shape=(equations.size, groups))

    def reflected(self, values: Floats) -> Floats:
        """With a row for each unknown. Reflecting twice gives the values back."""
        if self._normals is None:
            return values
        return np.asarray(values - self._normals @ (self._normals.T @ values))

    def reflect(self, sums: Floats) -> None:
        """A symmetric matrix that is laid out as `Equations.sums`, from both sides and in place."""
        if self._normals is None:
            return
        (stacks, dense), start = self._equations.views(sums), 0
        for stack in stacks:
            count, width, _width = stack.shape
            own = slice(start, start := start + count * width)
            normal, group = (
                each[own].reshape(-1, width, 1) for each in (self._normal, self._group)
            )
            mirror = np.eye(width) - normal * normal.mT * (group == group.mT)
            stack[:] = mirror @ stack @ mirror
        of_corner = self._normals[start:]
        dense -= self._normals @ (self._normals.T @ dense)
        if of_corner.data.any():
            dense -= dense @ of_corner @ of_corner.T

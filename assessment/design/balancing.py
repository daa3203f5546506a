"""Drawing a sample whose levels are as even as the pool allows.

The sample minimises the squared distance of its counts from their quotas: for each factor first,
and then for each pair of factors, so that no two are confounded. It is built greedily and then
improved by exchanges until none helps.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence

import numpy as np

Cell = tuple[Hashable, ...]
Shares = Sequence[Mapping[Hashable, float]]

_PAIR_WEIGHT = 1e-3
_TOLERANCE = 1e-7


def draw_balanced(
    cells: Sequence[Cell], units: Sequence[Hashable], shares: Shares, size: int
) -> list[int]:
    """The indices of up to `size` candidates, no two of the same unit.

    Candidate i has the levels `cells[i]`, and `shares[f]` gives the share wanted of each level of
    factor f. Ties go by position, so shuffle the candidates first.
    """
    if not cells:
        return []
    draw = _Draw(cells, units, shares, size)
    for _ in range(size):
        if (cell := draw.cheapest()) is None:
            break
        draw.take(cell)
    while sum(draw.exchange(cell) for cell in range(len(draw.chosen))):
        pass
    return sorted(itertools.chain.from_iterable(draw.chosen))


class _Draw:
    """A sample in the making. A margin is a level, or a pair of levels, with a quota."""

    def __init__(
        self, cells: Sequence[Cell], units: Sequence[Hashable], shares: Shares, size: int
    ) -> None:
        numbers = {cell: number for number, cell in enumerate(dict.fromkeys(cells))}
        self.cell_of = [numbers[cell] for cell in cells]
        self.units = units
        self.used: set[Hashable] = set()
        self.chosen: list[list[int]] = [[] for _ in numbers]
        self.stock: list[list[int]] = [[] for _ in numbers]
        self.members: dict[Hashable, list[int]] = defaultdict(list)
        for index, unit in enumerate(units):
            self.stock[self.cell_of[index]].append(index)
            self.members[unit].append(index)
        self.sold_out = np.zeros(len(numbers))

        factors = range(len(shares))
        kinds = [*itertools.combinations(factors, 1), *itertools.combinations(factors, 2)]
        margins: dict[tuple[tuple[int, Hashable], ...], int] = {}
        self.margins = np.array(
            [
                [margins.setdefault(tuple((f, c[f]) for f in kind), len(margins)) for kind in kinds]
                for c in numbers
            ],
            dtype=np.intp,
        )
        self.weights = np.array([1 if len(kind) == 1 else _PAIR_WEIGHT for kind in kinds])
        self.excess = np.array(
            [-size * math.prod(shares[f][level] for f, level in margin) for margin in margins]
        )

    def cheapest(self) -> int | None:
        """The cell whose next candidate brings the sample nearest to its quotas."""
        costs = self.excess[self.margins] @ self.weights + self.sold_out
        # Rounded, so that the order of a machine's additions cannot break a tie.
        costs = costs.round(8)
        while costs[cell := int(costs.argmin())] < np.inf:
            stock = self.stock[cell]
            while stock and self.units[stock[-1]] in self.used:
                stock.pop()
            if stock:
                return cell
            costs[cell] = self.sold_out[cell] = np.inf
        return None

    def take(self, cell: int) -> None:
        index = self.stock[cell].pop()
        self.used.add(self.units[index])
        self.chosen[cell].append(index)
        self.excess[self.margins[cell]] += 1

    def exchange(self, cell: int) -> bool:
        """Give back one candidate of `cell` for a better one, if there is one."""
        if not self.chosen[cell]:
            return False
        index = self.chosen[cell].pop()
        self.used.remove(self.units[index])
        self.excess[self.margins[cell]] -= 1
        for member in self.members[self.units[index]]:
            self.stock[self.cell_of[member]].append(member)
            self.sold_out[self.cell_of[member]] = 0
        best = self.cheapest()
        assert best is not None
        gain = (self.excess[self.margins[cell]] - self.excess[self.margins[best]]) @ self.weights
        self.take(best if gain > _TOLERANCE else cell)
        return bool(gain > _TOLERANCE)

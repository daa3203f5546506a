"""Which pages a study takes, in what order, and which of them are treated specially."""

import random
from collections import defaultdict
from collections.abc import Hashable, Sequence


def sample(strata: Sequence[Hashable], size: int | None, *, seed: int) -> list[int]:
    """The places of `size` pages (None for all), shuffled. `strata` holds each page's stratum.

    Each stratum gives its proportional share, and the largest remainders fill the rest.
    """
    generator = random.Random(f"{seed}:sample")
    members = defaultdict(list)
    for place, stratum in enumerate(strata):
        members[stratum].append(place)
    size = len(strata) if size is None else size
    groups = list(members.values())
    generator.shuffle(groups)
    groups.sort(key=lambda group: -(len(group) * size % len(strata)))
    spare = size - sum(len(group) * size // len(strata) for group in groups)
    chosen = [
        place
        for rank, group in enumerate(groups)
        for place in generator.sample(group, len(group) * size // len(strata) + (rank < spare))
    ]
    generator.shuffle(chosen)
    return chosen


def doubled(count: int, share: float) -> set[int]:
    """Evenly spaced positions, so that practice and fatigue touch double pages like the rest."""
    wanted = _portion(count, share)
    return {step * count // wanted for step in range(wanted)}


def withheld(count: int, share: float, *, seed: int) -> set[int]:
    """The positions whose drafts are not shown."""
    return set(random.Random(f"{seed}:withheld").sample(range(count), _portion(count, share)))


def undrafted(double: set[int], share: float) -> set[int]:
    """Evenly spaced double pages, counted from the last: a learner has no draft for the first."""
    positions = sorted(double, reverse=True)
    return {positions[place] for place in doubled(len(positions), share)}


def _portion(count: int, share: float) -> int:
    """A share that was asked for is never rounded down to nothing."""
    return max(1, round(count * share)) if share and count else 0

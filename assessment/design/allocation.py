"""Who rates what: fully crossed or k raters an item, with versions counterbalanced.

A seat is one rater's part of the work. Seats past the planned number start again from the first.
"""

import random
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from assessment.design.plans import Design
from assessment.errors import AssessmentError
from assessment.language import gettext as _


def check_allocation(design: Design, versions: int) -> None:
    """Refuse a design whose raters are too few to judge every version often enough."""
    needed = versions * (design.raters_per_item or 1)
    if needed > design.raters:
        raise AssessmentError(
            _(
                "This design needs at least %(needed)d raters, not %(raters)d: each prediction has "
                "%(versions)d version(s), each for %(each)d rater(s), and nobody sees two.",
                needed=needed,
                raters=design.raters,
                versions=versions,
                each=design.raters_per_item or 1,
            )
        )


def allocate(design: Design, seat: int, *, seed: int, groups: int, versions: int) -> dict[int, int]:
    """The version that `seat` rates of each of its groups."""
    seats = [seat % design.raters]
    return allocate_seats(design, seats, seed=seed, groups=groups, versions=versions)[0]


def allocate_seats(
    design: Design, seats: Iterable[int], *, seed: int, groups: int, versions: int
) -> list[dict[int, int]]:
    """The same for several of the planned seats."""
    check_allocation(design, versions)
    if design.raters_per_item is None:
        return [{group: (group + seat) % versions for group in range(groups)} for seat in seats]

    rng = random.Random(f"allocation {seed}")
    hands = _deal(design.raters, design.raters_per_item * versions, rng)
    seen = [[0] * versions for _seat in range(design.raters)]
    parts: dict[int, dict[int, int]] = {seat: {} for seat in seats}
    for group, hand in zip(range(groups), hands, strict=False):
        places = list(range(versions)) * design.raters_per_item
        for rater in hand:
            version = min(places, key=seen[rater].__getitem__)
            places.remove(version)
            seen[rater][version] += 1
            if rater in parts:
                parts[rater][group] = version
    return list(parts.values())


def _deal(raters: int, size: int, rng: random.Random) -> Iterator[list[int]]:
    """Hands of `size` distinct raters from reshuffled decks: loads are even and pairs vary."""
    deck: list[int] = []
    while True:
        hand, deck = deck[:size], deck[size:]
        if missing := size - len(hand):
            deck = rng.sample(range(raters), raters)
            drawn = [rater for rater in deck if rater not in hand][:missing]
            deck = [rater for rater in deck if rater not in drawn]
            hand += drawn
        yield hand


def next_seat(design: Design, *, taken: Collection[int], active: Iterable[int]) -> int:
    """A free seat for the part with the fewest raters, so that a newcomer replaces a dropout."""
    holders = Counter(seat % design.raters for seat in active)
    seat = min(range(design.raters), key=holders.__getitem__)
    while seat in taken:
        seat += design.raters
    return seat

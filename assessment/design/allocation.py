"""Who rates what: arms, and in each fully crossed or k raters an item, counterbalanced.

A seat is one rater's part of the work. Seats past the planned number start again from the first.
"""

import math
import random
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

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


def arms_among(versions: Iterable[str]) -> list[str]:
    """The arms in their order, given each version's. A study without any has one, with no name."""
    return list(dict.fromkeys(versions))


def allocate(
    design: Design, seats: Sequence[int], *, seed: int, groups: int, versions: Sequence[str]
) -> list[dict[int, int]]:
    """For each seat, the version that it meets of each of its groups. `versions` are their arms.

    Seats go round the arms, and each arm is allocated as a study of its own.
    """
    arms = arms_among(versions)
    own, parts = _of_one_arm(design, versions), {}
    for index, arm in enumerate(arms):
        met = [number for number, its_arm in enumerate(versions) if its_arm == arm]
        theirs = [seat for seat in seats if seat % len(arms) == index]
        within = [seat // len(arms) % own.raters for seat in theirs]
        found = _allocate_seats(own, within, seed=seed, groups=groups, versions=len(met))
        for seat, part in zip(theirs, found, strict=True):
            parts[seat] = {group: met[version] for group, version in part.items()}
    return [parts[seat] for seat in seats]


def _of_one_arm(design: Design, versions: Sequence[str]) -> Design:
    """Every arm has the same number of seats: its share, or as many as its versions need."""
    sizes = Counter(versions)
    if len(sizes) == 1:
        return design
    needed = max(sizes.values()) * (design.raters_per_item or 1)
    return design.model_copy(update={"raters": max(needed, math.ceil(design.raters / len(sizes)))})


def _allocate_seats(
    design: Design, seats: Sequence[int], *, seed: int, groups: int, versions: int
) -> list[dict[int, int]]:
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
    return [parts[seat] for seat in seats]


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


def next_seat(
    design: Design,
    *,
    taken: Collection[int],
    active: Collection[int],
    versions: Sequence[str] = ("",),
    seed: int = 0,
) -> int:
    """A free seat for the part with the fewest raters, so that a newcomer replaces a dropout.

    The arm is drawn among those with the fewest. Without dropouts, that is a randomised block.
    """
    names, parts = arms_among(versions), _of_one_arm(design, versions).raters
    arms = len(names)
    filled = Counter(seat % arms for seat in active)
    fewest = min(filled[arm] for arm in range(arms))
    emptiest = [arm for arm in range(arms) if filled[arm] == fewest]
    arm = random.Random(f"arms {seed} {len(taken)}").choice(emptiest)
    held = [seat // arms % parts for seat in active if seat % arms == arm]
    part = _emptiest_part(design, held, parts=parts, versions=versions.count(names[arm]))
    step, sides = parts * arms, design.protocol.sides
    seats = range(part * arms + arm, max(taken, default=0) + sides * step + 1, step)
    sided = Counter(seat % sides for seat in active)
    return min((seat for seat in seats if seat not in taken), key=lambda seat: sided[seat % sides])


def _emptiest_part(design: Design, held: Sequence[int], *, parts: int, versions: int) -> int:
    """Crossed parts repeat after `versions` of them, so those with the same items count as one.

    Otherwise three planned parts would give one of two versions twice the raters, at any size.
    """
    cycle = parts if design.raters_per_item else versions
    holders, alike = Counter(held), Counter(part % cycle for part in held)
    return min(range(parts), key=lambda part: (alike[part % cycle], holders[part]))

"""Each rater's own seeded order: practice first, a page's items apart, repeats late."""

import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise

from assessment.design.allocation import allocate, arms_among
from assessment.design.plans import Design
from assessment.design.trials import PRACTISED, Turn
from assessment.questions.questionnaire import QUESTIONNAIRE, STAGES

_WIDEST_GAP = 5
_TRIES = 20
_SECONDS_TO_LOOK = 3
_SECONDS_TO_ANSWER = 5
_SECONDS_IN_QUESTIONNAIRE = 10
_MINUTES_TO_READ = 2


def order_for(design: Design, trials: Iterable[Turn], seat: int, *, seed: int) -> list[Turn]:
    """Everything that `seat` meets, in order. `trials` come in the order that they were drawn."""
    groups: dict[int, list[Turn]] = defaultdict(list)
    others: list[Turn] = []
    steps: dict[int, list[Turn]] = {}
    for trial in trials:
        if trial.follows:
            steps[next(reversed(steps))].append(trial._replace(sealed=True))
            continue
        steps[trial.id] = []
        (groups[trial.group] if trial.role == "main" else others).append(trial)
    versions = [trial.arm for trial in groups[0]]
    arms = arms_among(versions)
    [part] = allocate(design, [seat], seed=seed, groups=len(groups), versions=versions)
    own = [groups[group][version] for group, version in part.items()]
    own += [trial for trial in others if trial.arm in ("", arms[seat % len(arms)])]
    questionnaires = [trial for trial in own if trial.role == QUESTIONNAIRE]
    own = [trial for trial in own if trial.role != QUESTIONNAIRE]

    rng, order = random.Random(f"order {seed} {seat}"), []
    for stage in sorted({trial.stage for trial in own}):
        order += _stage(design, [trial for trial in own if trial.stage == stage], rng)
    for place in range(1, len(order)):
        if order[place - 1].role == "practice" and order[place].role != "practice":
            order[place] = order[place]._replace(pause=PRACTISED)
    order = design.protocol.arrange(order, seat, rng)
    order = _between(questionnaires, order)
    return [step for turn in order for step in (turn, *steps[turn.id])]


def _between(questionnaires: Sequence[Turn], order: list[Turn]) -> list[Turn]:
    """They take no random numbers, so adding one leaves every order of items as it was."""
    before, after = ([t for t in questionnaires if t.stage == stage] for stage in STAGES.values())
    if before and order:
        order = [order[0]._replace(pause=order[0].pause or "items"), *order[1:]]
    return [*before, *order, *after]


def _stage(design: Design, trials: Sequence[Turn], rng: random.Random) -> list[Turn]:
    counted = spread([trial for trial in trials if trial.role != "practice"], rng)
    if design.protocol.keeps_checks_apart:
        _part_checks(counted, rng)
    practice = spread([trial for trial in trials if trial.role == "practice"], rng)
    return practice + _with_breaks(design, _with_repeats(counted, design.repeats, rng))


def _part_checks(order: list[Turn], rng: random.Random) -> None:
    """One lapse would fail two checks in a row, and the first would give the second away."""

    def clashes(place: int) -> bool:
        pairs = pairwise(order[max(place - 1, 0) : place + 2])
        return any(a.page == b.page or a.role == b.role == "check" for a, b in pairs)

    for place in range(1, len(order)):
        if order[place - 1].role == order[place].role == "check":
            for other in rng.sample(range(len(order)), min(len(order), 10 * _TRIES)):
                order[place], order[other] = order[other], order[place]
                if not (clashes(place) or clashes(other)):
                    break
                order[place], order[other] = order[other], order[place]


def _with_breaks(design: Design, order: list[Turn]) -> list[Turn]:
    if design.break_every:
        for place in range(design.break_every, len(order), design.break_every):
            order[place] = order[place]._replace(pause="break")
    return order


def spread(entries: Sequence[Turn], rng: random.Random) -> list[Turn]:
    """A random order in which no page follows itself, unless it holds over half of the entries."""
    left = list(entries)
    counts = Counter(entry.page for entry in left)
    largest = max(counts.values(), default=0)
    gap = min(_WIDEST_GAP, max(1, len(counts) // 2))
    order: list[Turn] = []
    while left:
        recent = [entry.page for entry in order[-gap:]]
        index = _pick(left, recent, rng)
        if 2 * largest > len(left):
            # A page with most of what is left must take every other turn from here on.
            [(page, largest)] = counts.most_common(1)
            if 2 * largest > len(left) and recent[-1:] != [page]:
                index = rng.choice([i for i, entry in enumerate(left) if entry.page == page])
        left[index], left[-1] = left[-1], left[index]
        order.append(left.pop())
        counts[order[-1].page] -= 1
    return order


def _pick(left: Sequence[Turn], recent: Sequence[Hashable], rng: random.Random) -> int:
    """A random entry of a page that is not recent, or else of the least recent page."""
    for _ in range(_TRIES):
        index = rng.randrange(len(left))
        if left[index].page not in recent:
            return index
    shown = {page: turn for turn, page in enumerate(recent)}
    return min(range(len(left)), key=lambda i: (shown.get(left[i].page, -1), rng.random()))


def _with_repeats(order: list[Turn], count: int, rng: random.Random) -> list[Turn]:
    """Show main items of the first half again, at least a third of the order later."""
    early = [entry for entry in order[: (len(order) + 1) // 2] if entry.role == "main"]
    for entry in rng.sample(early, min(count, len(early))):
        first = order.index(entry) + len(order) // 3 + 1
        places = range(min(max(first, len(order) // 2), len(order)), len(order) + 1)
        for place in rng.sample(places, min(len(places), 10 * _TRIES)):
            if all(near.page != entry.page for near in order[place - 1 : place + 1]):
                break
        order.insert(place, entry._replace(role="repeat"))
    return order


def minutes_for(design: Design, turns: int) -> int:
    """A rough time for `turns` items: looking, answering, reading, breaks and questionnaires."""
    questions = len(design.protocol.every_question) / design.protocol.steps
    seconds = turns * (_SECONDS_TO_LOOK + _SECONDS_TO_ANSWER * questions)
    asked = sum(len(each.asked(when, "")) for each in design.questionnaires for when in STAGES)
    seconds += asked * _SECONDS_IN_QUESTIONNAIRE
    breaks = turns // design.break_every if design.break_every else 0
    return round(seconds / 60) + breaks + _MINUTES_TO_READ

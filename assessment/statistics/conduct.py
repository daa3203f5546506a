"""How each rater behaved. The exclusion rules and the report both go by this."""

from collections.abc import Iterable, Iterator, Sequence
from operator import ne
from typing import NamedTuple

import numpy as np

from assessment.judgments import Column, Judgments
from assessment.records import Scale
from assessment.statistics.arrays import Floats, Ints, Mask
from assessment.statistics.inference.groupings import members


class Conduct(NamedTuple):
    """Clusters are those of `Judgments.clusters`."""

    #: For each main item that was answered.
    seconds: Floats
    clusters: Ints
    #: For each answer to a hidden repeat, whether it is the same as the first time.
    same: Mask
    repeat_clusters: Ints
    #: Whether each attention check was passed. A skipped one was not.
    checks: Mask


def conduct_of(
    every: Judgments, raters: Sequence[str], questions: Sequence[Scale] = ()
) -> Iterator[Conduct]:
    """For each of `raters`, who must include all that have a judgment."""
    place = {name: number for number, name in enumerate(raters)}

    def split(some: Judgments) -> list[Ints]:
        return members(some["rater"].each(place.__getitem__).astype(np.int32), len(raters))

    main = _main(every, questions)
    (repeats, same), (checks, passed) = _repeats(every, questions), _checks(every)
    of_main, of_repeats = main.clusters, repeats.clusters
    for a, b, c in zip(split(main), split(repeats), split(checks), strict=True):
        yield Conduct(main.seconds[a], of_main[a], same[b], of_repeats[b], passed[c])


def _main(every: Judgments, questions: Iterable[Scale]) -> Judgments:
    """One judgment of each answered main item. A first answer's screen adds to its time."""
    main = every.where(every["role"].equals("main") & ~every.skipped)
    if not (first := {question.key for question in questions if question.purpose == "first"}):
        return main.once_each("rater", "item")
    screen = Column.derived(lambda key: key if key in first else "", main["question"])
    screens = main.with_columns(screen=screen).once_each("rater", "item", "screen")
    spent = np.bincount(screens.kinds("rater", "item"), screens.seconds)
    return screens.one_each("rater", "item").with_columns(seconds=spent)


def _not_compared(questions: Sequence[Scale]) -> set[str]:
    """The questions to which a consistent rater need not give the same answer on a repeat."""
    if picks := {each.key for each in questions if each.purpose in ("preference", "choice")}:
        # The slots have moved, and any other question may speak of them by their places.
        return {question.key for question in questions} - picks
    # Nobody repeats a number or a text exactly.
    return {question.key for question in questions if question.kind in ("number", "text")}


def _repeats(every: Judgments, questions: Sequence[Scale]) -> tuple[Judgments, Mask]:
    repeated = set(every["item"][every["role"].equals("repeat")].present)
    # "Not applicable" follows from another answer, which is compared already.
    is_given = ~every["value"].equals("") & ~every["question"].among(_not_compared(questions))
    own = every.where(is_given & (every["item"].among(repeated) if repeated else False))
    role, cell = own["role"], own.kinds("rater", "item", "question")
    value = Column.derived(_meant, own["value"], own["left"], own["right"]).codes
    is_main, first = role.equals("main") & ~own.skipped, np.full(len(own), -1)
    first[cell[is_main]] = value[is_main]
    is_again = role.equals("repeat") & (first[cell] >= 0)
    return own.where(is_again), (value == first[cell])[is_again]


def _checks(every: Judgments) -> tuple[Judgments, Mask]:
    """One judgment of each check, and whether all its answers were right."""
    own = every.where(every["role"].equals("check") & ~every["expected"].equals(""))
    is_wrong = np.fromiter(map(ne, own["value"], own["expected"]), bool)
    return own.one_each("rater", "item"), np.bincount(own.kinds("rater", "item"), is_wrong) == 0


def _meant(value: str, left: str, right: str) -> str:
    """A side stands for what was shown there, since a repeat may swap the two."""
    return {"left": left, "right": right}.get(value) or value

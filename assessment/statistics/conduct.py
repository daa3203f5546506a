"""How one rater behaved. The exclusion rules and the report both go by this."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from assessment.judgments import Column, Judgments
from assessment.records import Scale


class Conduct(NamedTuple):
    #: One judgment of each main item that was answered.
    main: Judgments
    #: The answers to hidden repeats, and whether each is the same as the first time.
    repeats: Judgments
    same: list[bool]
    #: Whether each attention check was passed. A skipped one was not.
    checks: list[bool]


def conduct_of(own: Judgments, questions: Iterable[Scale] = ()) -> Conduct:
    """Nobody repeats a number or a text exactly, so such `questions` are not compared."""
    loose = {question.key for question in questions if question.kind in ("number", "text")}
    role, cell = own["role"], own.kinds("item", "question")
    value = Column.derived(_meant, own["value"], own["left"], own["right"]).codes
    is_main = role.equals("main") & ~own.skipped
    # "Not applicable" follows from another answer, which is compared already.
    is_given = ~own["value"].equals("") & ~own["question"].among(loose)
    first = np.full(len(own), -1)
    first[cell[is_main & is_given]] = value[is_main & is_given]
    is_again = role.equals("repeat") & is_given & (first[cell] >= 0)
    same = (value == first[cell])[is_again].tolist()
    checks = own.where(role.equals("check") & ~own["expected"].equals("")).by("item")
    passed = [list(check["value"]) == list(check["expected"]) for _item, check in checks]
    return Conduct(own.where(is_main).one_each("item"), own.where(is_again), same, passed)


def _meant(value: str, left: str, right: str) -> str:
    """A side stands for what was shown there, since a repeat may swap the two."""
    return {"left": left, "right": right}.get(value) or value

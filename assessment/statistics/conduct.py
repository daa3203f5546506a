"""How one rater behaved. The exclusion rules and the report both go by this."""

from typing import NamedTuple

import numpy as np

from assessment.judgments import Judgments


class Conduct(NamedTuple):
    #: One judgment of each main item that was answered.
    main: Judgments
    #: The answers to hidden repeats, and whether each is the same as the first time.
    repeats: Judgments
    same: list[bool]
    #: Whether each attention check was passed. A skipped one was not.
    checks: list[bool]


def conduct_of(own: Judgments) -> Conduct:
    role, value, cell = own["role"], own["value"].codes, own.kinds("item", "question")
    is_main = role.equals("main") & ~own.skipped
    # "Not applicable" follows from another answer, which is compared already.
    is_given = ~own["value"].equals("")
    first = np.full(len(own), -1)
    first[cell[is_main & is_given]] = value[is_main & is_given]
    is_again = role.equals("repeat") & is_given & (first[cell] >= 0)
    same = (value == first[cell])[is_again].tolist()
    checks = own.where(role.equals("check") & ~own["expected"].equals("")).by("item")
    passed = [list(check["value"]) == list(check["expected"]) for _item, check in checks]
    return Conduct(own.where(is_main).one_each("item"), own.where(is_again), same, passed)

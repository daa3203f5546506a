"""How one rater behaved. The exclusion rules and the report both go by this."""

from collections.abc import Sequence
from typing import NamedTuple

from assessment.records import Rating


class Conduct(NamedTuple):
    #: One rating of each main item that was answered.
    main: list[Rating]
    #: Each answer to a hidden repeat, and whether it is the same as the first time.
    repeats: list[tuple[Rating, bool]]
    #: Whether each attention check was passed. A skipped one was not.
    checks: dict[str, bool]


def conduct_of(ratings: Sequence[Rating]) -> Conduct:
    main = [r for r in ratings if r.role == "main" and not r.skipped]
    # "Not applicable" follows from another answer, which is compared already.
    first = {(r.item, r.question): r.value for r in main if r.value is not None}
    repeats = [
        (r, r.value == first[r.item, r.question])
        for r in ratings
        if r.role == "repeat" and r.value is not None and (r.item, r.question) in first
    ]
    checks: dict[str, bool] = {}
    for r in ratings:
        if r.role == "check" and r.expected is not None:
            checks[r.item] = checks.get(r.item, True) and r.value == r.expected
    return Conduct(list({r.item: r for r in main}.values()), repeats, checks)

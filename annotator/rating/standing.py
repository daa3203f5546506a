"""The judgments that stand: each assignment's last revision, with the time spent on all of them."""

from array import array
from collections import defaultdict
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from pydantic_core import from_json
from sqlalchemy import BigInteger, ColumnElement, Integer, Text, cast, literal, select
from sqlalchemy.orm import Session

from annotator.rating.judgments import OF_ASSIGNMENT
from annotator.rating.tables import Answers, Assignment, Judgment

if TYPE_CHECKING:
    from assessment.judgments import Column
    from assessment.statistics.arrays import Floats, Ints, Mask

# So few rows at a time never wake the garbage collector.
_BATCH = 256
#: Fetching a column takes a tenth of a second for a million rows, so these small numbers come as
#: the digits of one. Each is given with its base.
_DIGITS = (
    (Assignment.rater_id, 2**29),
    (Assignment.item_id, 2**31),
    (Assignment.repeat, 2),
    (Judgment.revision == 1, 2),
)


class StandingJudgment(NamedTuple):
    item_id: int
    repeat: bool
    answers: Answers
    seconds: float


class Standing(NamedTuple):
    """An entry for each judgment, rater by rater and in the order of their turns."""

    rater_id: "Ints"
    item_id: "Ints"
    repeat: "Mask"
    #: These two are JSON. Most of it recurs, and needs reading only once.
    arrangement: "Column"
    answers: "Column"
    seconds: "Floats"

    @property
    def skipped(self) -> "Mask":
        return self.answers.equals("{}")

    def answered(self) -> dict[int, list[bool]]:
        """For each rater who has judged anything, whether each judgment has answers."""
        import numpy as np

        raters, starts = np.unique(self.rater_id, return_index=True)
        own = np.split(~self.skipped, starts)[1:]
        return {rater: each.tolist() for rater, each in zip(raters.tolist(), own, strict=True)}


def standing_columns(session: Session, which: ColumnElement[bool]) -> Standing:
    """For the assignments that meet `which`."""
    number: ColumnElement[int] = literal(0, BigInteger)
    for digit, base in _DIGITS:
        number = number * base + cast(digit, Integer)
    query = (
        select(number, Judgment.seconds)
        .add_columns(cast(Assignment.arrangement, Text), cast(Judgment.answers, Text))
        .select_from(Assignment)
        .join(Judgment, OF_ASSIGNMENT)
        .where(which)
        .order_by(Assignment.rater_id, Assignment.position, Judgment.revision)
    )
    places = [defaultdict[str | None, int](count().__next__) for _column in range(2)]
    keys, times, codes = array("q"), array("d"), (array("i"), array("i"))
    with session.connection().execute(query) as result:
        # SQLAlchemy's own rows would take as long again, and no column needs its conversions.
        while rows := result.cursor.fetchmany(_BATCH):
            numbers, spent, *texts = zip(*rows, strict=True)
            keys.fromlist(list(numbers))
            times.fromlist(list(spent))
            for own, place, cells in zip(codes, places, texts, strict=True):
                own.fromlist(list(map(place.__getitem__, cells)))

    import numpy as np

    from assessment.judgments import Column

    rater, item, repeat, is_first = np.unravel_index(keys, [base for _digit, base in _DIGITS])
    seconds = np.bincount(is_first.cumsum() - 1, times).astype(float)
    is_last = np.roll(is_first, -1) == 1
    arrangement, given = (
        Column.of([text or "null" for text in place])[np.asarray(own)[is_last]]
        for place, own in zip(places, codes, strict=True)
    )
    return Standing(
        rater[is_last], item[is_last], repeat[is_last] == 1, arrangement, given, seconds
    )


def standing_judgments(
    session: Session, which: ColumnElement[bool]
) -> dict[int, list[StandingJudgment]]:
    """The same by rater, for a few of them."""
    own = standing_columns(session, which)
    parts = own.item_id.tolist(), own.repeat.tolist(), map(from_json, own.answers)
    judgments = map(StandingJudgment, *parts, own.seconds.tolist())
    judged = defaultdict(list)
    for rater, judgment in zip(own.rater_id.tolist(), judgments, strict=True):
        judged[rater].append(judgment)
    return judged

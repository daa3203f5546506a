"""The judgments that stand: each assignment's last revision, with the time spent on all of them."""

from collections import defaultdict
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from pydantic_core import from_json
from sqlalchemy import ColumnElement, Integer, Text, cast, func, select
from sqlalchemy.orm import Session

from annotator.rating.judgments import OF_ASSIGNMENT
from annotator.rating.tables import Answers, Assignment, Judgment

if TYPE_CHECKING:
    from assessment.judgments import Column
    from assessment.statistics.intervals import Floats, Ints, Mask

# So few rows at a time never wake the garbage collector.
_BATCH = 256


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
    import numpy as np

    from assessment.judgments import Column

    query = (
        select(Assignment.rater_id, Assignment.item_id, cast(Assignment.repeat, Integer))
        .add_columns(Judgment.revision, Judgment.seconds)
        .add_columns(func.coalesce(cast(Assignment.arrangement, Text), "null"))
        .add_columns(cast(Judgment.answers, Text))
        .join(Judgment, OF_ASSIGNMENT)
        .where(which)
        .order_by(Assignment.rater_id, Assignment.position, Judgment.revision)
    )
    places = [defaultdict[str, int](count().__next__) for _column in range(2)]
    parts = [np.zeros((7, 0))]
    with session.connection().execute(query) as result:
        # SQLAlchemy's own rows would take as long again, and no column needs its conversions.
        while rows := result.cursor.fetchmany(_BATCH):
            *numbers, arrangements, answers = zip(*rows, strict=True)
            for place, texts in zip(places, (arrangements, answers), strict=True):
                numbers.append(tuple(map(place.__getitem__, texts)))
            parts.append(np.array(numbers, dtype=float))
    every = np.hstack(parts)
    parts.clear()
    is_first = every[3] == 1
    seconds = np.bincount(is_first.cumsum() - 1, every[4]).astype(float)
    rater, item, repeat, *codes = (
        every[column][np.roll(is_first, -1)].astype(np.intp) for column in (0, 1, 2, 5, 6)
    )
    arrangement, given = (Column.of(list(p))[own] for p, own in zip(places, codes, strict=True))
    return Standing(rater, item, repeat > 0, arrangement, given, seconds)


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

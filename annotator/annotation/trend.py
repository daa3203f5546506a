"""How the drafts' accuracy and the time for a page have moved, as the overview plots them."""

import math
from collections.abc import Sequence
from datetime import datetime
from statistics import fmean, median
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.annotation.answers import Answer, Draft, FieldAnswer
from annotator.annotation.gold import gold_rows
from annotator.annotation.tables import Assignment, Gold, Item, Judgment
from annotator.studies.tables import Study

LEFT, RIGHT, TOP, BOTTOM = 44, 464, 12, 132
_MOST_POINTS, _FEWEST_ANSWERS, _MOST_ANSWERS = 12, 5, 50


class TrendPoint(NamedTuple):
    """Some answers in a row: their places in the order of saving, and when the last was saved."""

    first: int
    last: int
    saved_at: datetime
    value: float


class Plot(NamedTuple):
    points: list[TrendPoint]
    #: The ends of the axes.
    answers: int
    top: float

    def x(self, answers: int) -> float:
        return round(LEFT + (RIGHT - LEFT) * answers / self.answers, 1)

    def y(self, value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * value / self.top, 1)


class Trend(NamedTuple):
    accuracy: Plot
    seconds: Plot


def trend_of(session: Session, study: Study) -> Trend:
    """From first answers in the editor. In a large study, each point rests on a sample."""
    query = select(Judgment.id).join(Assignment).join(Item).where(Item.study_id == study.id)
    first = query.where(Judgment.revision == 1, Judgment.key.is_not(None), ~Judgment.skipped)
    ids = session.scalars(first.order_by(Judgment.id)).all()
    count = min(len(ids) // _FEWEST_ANSWERS, _MOST_POINTS)
    edges = [(len(ids) * n // count, len(ids) * (n + 1) // count) for n in range(count)]
    groups = [ids[a : b : math.ceil((b - a) / _MOST_ANSWERS)] for a, b in edges]
    sampled = query.where(Judgment.id.in_([number for group in groups for number in group]))
    columns = sampled.add_columns(Assignment.item_id, Judgment.seconds, Judgment.created_at)
    answers = {row.id: row for row in session.execute(columns)}
    marks = _marks(session, study, [row.item_id for row in answers.values()])
    accuracy, seconds = [], []
    for (start, end), group in zip(edges, groups, strict=True):
        if rows := [answers[number] for number in group if number in answers]:
            place = start + 1, end, rows[-1].created_at
            items = {row.item_id for row in rows}
            if hits := [hit for item_id in items for hit in marks.get(item_id, ())]:
                accuracy.append(TrendPoint(*place, fmean(hits)))
            if times := [row.seconds for row in rows if row.seconds is not None]:
                seconds.append(TrendPoint(*place, median(times)))
    slowest = max((point.value for point in seconds), default=0)
    return Trend(Plot(accuracy, len(ids), 1), Plot(seconds, len(ids), _round_up(slowest)))


def _marks(session: Session, study: Study, item_ids: Sequence[int]) -> dict[int, list[bool]]:
    query = gold_rows(study).with_only_columns(Item.id, Item.draft, Gold.answer)
    rows = session.execute(query.where(Item.id.in_(item_ids)))
    return {item_id: _hits(draft, gold) for item_id, draft, gold in rows if draft}


def _hits(draft: Draft, gold: Answer) -> list[bool]:
    """Withheld drafts count too."""
    return [_values(draft[name]) == _values(gold[name]) for name in draft if name in gold]


def _values(entry: FieldAnswer) -> tuple[object, ...]:
    return entry.status == "absent", [(set(span.words), span.boxes) for span in entry.spans]


def _round_up(value: float) -> float:
    power = 10.0 ** math.floor(math.log10(max(value, 1)))
    return next(power * size for size in (1, 2, 4, 6, 8, 10) if power * size >= value)

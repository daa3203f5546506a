"""What happens to a rating study as it is designed and opened."""

from typing import Any

from sqlalchemy import insert
from sqlalchemy.orm import Session

from annotator.rating.designs import Design, design_of
from annotator.rating.drawing import draw_plan
from annotator.rating.tables import Item
from annotator.studies.tables import Participant, Study

__all__ = ["Design", "begin", "check", "hand_back", "present_design", "release"]


def check(session: Session, design: Design) -> None:
    """A trial draw meets every refusal that opening could."""
    draw_plan(session, design, seed=0)


def begin(session: Session, study: Study) -> None:
    plan = draw_plan(session, design_of(study), study.seed)
    plan.sample.study_id = study.id
    session.add(plan.sample)
    session.connection().execute(insert(Item).values(study_id=study.id), plan.items)


def present_design(session: Session, study: Study) -> dict[str, Any]:
    return study.design


def hand_back(session: Session, participant: Participant) -> None:
    """Nothing to do: the next to come takes the part with the fewest raters who are still in."""


def release(session: Session, participant: Participant) -> None:
    """Nothing to hand back: the seat goes with the rater's row, and the next to come takes it."""

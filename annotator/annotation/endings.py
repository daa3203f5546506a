"""What annotators and adjudicators can look back on, and are told once no page waits for them."""

from typing import Any, NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from annotator.annotation.claims import DONE
from annotator.annotation.design import design_of
from annotator.annotation.gold import IS_NEWEST
from annotator.annotation.tables import Assignment, Gold, Item, Judgment
from annotator.studies.platforms import completion_of, gives_completion, try_to_finish
from annotator.studies.tables import Participant, Study


class OwnPage(NamedTuple):
    token: str
    state: str
    note: str


def own_pages(session: Session, person: Participant) -> list[OwnPage]:
    """In the order that they came."""
    if person.role == "adjudicator":
        rulings = select(Item.token, Gold.note).join(Gold).where(Gold.participant_id == person.id)
        notes = dict(session.execute(rulings.order_by(Gold.id)).all())
        return [OwnPage(token, "answered", note) for token, note in notes.items()]
    query = select(Assignment.token, Assignment.state, Judgment.note).join(Judgment)
    query = query.where(Assignment.participant_id == person.id, IS_NEWEST).order_by(Assignment.id)
    return list(map(OwnPage._make, session.execute(query)))


def annotators_ending(session: Session, person: Participant) -> dict[str, Any]:
    """Also notes that they have finished, if they have answered enough."""
    query = select(Assignment.token, Assignment.state).filter_by(participant_id=person.id)
    done = session.execute(query.where(Assignment.state.in_(DONE)).order_by(Assignment.id)).all()
    skipped = [page.token for page in done if page.state == "skipped"]
    owed = 0
    if done:
        design, answered = design_of(person.study), len(done) - len(skipped)
        owed = try_to_finish(person, design, answered=answered, skipped=len(skipped))
    return {
        "last": done[-1].token if done else None,
        "skipped": skipped,
        "owed": owed,
        "came_late": not done and gives_completion(person),
        "completion": completion_of(person),
    }


def adjudicators_ending(session: Session, study: Study) -> dict[str, Any]:
    ruled = select(Item.token).join(Gold).where(Item.study_id == study.id, Gold.key.is_not(None))
    waiting = select(func.count()).where(Item.study_id == study.id, Item.state == "waiting")
    return {
        "last": session.scalar(ruled.order_by(Gold.id.desc()).limit(1)),
        "waiting": session.scalar(waiting),
    }

"""Handing out pages: each place goes to one person, and comes back if they leave it."""

import sys
from collections.abc import Iterable
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, Select, exists, func, or_, select
from sqlalchemy.orm import Session, aliased

from annotator.annotation.design import design_of
from annotator.annotation.tables import Assignment, Item
from annotator.core.database import lock, now
from annotator.core.errors import NotFoundError
from annotator.studies.places import keep_place
from annotator.studies.tables import Participant, Study
from assessment.language import gettext as _

DONE = ("answered", "skipped")
_OPEN = ("claimed", "reopened", "reserved")


class Queue(NamedTuple):
    """Tokens of the page to do now and of the one to load ahead, and the person's progress."""

    current: str | None
    upcoming: str | None
    done: int
    left: int


def claim(session: Session, participant: Participant) -> Queue:
    """Give the person a page to do now and reserve the next, or renew those that they hold."""
    study = participant.study
    design = design_of(study)
    lock(session, study)
    keep_place(session, participant)
    in_study = select(Assignment).join(Item).where(Item.study_id == study.id)
    mine = select(Assignment).filter_by(participant_id=participant.id)
    held = list(session.scalars(mine.where(Assignment.state.in_(_OPEN)).order_by(Assignment.id)))
    others = in_study.where(Assignment.participant_id != participant.id)
    _free(session, session.scalars(others.where(Assignment.expires_at < now())).all())
    held.sort(key=lambda assignment: _OPEN.index(assignment.state))
    done = _count(session, mine.where(Assignment.state.in_(DONE)))
    allowed = max(0, design.pages_each - done - len(held)) if design.pages_each else sys.maxsize
    if allowed and not held and not session.scalar(_with_room(participant).limit(1)):
        # Nobody waits for a page that someone else has only loaded ahead.
        spare = others.where(Assignment.expires_at.is_not(None), Assignment.state == "reserved")
        _free(session, session.scalars(spare.where(_is_new_to(participant)).limit(1)).all())
    left = len(held) + min(allowed, _count(session, _with_room(participant)))
    more = _with_room(participant).limit(max(0, min(2, left) - len(held)))
    held += [_reserve(session, item, participant) for item in session.scalars(more).all()]
    if held and held[0].state == "reserved":
        held[0].state = "claimed"
    for assignment in held:
        if assignment.state != "reopened":
            assignment.expires_at = now() + timedelta(minutes=design.claim_minutes)
    session.flush()
    current, upcoming, *_rest = [*(assignment.token for assignment in held), None, None]
    return Queue(current, upcoming, done, left)


def hand_back(session: Session, participant: Participant) -> None:
    """Free the pages that the person holds, without waiting for their claims to expire."""
    lock(session, participant.study)
    held = select(Assignment).filter_by(participant_id=participant.id)
    _free(session, session.scalars(held.where(Assignment.expires_at.is_not(None))).all())


def has_work(session: Session, study: Study) -> bool:
    """Whether a page has room, or is held by someone who can be made to give it up."""
    can_be_taken = or_(Assignment.state == "reserved", Assignment.expires_at < now())
    held = select(Assignment.item_id).where(Assignment.expires_at.is_not(None), can_be_taken)
    items = select(Item.id).where(Item.study_id == study.id).limit(1)
    return any(
        session.scalar(items.where(test)) for test in (Item.taken < Item.wanted, Item.id.in_(held))
    )


def _count(session: Session, query: Select[Item] | Select[Assignment]) -> int:
    counting = query.with_only_columns(func.count(), maintain_column_froms=True).order_by(None)
    return session.scalar(counting) or 0


def _is_new_to(participant: Participant) -> ColumnElement[bool]:
    own = aliased(Assignment)
    return ~exists().where(
        own.item_id == Item.id, own.participant_id == participant.id, own.state != "expired"
    )


def _with_room(participant: Participant) -> Select[Item]:
    query = select(Item).where(Item.study_id == participant.study_id, Item.taken < Item.wanted)
    return query.where(_is_new_to(participant)).order_by(Item.position)


def _free(session: Session, assignments: Iterable[Assignment]) -> None:
    """An expired claim keeps its token, so that work which arrives late is still stored."""
    for assignment in assignments:
        assignment.item.taken -= 1
        if assignment.state == "reserved":
            session.delete(assignment)
        else:
            assignment.state, assignment.expires_at = "expired", None


def _reserve(session: Session, item: Item, participant: Participant) -> Assignment:
    item.taken += 1
    assignment = assignment_of(session, item, participant)
    # Someone who has seen the page may have work on it in their browser, so it is theirs again.
    assignment.state = "claimed" if assignment.state == "expired" else "reserved"
    return assignment


def assignment_of(session: Session, item: Item, participant: Participant) -> Assignment:
    """The person's assignment for the item; a new one if they never had it."""
    query = select(Assignment).filter_by(item_id=item.id, participant_id=participant.id)
    assignment = session.scalar(query.execution_options(populate_existing=True))
    if assignment is None:
        assignment = Assignment(item=item, participant=participant, state="reserved", revision=0)
        session.add(assignment)
    return assignment


def find_assignment(session: Session, participant: Participant, token: str) -> Assignment:
    """Another person's token is as unknown as one that never was."""
    query = select(Assignment).filter_by(token=token, participant_id=participant.id)
    assignment = session.scalar(query.execution_options(populate_existing=True))
    if assignment is None:
        raise NotFoundError(_("This page is not one of yours."))
    return assignment

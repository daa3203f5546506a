"""Storing a rater's answers and handing out their next items.

This is the hot path, so its statements are built once and each is a look-up by key.
"""

from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import Insert, Row, and_, bindparam, exists, func, select
from sqlalchemy.orm import Session

from annotator.core.database import insert_new
from annotator.core.errors import ConflictError, NotFoundError
from annotator.rating.designs import RatingDesign, design_of
from annotator.rating.shown import Shown
from annotator.rating.tables import (
    Answers,
    Assignment,
    FrozenSample,
    Judgment,
    Rater,
    Slot,
    Trial,
)
from annotator.studies.places import keep_place
from annotator.studies.platforms import completion_of, try_to_finish
from annotator.studies.tables import Participant
from assessment.design.trials import Turn, arranged
from assessment.language import gettext as _
from assessment.questions.question import check_answers
from assessment.questions.questionnaire import QUESTIONNAIRE, STAGES, Around

AHEAD = 10  # items that a rater can answer while the network is down
BEHIND = 5  # items to go back to; more would let them look up a repeat's original

OF_ASSIGNMENT = and_(
    Judgment.rater_id == Assignment.rater_id, Judgment.position == Assignment.position
)
# Items are answered in order, so the last position judged tells how many are done.
DONE = (
    select(func.coalesce(func.max(Judgment.position) + 1, 0))
    .where(Judgment.rater_id == Rater.participant_id)
    .correlate(Rater)
    .scalar_subquery()
)
_OWN = Assignment.rater_id == bindparam("rater")
_BETWEEN = Assignment.position.between(bindparam("first"), bindparam("last"))
_PROGRESS = select(DONE, Rater.turns).where(Rater.participant_id == bindparam("rater"))
_BY_TOKEN = (
    select(Assignment.position, Trial.stage, Trial.shown, Judgment.key)
    .join(Trial)
    .outerjoin(Judgment, OF_ASSIGNMENT)
    .where(_OWN, Assignment.token == bindparam("token"))
    .order_by(Judgment.revision)
)
_WINDOW = (
    select(Assignment.position, Assignment.token, Assignment.arrangement, Assignment.pause)
    .add_columns(Assignment.sealed, Trial.role, Trial.shown, Judgment.revision, Judgment.answers)
    .join(Trial)
    .outerjoin(Judgment, OF_ASSIGNMENT)
    .where(_OWN, _BETWEEN)
    .order_by(Assignment.position, Judgment.revision)
)
_IS_SEALED = select(exists().where(_OWN, _BETWEEN, Assignment.sealed))
_HAS_ITEM = select(
    exists().where(_OWN, _BETWEEN, Trial.id == Assignment.item_id, Trial.role != QUESTIONNAIRE)
)
_SLOTS = (
    select(FrozenSample.kind, Assignment.arrangement, Slot.explanation_id, Slot.look)
    .select_from(Assignment)
    .join(Trial)
    .join(Slot)
    .join(FrozenSample, FrozenSample.study_id == Trial.study_id)
    .where(_OWN, Assignment.token == bindparam("token"))
    .order_by(Slot.place)
)
_INSERTIONS: dict[str, Insert] = {}


class TrialSubmission(BaseModel):
    key: str = Field(pattern=r"^[0-9A-Za-z_-]{1,64}$")
    token: str = Field(pattern=r"^[0-9A-Za-z_-]{1,64}$")
    revision: int = Field(default=1, ge=1)
    answers: Answers
    seconds: float = Field(ge=0, allow_inf_nan=False)


class Batch(BaseModel):
    """Answers that wait in a browser, which holds the items before position `have`."""

    submissions: list[TrialSubmission] = Field(default=[], max_length=1000)
    have: int = Field(default=0, ge=0, lt=2**31)


def submit(session: Session, participant: Participant, batch: Batch) -> dict[str, Any]:
    """Store each answer once. The reply has the next items; send it only after committing."""
    connection, rater = session.connection(), participant.id
    progress = connection.execute(_PROGRESS, {"rater": rater}).first()
    if progress is None:
        raise ConflictError(_("Agree to take part before you answer."))
    done, turns = progress
    design = design_of(participant.study)
    # Read first: on SQLite, everyone else's saves wait from the first write to the commit.
    first = max(batch.have, done - BEHIND)
    items = _window(session, rater, first, done + len(batch.submissions) + AHEAD - 1)
    keep_place(session, participant)
    stale: list[str] = []
    for submission in batch.submissions:
        position = None
        if submission.token not in stale:
            position = _store(session, design, rater, submission, done)
        if position is None:
            stale.append(submission.token)
            continue
        done = max(done, position + 1)
        if position in items and submission.revision > items[position]["revision"]:
            items[position].update(revision=submission.revision, answers=submission.answers)
    sealed = (position for position, item in items.items() if item["sealed"] and position > done)
    end = min((done + AHEAD, *sealed))
    # A seal also holds among the items that the browser says it has.
    passed = {"rater": rater, "first": done + 1, "last": first - 1}
    if design.protocol.seals and first > done + 1 and connection.scalar(_IS_SEALED, passed):
        end = first
    return {
        "done": done,
        "items": [item for position, item in items.items() if position < end],
        "stale": stale,
        "ending": _ending(session, design, participant, turns) if done == turns else None,
    }


def _ending(
    session: Session, design: RatingDesign, rater: Participant, turns: int
) -> dict[str, Any]:
    """The skipped items, to try again, and the completion if few enough of them are left."""
    items = _window(session, rater.id, 0, turns).values()
    skipped = [item for item in items if not item["answers"]]
    arm = session.get_one(Rater, rater.id).arm
    answered = Around.of(design.questionnaires, arm).items(turns) - len(skipped)
    owed = try_to_finish(rater, design, answered=answered, skipped=len(skipped))
    return {"skipped": skipped, "owed": owed, "completion": completion_of(rater)}


def _store(
    session: Session, design: RatingDesign, rater: int, submission: TrialSubmission, done: int
) -> int | None:
    """The position of a stored submission, or None if another tab or device got there first."""
    connection = session.connection()
    rows = connection.execute(_BY_TOKEN, {"rater": rater, "token": submission.token}).all()
    if not rows:
        raise NotFoundError(_("That item is not one of yours. Open your personal link again."))
    position: int = rows[0].position
    keys = [row.key for row in rows if row.key is not None]
    if submission.key in keys:
        return position
    if position > done or submission.revision != len(keys) + 1:
        return None
    between = {"rater": rater, "first": position + 1, "last": done}
    if keys and connection.scalar(_IS_SEALED, between):
        return None
    # What was said before the items is not changed in the light of one.
    is_before = rows[0].stage == STAGES["before"]
    if keys and is_before and connection.scalar(_HAS_ITEM, between | {"last": done - 1}):
        return None
    shown: Shown = rows[0].shown
    if submission.answers or not (design.protocol.may_skip and shown.slots):
        questions = [q for q in design.every_question if q.name in shown.asked]
        check_answers(questions, submission.answers, shown.options)
    judgment = {"rater_id": rater, "position": position, **submission.model_dump(exclude={"token"})}
    if connection.scalar(_insertion(session), judgment) is None:
        # Another request took this revision a moment ago: look again at whose it is.
        return _store(session, design, rater, submission, done)
    return position


def _insertion(session: Session) -> Insert:
    dialect = session.get_bind().dialect.name
    if dialect not in _INSERTIONS:
        _INSERTIONS[dialect] = insert_new(session, Judgment).returning(Judgment.position)
    return _INSERTIONS[dialect]


def _window(session: Session, rater: int, first: int, last: int) -> dict[int, dict[str, Any]]:
    rows = session.connection().execute(_WINDOW, {"rater": rater, "first": first, "last": last})
    return {
        row.position: as_sent(row.position, row.token, row, row.shown, row.revision, row.answers)
        for row in rows
    }


def as_sent(
    position: int,
    token: str,
    turn: Turn | Row[Any],
    shown: Shown,
    revision: int | None = None,
    answers: Answers | None = None,
) -> dict[str, Any]:
    """A trial as a browser gets it."""
    told = shown.model_dump()
    told |= {"slots": arranged(told["slots"], turn.arrangement), "pause": turn.pause}
    told |= {"position": position, "token": token, "practice": turn.role == "practice"}
    return told | {"sealed": turn.sealed, "revision": revision or 0, "answers": answers or {}}


def slots_of(session: Session, participant: Participant, token: str) -> list[Row[Any]]:
    """The kind, explanation and look of each slot as it is shown, if the token is their own."""
    rows = session.connection().execute(_SLOTS, {"rater": participant.id, "token": token}).all()
    return arranged(rows, rows[0].arrangement) if rows else []

"""Seating a participant who has consented: their part of the items, in their own order."""

import secrets
from collections.abc import Mapping

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from annotator.core.database import insert_new
from annotator.rating.designs import RatingDesign, design_of
from annotator.rating.tables import Assignment, Rater, Trial
from annotator.studies.places import is_in, keep_place
from annotator.studies.tables import Participant, Study
from assessment.design.allocation import arms_among, next_seat
from assessment.design.ordering import order_for
from assessment.design.trials import Turn
from assessment.questions.question import check_answers


def take_seat(session: Session, participant: Participant, background: Mapping[str, str]) -> Rater:
    """Record consent and the answers about the rater. Doing so twice changes nothing."""
    study = participant.study
    design = design_of(study)
    check_answers(design.background, background)
    keep_place(session, participant)
    # An order is worked out before anything is locked, and again if its seat was taken meanwhile.
    while (rater := session.get(Rater, participant.id)) is None:
        seat, arm = free_seat(session, study, design)
        order = order_for(design, stored_trials(session, study), seat, seed=study.seed)
        assignments = [
            {
                "rater_id": participant.id,
                "position": position,
                "item_id": turn.id,
                "repeat": turn.role == "repeat",
                "arrangement": turn.arrangement,
                "pause": turn.pause,
                "sealed": turn.sealed,
                "token": secrets.token_hex(12),
            }
            for position, turn in enumerate(order)
        ]
        claim = insert_new(session, Rater).values(
            participant_id=participant.id,
            study_id=study.id,
            seat=seat,
            arm=arm,
            turns=len(order),
            background=dict(background),
        )
        if session.scalar(claim.returning(Rater.seat)) is not None and assignments:
            session.connection().execute(insert(Assignment), assignments)
    return rater


def stored_trials(session: Session, study: Study) -> list[Turn]:
    query = select(Trial.id, Trial.role, Trial.group, Trial.page, Trial.arm, Trial.stage)
    query = query.add_columns(Trial.follows).filter_by(study_id=study.id)
    return [Turn(*row) for row in session.execute(query.order_by(Trial.id))]


def arms_of_versions(session: Session, study: Study) -> list[str]:
    first = select(Trial.arm).filter_by(study_id=study.id, role="main", group=0, follows=False)
    return list(session.scalars(first.order_by(Trial.id)))


def free_seat(session: Session, study: Study, design: RatingDesign) -> tuple[int, str]:
    """With its arm."""
    query = select(Rater.seat, is_in(study)).join(Participant).where(Rater.study_id == study.id)
    seats, versions = dict(session.execute(query).all()), arms_of_versions(session, study)
    active = [seat for seat, held in seats.items() if held]
    seat = next_seat(design, taken=seats, active=active, versions=versions, seed=study.seed)
    arms = arms_among(versions)
    return seat, arms[seat % len(arms)]

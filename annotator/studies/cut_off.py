"""People whom the closing of their study stops, when they have answered enough to complete it.

Nothing is stored about them. They have not finished, and no report says that they have.
"""

from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.audit.tables import Event
from annotator.core.errors import ConflictError
from annotator.studies.kinds import lifecycle
from annotator.studies.places import is_in, require_open
from annotator.studies.platforms import completion_for, gives_completion
from annotator.studies.tables import Participant
from assessment.design.completion import Completion
from assessment.language import gettext as _


def completes_by_closing(session: Session, participant: Participant) -> bool:
    """Whether the study is closed, and their answers so far earn them its completion."""
    study = participant.study
    if study.state != "closed" or not gives_completion(participant):
        return False
    # Someone who had left was not cut off, and their place may have gone to another.
    was_in = select(Participant.id).filter_by(id=participant.id)
    if not session.scalar(was_in.where(is_in(study, at=_stopped_at(session, participant)))):
        return False
    answered, items = lifecycle(study.kind).count_answered(session, participant)
    owed = study.design.read(Completion).answers_owed(answered=answered, skipped=items - answered)
    return answered > 0 and not owed


def _stopped_at(session: Session, participant: Participant) -> datetime | None:
    """The first closing after their last activity. Closing the study again takes nothing away."""
    study = participant.study
    if participant.active_at is None:
        return study.closed_at
    closings = select(Event.created_at).filter_by(study_id=study.id, action="study closed")
    since = closings.where(Event.created_at.between(participant.active_at, study.closed_at))
    return session.scalar(since.order_by(Event.id).limit(1)) or study.closed_at


def require_at_work(session: Session, participant: Participant) -> None:
    if completes_by_closing(session, participant):
        raise ConflictError(
            _("This study is closed. You answered enough to complete it: open the page again.")
        )
    require_open(participant.study)


def earned_completion(session: Session, participant: Participant) -> dict[str, object] | None:
    if participant.finished_at or completes_by_closing(session, participant):
        return completion_for(participant)
    return None

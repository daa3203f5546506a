"""People whom the closing of their study stops, when they have answered enough to complete it.

Nothing is stored about them. They have not finished, and no report says that they have.
"""

from sqlalchemy import select
from sqlalchemy.orm import Session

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
    if not session.scalar(was_in.where(is_in(study, at=study.closed_at))):
        return False
    answered, items = lifecycle(study.kind).count_answered(session, participant)
    owed = study.design.read(Completion).answers_owed(answered=answered, skipped=items - answered)
    return answered > 0 and not owed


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

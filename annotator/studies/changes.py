"""A job changes a study a little at a time, so its readers wait until the change is whole."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.core.database import lock
from annotator.core.errors import ConflictError
from annotator.jobs.kinds import STUDY_CHANGES
from annotator.jobs.tables import Job
from annotator.studies.tables import Study
from assessment.language import gettext as _


class ChangingError(ConflictError):
    def __init__(self, study: Study, job: Job) -> None:
        super().__init__(
            _("The study is being changed (%(job)s). Try again after that.", job=job.title)
        )
        self.study, self.job = study, job


def bind(session: Session, job: Job) -> None:
    """Call this with the job's first write to its study. From then on it has to finish."""
    lock(session, study := session.get_one(Study, job.study_id))
    if not job.binding:
        job.binding = True
        study.changes += 1


def change_of(session: Session, study: Study) -> Job | None:
    """A job that has stopped counts only if it has left the study half changed."""
    changes = select(Job).where(Job.study_id == study.id, Job.kind.in_(STUDY_CHANGES))
    under_way = changes.where(Job.state != "done", (Job.state == "running") | Job.binding)
    return session.scalar(under_way.order_by(Job.id))


def require_settled(session: Session, study: Study) -> None:
    if job := change_of(session, study):
        raise ChangingError(study, job)


@contextmanager
def reading(session: Session, study: Study) -> Iterator[None]:
    """For a long reading, such as a report's, which must see all of a change or none of it."""
    changes = select(Study.changes).filter_by(id=study.id)
    before = session.scalar(changes)
    if change_of(session, study) is None:
        yield
        if session.scalar(changes) == before:
            return
    raise ConflictError(_("The study changed while it was being read. Try again."))

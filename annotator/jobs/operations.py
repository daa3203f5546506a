"""Starts, watches, cancels, resumes and dismisses jobs."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, delete, func, insert, select, update
from sqlalchemy.orm import Session

from annotator.database import lock, now
from annotator.errors import ConflictError
from annotator.home import home_of
from annotator.jobs.tables import Job, Step
from assessment.language import current_language
from assessment.language import gettext as _


@dataclass(frozen=True)
class Progress:
    fraction: float
    seconds_left: float | None
    #: No worker has taken it up yet.
    waiting: bool = False


def start_job(
    session: Session,
    kind: str,
    *,
    title: str,
    params: dict[str, Any],
    steps: Sequence[dict[str, Any]],
) -> Job:
    """Record a job with one step for each payload. Workers take it once the session commits.

    The job writes its messages in the language of whoever starts it.
    """
    if "upload" in params:
        # The same files, mended, take the place of the attempt that they stopped.
        stopped = Job.state.in_(("failed", "cancelled"))
        session.execute(delete(Job).where(stopped, _reads(params["upload"])))
    params = params | {"language": current_language()}
    job = Job(kind=kind, title=title, params=params, state="running" if steps else "done")
    session.add(job)
    session.flush()
    add_steps(session, job, steps)
    return job


def add_steps(session: Session, job: Job, steps: Sequence[dict[str, Any]]) -> None:
    """Add steps to a job. A step that finds more to do calls this inside `work.finish()`."""
    if steps:
        session.execute(insert(Step), [{"job_id": job.id, "payload": step} for step in steps])


def progress_of(session: Session, job: Job) -> Progress:
    steps = select(func.avg(Step.progress), func.count(Step.holder)).where(Step.job_id == job.id)
    mean, held = session.execute(steps).one()
    fraction = 1.0 if mean is None else float(mean)
    gained = fraction - job.resumed_from
    if job.state != "running" or gained <= 0:
        return Progress(fraction, None, waiting=job.state == "running" and not held)
    return Progress(fraction, (now() - job.resumed_at).total_seconds() / gained * (1 - fraction))


def results_of(session: Session, job: Job) -> list[dict[str, Any]]:
    """What the finished steps returned, in the steps' order."""
    query = select(Step.result).where(Step.job_id == job.id, Step.done).order_by(Step.id)
    return [result for result in session.scalars(query) if result is not None]


def stop_job(session: Session, job: Job, *, error: str | None = None) -> None:
    """Cancel a job or, given an error, fail it. Finished steps are kept."""
    lock(session, job)
    if job.state == "running":
        job.state = "cancelled" if error is None else "failed"
        job.error, job.finished_at = error, now()
        session.execute(
            update(Step)
            .where(Step.job_id == job.id, ~Step.done)
            .values(holder=None, leased_until=None, attempts=0, progress=0.0)
        )


def resume_job(session: Session, job: Job) -> None:
    lock(session, job)
    if job.state in {"cancelled", "failed"}:
        job.resumed_from, job.resumed_at = progress_of(session, job).fraction, now()
        job.state, job.error, job.finished_at = "running", None, None


def dismiss_job(session: Session, job: Job) -> None:
    """Forget a job that is not running, and the files that were uploaded for it."""
    lock(session, job)
    if job.state == "running":
        raise ConflictError(_("The job is running. Cancel it first."))
    if not job.is_dismissible:
        raise ConflictError(_("This job belongs to a run. Delete the run instead."))
    session.execute(delete(Job).where(Job.id == job.id))
    if token := job.params.get("upload"):
        session.execute(delete(Job).where(_reads(token), Job.state != "running"))
        if not session.scalar(select(Job.id).where(_reads(token)).limit(1)):
            shutil.rmtree(home_of(session).uploads / token, ignore_errors=True)


def _reads(upload: str) -> ColumnElement[bool]:
    reads: ColumnElement[bool] = Job.params["upload"].as_string() == upload
    return reads

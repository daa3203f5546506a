"""Starts, watches, cancels, resumes and dismisses jobs."""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sqlalchemy import ColumnElement, delete, event, func, insert, select, update
from sqlalchemy.orm import Session

from annotator.core.database import lock, now, require_kept
from annotator.core.errors import ConflictError
from annotator.core.home import home_of
from annotator.core.json_columns import Value, Variant
from annotator.jobs.tables import Job, Step, Use
from assessment.language import current_language
from assessment.language import gettext as _

if TYPE_CHECKING:
    from annotator.jobs.params import JobParams

_upload_token: ColumnElement[str] = Job.params["upload"].as_string()
_NO_PAYLOAD = Variant({})


@dataclass(frozen=True)
class JobProgress:
    fraction: float
    seconds_left: float | None
    #: No worker has taken it up yet.
    waiting: bool = False


def start_job(
    session: Session,
    kind: str,
    *,
    title: str,
    params: "JobParams",
    steps: Sequence[object] = (_NO_PAYLOAD,),
    collection_id: int | None = None,
    model_id: int | None = None,
    page_ids: Iterable[int] = (),
    study_id: int | None = None,
    binding: bool = False,
) -> Job:
    """Record a job with one step for each payload. Workers take it once the session commits.

    Name all that it uses. It writes its messages in the language of whoever starts it.
    """
    if params.upload:
        # The same files, mended, take the place of the attempt that they stopped.
        stopped = Job.state.in_(("failed", "cancelled"))
        session.execute(delete(Job).where(stopped, reads_upload(params.upload)))
    job = Job(
        kind=kind,
        title=title,
        params=Variant.of(params.model_copy(update={"language": current_language()})),
        study_id=study_id,
        binding=binding,
    )
    session.add(job)
    session.flush()
    connection = session.connection()
    payloads = [{"payload": Variant.of(step)} for step in steps]
    connection.execute(insert(Step).values(job_id=job.id), payloads)
    if collection_id or model_id:
        session.add(Use(job_id=job.id, collection_id=collection_id, model_id=model_id))
        require_kept(session, "collection", collection_id)
    if pages := [{"page_id": page_id} for page_id in page_ids]:
        connection.execute(insert(Use).values(job_id=job.id), pages)
    return job


def progress_of(session: Session, job: Job) -> JobProgress:
    steps = select(func.avg(Step.progress), func.count(Step.holder)).where(Step.job_id == job.id)
    mean, held = session.execute(steps).one()
    fraction = 1.0 if mean is None else float(mean)
    gained = fraction - job.resumed_from
    if job.state != "running" or gained <= 0:
        return JobProgress(fraction, None, waiting=job.state == "running" and not held)
    return JobProgress(fraction, (now() - job.resumed_at).total_seconds() / gained * (1 - fraction))


def results_of(session: Session, job: Job, model: type[Value]) -> list[Value]:
    """What the finished steps returned, in the steps' order."""
    query = select(Step.result).where(Step.job_id == job.id, Step.done).order_by(Step.id)
    return [result.read(model) for result in session.scalars(query) if result is not None]


def stop_job(session: Session, job: Job, *, error: str | None = None) -> None:
    """Cancel a job or, given an error, fail it. Finished steps are kept."""
    lock(session, job)
    if job.state == "running":
        if job.binding and error is None:
            raise ConflictError(_("This job cannot be given up half-way. Let it finish."))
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
    if job.kind == "run":
        raise ConflictError(_("This job belongs to a run. Delete the run instead."))
    if job.binding and job.state != "done":
        raise ConflictError(_("This job cannot be given up half-way. Let it finish."))
    if token := job.common.upload:
        forget_jobs(session, reads_upload(token), Job.state != "running")
    forget_jobs(session, Job.id == job.id)


def forget_jobs(session: Session, *which: ColumnElement[bool]) -> None:
    """Delete jobs. Once the session commits, so are the uploads that no other job reads."""
    home = home_of(session)
    gone = session.execute(delete(Job).where(*which).returning(_upload_token, Job.file)).all()
    if files := [file for _token, file in gone if file]:
        home.holds.add(files, durably=True)
    for token in {token for token, _file in gone if token}:
        if not session.scalar(select(Job.id).where(reads_upload(token)).limit(1)):
            session.info.setdefault("unread", []).append(home.uploads / token)


@event.listens_for(Session, "after_commit")
def _remove_unread_uploads(session: Session) -> None:
    for folder in session.info.pop("unread", ()):
        shutil.rmtree(folder, ignore_errors=True)


@event.listens_for(Session, "after_rollback")
def _keep_uploads(session: Session) -> None:
    session.info.pop("unread", None)


def reads_upload(upload: str) -> ColumnElement[bool]:
    return _upload_token == upload

"""Does a job in this process: to its end for a command, or for a moment within a request."""

import math
import threading
import time
from contextlib import suppress

from sqlalchemy import inspect, select
from sqlalchemy.orm import Session

from annotator.core.errors import ConflictError, UserError
from annotator.core.home import Home, home_of
from annotator.core.terminal import progress_bar
from annotator.jobs.kinds import ERASURES
from annotator.jobs.operations import forget_jobs, progress_of, stop_job
from annotator.jobs.steps import claim_step, jobs_with_free_steps
from annotator.jobs.tables import Job
from assessment.language import gettext as _

_MOMENT_SECONDS = 1.5


def run_job(home: Home, job: Job) -> None:
    """Take steps until the committed `job` ends, with a progress bar. Ctrl-C cancels it."""
    ended = threading.Event()
    watcher = threading.Thread(target=_show_progress, args=(home, job, ended), daemon=True)
    watcher.start()
    try:
        _take_steps(home, job)
    except KeyboardInterrupt:
        with home.session() as session:
            if not (job := session.get_one(Job, job.id)).binding:
                stop_job(session, job)
                session.commit()
    finally:
        ended.set()
        watcher.join()
    _require_done(_reload(home, job))


def finish_erasures(home: Home) -> None:
    """Go on with those that a command left when it was killed, in case no server does."""
    is_erasure = Job.kind.in_(ERASURES)
    with home.session() as session:
        left = select(Job).where(is_erasure, Job.state == "running")
        # Just after a kill, its lease has not run out yet.
        if not home.follows_a_kill:
            left = left.where(Job.id.in_(jobs_with_free_steps(session, is_erasure)))
        jobs = session.scalars(left).all()
    for job in jobs:
        with suppress(UserError):
            run_job(home, job)


def complete(session: Session, job: Job, *, quietly: bool = False) -> None:
    """Commit the session that started `job`, do the job, and have the session see its work."""
    session.commit()
    try:
        if quietly:
            _require_done(_take_steps(home_of(session), job))
        else:
            run_job(home_of(session), job)
    finally:
        _refresh(session, job)


def attempt(session: Session, job: Job) -> bool:
    """The same for a moment only, after which a worker goes on. Returns whether it is done."""
    session.commit()
    ended = _take_steps(home_of(session), job, time.monotonic() + _MOMENT_SECONDS)
    _refresh(session, job)
    if ended.state == "failed" and not ended.binding:
        raise UserError(ended.error)
    return ended.state == "done"


def _refresh(session: Session, job: Job) -> None:
    """A job that failed before it changed anything was only a refusal, and is forgotten.

    What the job deleted leaves the session, and keeps the values that it had.
    """
    refused = Job.id == job.id, Job.state == "failed", ~Job.binding
    if session.scalar(select(Job.id).where(*refused)):
        forget_jobs(session, *refused)
        session.commit()
    for row in list(session):
        state = inspect(row)
        if row in session and not session.get(state.class_, state.identity, populate_existing=True):
            session.expunge(row)


def _take_steps(home: Home, job: Job, deadline: float = math.inf) -> Job:
    """Workers may share them."""
    while (job := _reload(home, job)).state == "running" and time.monotonic() < deadline:
        if work := claim_step(home, job.id):
            work.deadline = deadline
            work.perform()
        else:
            time.sleep(0.05)
    return job


def _require_done(job: Job) -> None:
    if job.state != "done":
        raise UserError(job.error or _("Stopped. To go on: blindmark job resume %(id)s", id=job.id))


def _reload(home: Home, job: Job) -> Job:
    with home.session() as session:
        if found := session.get(Job, job.id):
            return found
    raise ConflictError(_("The job was dismissed, or what it worked on was deleted."))


def _show_progress(home: Home, job: Job, ended: threading.Event) -> None:
    with progress_bar(job.title) as report:
        last = False
        while not last:
            last = ended.wait(0.25)
            with home.session() as session:
                report(progress_of(session, job).fraction)

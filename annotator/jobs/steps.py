"""Takes one step of a job and sees that its results are stored exactly once.

A worker holds a step by a lease that it keeps renewing. If the worker dies, the lease runs out and
another takes the step. Results and the mark "done" share a transaction that only the present
holder can commit.
"""

import logging
import math
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta

from sqlalchemy import ColumnElement, Update, and_, exists, or_, select, update
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from annotator.core.database import lock, now
from annotator.core.errors import USER_ERRORS
from annotator.core.home import Home
from annotator.core.json_columns import Variant
from annotator.core.torch_support import require_torch
from annotator.jobs.kinds import NEED_TORCH, PERFORMERS
from annotator.jobs.operations import stop_job
from annotator.jobs.tables import Job, Step
from annotator.translations import speaking
from assessment.language import gettext as _

LEASE = timedelta(seconds=15)
HEARTBEAT_SECONDS = 0.5
MOST_ATTEMPTS = 5

log = logging.getLogger(__name__)


class StepLostError(Exception):
    """The job was cancelled, or the step passed to another worker."""


@dataclass
class Work:
    """What a job's `perform` function is given."""

    home: Home
    job: Job
    step: Step
    #: When a request that does the step must leave the rest of it to a worker.
    deadline: float = math.inf
    _fraction: float = 0.0
    _lost: threading.Event = field(default_factory=threading.Event)

    def report(self, fraction: float) -> None:
        """Say how far a long step has come. This is also where cancelling stops it."""
        if self._lost.is_set():
            raise StepLostError
        self._fraction = fraction

    def heed_deadline(self) -> None:
        """Call this only where the step can be begun again without losing its work."""
        if time.monotonic() > self.deadline:
            self._hand_back()
            raise StepLostError

    def _hand_back(self) -> None:
        with self.home.engine.begin() as connection:
            connection.execute(self._held().values(holder=None, leased_until=None, attempts=0))

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        """One that only the step's holder can commit. Keep it short: raters' saves wait for it."""
        with self.home.session(self.job.common.actor) as session:
            if (job := session.get(Job, self.job.id)) is None:
                raise StepLostError
            lock(session, job)
            renewal = self._held().values(leased_until=now() + LEASE, progress=self._fraction)
            if not session.connection().execute(renewal).rowcount:
                raise StepLostError
            yield session
            session.commit()

    @contextmanager
    def finish(self, result: object = None) -> Iterator[Session]:
        """The transaction that stores the step's rows, and marks it done."""
        with self.transaction() as session:
            stored = None if result is None else Variant.of(result)
            session.execute(self._held().values(done=True, progress=1, result=stored, holder=None))
            yield session
            if not session.scalar(select(exists().where(Step.job_id == self.job.id, ~Step.done))):
                job = session.get_one(Job, self.job.id)
                job.state, job.finished_at = "done", now()

    def note(self, session: Session, result: object) -> None:
        """Record how far the step has come. Whoever takes it up again finds that as its result."""
        session.connection().execute(self._held().values(result=Variant.of(result)))

    def _held(self) -> Update:
        held = update(Step).where(Step.id == self.step.id, Step.holder == self.step.holder)
        return held.execution_options(synchronize_session=False)

    def _keep_lease(self, ended: threading.Event) -> None:
        while not ended.wait(HEARTBEAT_SECONDS):
            renewal = self._held().values(leased_until=now() + LEASE, progress=self._fraction)
            with suppress(OperationalError), self.home.engine.connect() as connection:
                # Without a transaction, no lock is held while this thread waits for the step's.
                connection.execution_options(isolation_level="AUTOCOMMIT").detach()
                if not connection.execute(renewal).rowcount:
                    self._lost.set()

    def perform(self) -> None:
        ended = threading.Event()
        heartbeat = threading.Thread(target=self._keep_lease, args=(ended,), daemon=True)
        heartbeat.start()
        try:
            with speaking(self.job.common.language):
                if self.job.kind in NEED_TORCH:
                    require_torch()
                PERFORMERS.load(self.job.kind)(self)
        except StepLostError:
            pass
        except (KeyboardInterrupt, SystemExit):
            self._hand_back()
            raise
        except (*USER_ERRORS, OSError) as error:
            self.fail(str(error))
        except Exception as error:  # A user's model may raise anything, and the worker must live.
            log.exception("Job %d failed", self.job.id)
            self.fail(f"{type(error).__name__}: {error}")
        finally:
            ended.set()
            heartbeat.join()
            self.home.holds.release()

    def fail(self, cause: str) -> None:
        with self.home.session() as session:
            if job := session.get(Job, self.job.id):
                stop_job(session, job, error=cause)
                session.commit()


def _is_free() -> ColumnElement[bool]:
    return and_(~Step.done, or_(Step.leased_until.is_(None), Step.leased_until < now()))


def jobs_with_free_steps(session: Session, *which: ColumnElement[bool]) -> list[int]:
    waiting = exists().where(Step.job_id == Job.id, _is_free())
    return list(session.scalars(select(Job.id).where(Job.state == "running", waiting, *which)))


def claim_step(home: Home, job_id: int) -> Work | None:
    """Lease the job's first free step, if it is running and has one."""
    with home.session() as session:
        if (job := session.get(Job, job_id)) is None:
            return None
        lock(session, job)
        free = select(Step).where(Step.job_id == job_id, _is_free()).order_by(Step.id).limit(1)
        if job.state != "running" or (step := session.scalar(free.with_for_update())) is None:
            return None
        if step.attempts >= MOST_ATTEMPTS:
            with speaking(job.common.language):
                cause = _("Workers keep dying on one step. The usual cause is too little memory.")
            stop_job(session, job, error=cause)
            session.commit()
            return None
        step.holder, step.leased_until = secrets.token_hex(8), now() + LEASE
        step.attempts += 1
        session.commit()
        return Work(home, job, step)

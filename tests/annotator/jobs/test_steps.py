import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from types import SimpleNamespace

import pytest
from sqlalchemy import select, update

from annotator.audit.log import record
from annotator.audit.tables import Event
from annotator.core.database import now
from annotator.core.errors import UserError
from annotator.jobs import operations
from annotator.jobs.kinds import PERFORMERS
from annotator.jobs.params import JobParams
from annotator.jobs.steps import MOST_ATTEMPTS, claim_step
from annotator.jobs.tables import Step


@dataclass
class Number:
    number: int


def square(work):
    number = work.step.payload.read(Number).number
    with work.finish(Number(number**2)) as session:
        record(session, "squared", detail=str(number))


@pytest.fixture
def kind(monkeypatch):
    module = SimpleNamespace(perform=square)
    monkeypatch.setitem(sys.modules, "sample", module)
    monkeypatch.setitem(PERFORMERS, "sample", "sample:perform")
    return module


@pytest.fixture
def job(session, kind):
    steps = [Number(number) for number in range(6)]
    started = operations.start_job(
        session, "sample", title="Squares", params=JobParams(), steps=steps
    )
    session.commit()
    return started


def squared(session):
    return sorted(map(int, session.scalars(select(Event.detail).filter_by(action="squared"))))


def expire_leases(session):
    session.execute(update(Step).values(leased_until=now() - timedelta(seconds=1)))
    session.commit()


def test_workers_share_the_steps(home, session, job, finish_jobs):
    with ThreadPoolExecutor(4) as pool:
        for worker in [pool.submit(finish_jobs) for _ in range(4)]:
            worker.result()
    session.refresh(job)
    assert job.state == "done"
    assert squared(session) == [0, 1, 2, 3, 4, 5]
    assert [r.number for r in operations.results_of(session, job, Number)] == [0, 1, 4, 9, 16, 25]


def test_a_worker_that_lost_its_lease_stores_nothing(home, session, job, finish_jobs):
    stalled = claim_step(home, job.id)
    finish_jobs()
    assert squared(session) == [1, 2, 3, 4, 5]
    expire_leases(session)
    successor = claim_step(home, job.id)
    stalled.perform()
    assert squared(session) == [1, 2, 3, 4, 5]
    successor.perform()
    assert squared(session) == [0, 1, 2, 3, 4, 5]


def test_a_step_that_keeps_killing_workers_fails_the_job(home, session, job):
    for _ in range(MOST_ATTEMPTS):
        assert claim_step(home, job.id).step.payload.read(Number) == Number(0)
        expire_leases(session)
    assert claim_step(home, job.id) is None
    session.refresh(job)
    assert (job.state, "memory" in job.error) == ("failed", True)


def test_a_failed_step_is_undone_and_resuming_repeats_nothing(
    session, job, kind, finish_jobs, blindmark
):
    def fail_on_three(work):
        if work.step.payload.read(Number).number != 3:
            return square(work)
        with work.finish() as transaction:
            record(transaction, "squared", detail="3")
            raise UserError("three.png: not an image.")

    kind.perform = fail_on_three
    finish_jobs()
    session.refresh(job)
    assert (job.state, job.error) == ("failed", "three.png: not an image.")
    assert operations.progress_of(session, job).fraction == 0.5
    kind.perform = square
    blindmark("job", "resume", job.id)
    assert squared(session) == [0, 1, 2, 3, 4, 5]


def test_cancelling_stops_a_long_step(home, session, job, kind, client):
    def endless(work):
        client.post(f"/jobs/{job.id}/cancel", json={})
        for _ in range(2000):
            work.report(0.5)
            time.sleep(0.01)
        pytest.fail("the step was never told to stop")

    kind.perform = endless
    claim_step(home, job.id).perform()
    assert client.get(f"/jobs/{job.id}").json == {
        "state": "cancelled",
        "fraction": 0,
        "words": "0%",
    }
    assert claim_step(home, job.id) is None

"""Real worker processes on a real run, against the same run made in one process."""

import subprocess
import time
from contextlib import ExitStack, contextmanager

import pytest
from sqlalchemy import func, select, update

from annotator.core.database import now
from annotator.jobs.tables import Step
from annotator.runs.operations import find_run
from annotator.runs.tables import Explanation
from benchmarks.live import BLINDMARK, Server
from benchmarks.rating_load import HttpRater
from tests.factories.rating import NO_CONTROLS, opened_study
from tests.factories.runs import masked_collection

PAGES = 24


@pytest.fixture
def queued(session, blindmark, tmp_path):
    masked_collection(session, tmp_path / "blocks", PAGES)
    blindmark("train", "segmentation", "blocks", "--name", "light", "--steps", 20, "--crop", 32)
    blindmark("run", "segmentation", "light", "blocks", "--name", "alone")
    blindmark("run", "segmentation", "light", "blocks", "--name", "shared", "--background")
    return find_run(session, "shared")


@contextmanager
def worker():
    with subprocess.Popen([*BLINDMARK, "worker"], stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def await_steps(session, run, *conditions, count=PAGES):
    query = select(func.count()).where(Step.job_id == run.job_id, *conditions)
    deadline = time.monotonic() + 120
    while (found := session.scalar(query)) < count:
        assert time.monotonic() < deadline, "the workers are stuck"
        time.sleep(0.005)
    return found


def assert_same_results(session):
    def scores(name):
        rows = session.scalars(select(Explanation).filter_by(run_id=find_run(session, name).id))
        return {
            (row.page_id, row.target, row.method, row.layer, metric): value
            for row in rows
            for metric, value in row.scores.items()
        }

    assert len({key[0] for key in scores("alone")}) == PAGES
    assert scores("shared") == pytest.approx(scores("alone"), abs=1e-3)


def test_a_killed_workers_run_resumes_with_no_gap_and_no_duplicate(session, queued):
    with worker():
        await_steps(session, queued, Step.done, count=2)
        await_steps(session, queued, Step.holder.is_not(None), count=1)
    assert await_steps(session, queued, Step.done, count=0) < PAGES
    # Spares the test the wait for the dead worker's lease.
    session.execute(update(Step).where(~Step.done).values(leased_until=now()))
    session.commit()
    with worker():
        await_steps(session, queued, Step.done)
    assert_same_results(session)


def test_two_servers_and_two_workers(home, session, queued):
    design = NO_CONTROLS | {"items": 10, "background": []}
    _study, [token] = opened_study(session, find_run(session, "alone"), people=1, **design)
    with ExitStack() as stack:
        for _ in range(2):
            stack.enter_context(worker())
        first, second = (stack.enter_context(Server(home.root, "--no-worker")) for _ in range(2))
        rater = stack.enter_context(HttpRater(first.url, token))
        for done in range(10):
            answer = rater.next_answer()
            # A proxy sends each try to another server, and the one cookie serves both.
            for server in (second, first):
                rater.connection.close()
                rater.connection.port = server.port
                rater.exchange([answer])
            assert rater.done == done + 1
        await_steps(session, queued, Step.done)
    assert_same_results(session)

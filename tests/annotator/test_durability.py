"""What people have saved outlasts crashes, outages and heavy work, on the real server."""

import http.client
import random
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest
from sqlalchemy import func, select

from annotator.core.home import Home
from annotator.pages.tables import Page
from annotator.rating.tables import Judgment
from benchmarks.live import BLINDMARK, Server
from benchmarks.rating_data import multiply
from benchmarks.rating_load import HttpRater
from tests.factories.pages import funsd, image_bytes, write
from tests.factories.rating import NO_CONTROLS, opened_study, small_map_run

RATERS, KILLS, ITEMS = 20, 20, 1500


@pytest.fixture
def study(session, organiser):
    run = small_map_run(session)
    multiply(session, run, ITEMS)
    design = NO_CONTROLS | {"items": ITEMS, "once_per_prediction": False, "background": []}
    return opened_study(session, run, people=RATERS, **design)


@contextmanager
def rating(server, study, count):
    """People rate until the block ends. Yields the answers that the server has acknowledged."""
    acknowledged, ended = [], threading.Event()

    def rate(rater):
        answer = None
        while answer or not ended.is_set():
            answer = answer or rater.next_answer()
            try:
                rater.exchange([answer])
            except (OSError, http.client.HTTPException):
                if ended.wait(0.1) and server.process.poll() is not None:
                    raise
            else:
                acknowledged.append((answer["key"], answer["answers"]["score"]))
                answer = None
                time.sleep(0.01)

    with ExitStack() as stack:
        raters = [stack.enter_context(HttpRater(server.url, t)) for t in study[1][:count]]
        pool = stack.enter_context(ThreadPoolExecutor(count))
        working = [pool.submit(rate, rater) for rater in raters]
        try:
            yield acknowledged
        finally:
            ended.set()
        for one in working:
            one.result()


def await_more(acknowledged, count):
    wanted, deadline = len(acknowledged) + count, time.monotonic() + 60
    while len(acknowledged) < wanted:
        assert time.monotonic() < deadline, "the raters are stuck"
        time.sleep(0.002)


def stored(session):
    return sorted((j.key, j.answers["score"]) for j in session.scalars(select(Judgment)))


def test_twenty_kills_under_twenty_raters(home, session, study, blindmark):
    moments = random.Random(0)
    with Server(home.root) as server, rating(server, study, RATERS) as acknowledged:
        for _ in range(KILLS):
            await_more(acknowledged, moments.randint(20, 60))
            server.kill()
            server.start()
    # Nobody signed in again, and an answer that was cut off was simply sent once more.
    assert stored(session) == sorted(acknowledged)
    blindmark("check")


def test_an_import_does_not_hold_up_saves(server, session, study, tmp_path):
    for number in range(1200):
        write(tmp_path / "scans" / f"{number}.png", image_bytes(size=(400 + number, 100)))
        write(tmp_path / "scans" / f"{number}.json", funsd(f"page {number}"))
    command = [*BLINDMARK, "import", tmp_path / "scans", "--collection", "scans"]
    count_pages, seen = select(func.count()).select_from(Page), set()
    with (
        rating(server, study, 3) as acknowledged,
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as importer,
    ):
        while importer.poll() is None:
            await_more(acknowledged, 3)
            seen.add(session.scalar(count_pages))
    assert importer.returncode == 0
    # Saves went through at several stages of the import, not only before and after it.
    assert len(seen) > 4
    assert stored(session) == sorted(acknowledged)


def test_a_backup_while_serving_is_whole(server, study, blindmark, tmp_path, monkeypatch):
    with rating(server, study, 5) as acknowledged:
        await_more(acknowledged, 30)
        before = set(acknowledged)
        blindmark("backup", tmp_path / "busy.zip")
    blindmark("backup", tmp_path / "idle.zip")
    report = blindmark("report", study[0].id, "--json").stdout

    monkeypatch.delenv("BLINDMARK_DATABASE_URL", raising=False)
    for name in ("busy", "idle"):
        blindmark("restore", tmp_path / f"{name}.zip", "--home", tmp_path / name)
        blindmark("check", "--home", tmp_path / name)
    with Home(tmp_path / "busy") as restored, restored.session() as session:
        assert before <= set(stored(session)) <= set(acknowledged)
    assert blindmark("report", study[0].id, "--json", "--home", tmp_path / "idle").stdout == report

"""The longest that a save waits while an organiser does the heaviest things, for benchmarks.web."""

import json
import random
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import urlencode

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.accounts.operations import all_organisers
from annotator.formats.words import Word
from annotator.jobs.tables import Job
from annotator.pages.tables import Collection, Page
from annotator.studies.opening import open_study
from annotator.studies.operations import create_study
from annotator.studies.tables import Study
from benchmarks.harness import spread
from benchmarks.live import Visitor
from benchmarks.rating_load import HttpRater

_MEAN_PAUSE_SECONDS = 0.1


def waits_during(
    session: Session, raters: Sequence[HttpRater], act: Callable[[], object]
) -> dict[str, float]:
    """The raters save until the act, and every job that it started, is done."""
    waits: list[float] = []
    ended = threading.Event()

    def rate(rater: HttpRater) -> None:
        while not ended.wait(random.uniform(0, 2 * _MEAN_PAUSE_SECONDS)):
            before = time.perf_counter()
            rater.exchange([rater.next_answer()])
            waits.append(1000 * (time.perf_counter() - before))

    with ThreadPoolExecutor(len(raters)) as threads:
        rating = [threads.submit(rate, rater) for rater in raters]
        try:
            time.sleep(0.5)
            started = time.perf_counter()
            act()
            _await_jobs(session)
        finally:
            ended.set()
        for one in rating:
            one.result()
    return {"seconds": time.perf_counter() - started, **spread(waits), "longest_ms": max(waits)}


def _await_jobs(session: Session) -> None:
    while job := session.execute(select(Job.state, Job.error).where(Job.state != "done")).first():
        if job.state != "running":
            raise RuntimeError(job.error)
        time.sleep(0.2)


def post(organiser: Visitor, path: str, **form: str) -> None:
    organiser.connection.close()  # The server has dropped it during the last act.
    organiser.send("POST", path, urlencode(form).encode(), "application/x-www-form-urlencoded")


def annotation_study(session: Session, pages: int) -> Study:
    """An open study of pages that share one image, each of which reads "Total 9.50"."""
    session.add(collection := Collection(name="forms"))
    words = [Word("Total", (10, 10, 60, 30)), Word("9.50", (70, 10, 110, 30))]
    image = session.scalar(select(Page.image))
    for number in range(pages):
        page = Page(name=f"form-{number}", image=image, width=640, height=960, words=words)
        page.stand_alone(collection)
        session.add(page)
    design = {"collection": "forms", "fields": ["total"], "double_share": 0}
    owners = all_organisers(session)
    study = create_study(session, kind="annotation", title="Forms", design=design, owners=owners)
    open_study(session, study)
    return study


def import_annotations(organiser: Visitor, study: Study, pages: int) -> None:
    lines: list[dict[str, Any]] = [
        {"doc_id": f"form-{number}", "fields": {"total": "9.50"}} for number in range(pages)
    ]
    parts = {
        'name="into"': "annotator",
        'name="annotator"': "first",
        'name="file"; filename="work.jsonl"': "\n".join(map(json.dumps, lines)),
    }
    body = "".join(
        f"--part\r\nContent-Disposition: form-data; {names}\r\n\r\n{content}\r\n"
        for names, content in parts.items()
    )
    organiser.connection.close()
    path, kind = f"/annotation/{study.id}/import", "multipart/form-data; boundary=part"
    organiser.send("POST", path, f"{body}--part--\r\n".encode(), kind)

"""A job changes a study in many short transactions, and its readers see all of that or none."""

import json
import time
from datetime import timedelta
from io import BytesIO

import pytest
from sqlalchemy import func, select, update

from annotator.annotation.exchange.jobs import start_import, summary_of
from annotator.annotation.tables import Item, Judgment
from annotator.core.database import now
from annotator.core.errors import ConflictError
from annotator.jobs import turns
from annotator.jobs.foreground import complete
from annotator.jobs.steps import Work, claim_step
from annotator.jobs.tables import Job, Step
from annotator.rating import tables as rating
from annotator.rating.designs import design_of
from annotator.rating.sampling import draw
from annotator.studies.changes import reading
from annotator.studies.erasing import start_erasure, start_study_deletion
from annotator.studies.opening import start_opening
from annotator.studies.operations import create_study, revise_study
from annotator.studies.participants import find_participant
from annotator.studies.tables import Study
from benchmarks.live import Server
from benchmarks.rating_data import multiply
from tests.factories.annotation import annotation_study, annotators, answer_next
from tests.factories.rating import small_map_run

PAGES = 40


class Killed(BaseException):
    pass


@pytest.fixture
def kill(home, session, monkeypatch):
    """kill(job) does two turns of the job, and leaves it as a killed process would."""

    def run(job):
        session.commit()
        turns_done = []

        def die(_work):
            turns_done.append(1)
            if len(turns_done) == 2:
                raise Killed

        with monkeypatch.context() as patch:
            patch.setattr(turns, "_TURN_SECONDS", 0)
            patch.setattr(Work, "heed_deadline", die)
            with pytest.raises(Killed):
                claim_step(home, job.id).perform()
        session.execute(update(Step).values(leased_until=now() - timedelta(seconds=1)))
        session.commit()
        return job

    return run


def count(session, table):
    return session.scalar(select(func.count()).select_from(table))


def work_file(pages=PAGES):
    lines = ({"doc_id": f"page-{n}", "fields": {"total": "9.50"}} for n in range(1, pages + 1))
    return "\n".join(map(json.dumps, lines)).encode()


def importing(session, study):
    return start_import(
        session, study, source="w.jsonl", content=work_file(), into="annotator", annotator="guest"
    )


def assert_readers_wait(client, study, job):
    for path in ("", "/report", "/people", "/log"):
        page = client.get(f"/studies/{study.id}{path}", follow_redirects=True).text
        assert f'data-job="/jobs/{job.id}"' in page
        assert "Close study" not in page
    form = {"format": "csv", "whose": "all"}
    assert client.post(f"/{study.kind}/{study.id}/export", data=form).status_code in {404, 409}
    assert client.post(f"/jobs/{job.id}/cancel").status_code == 409
    assert client.post(f"/jobs/{job.id}/dismiss").status_code == 409


@pytest.fixture
def study(session, organiser):
    return annotation_study(session, organiser, pages=PAGES, double_share=0)


def test_a_killed_opening_lets_nobody_in_and_then_stores_the_same_sample(
    session, client, organiser, kill, finish_jobs
):
    multiply(session, run := small_map_run(session), 500)
    design = {"runs": [run.name], "protocol": "heatmap", "items": 450, "once_per_prediction": False}
    study = create_study(session, kind="rating", title="T", design=design, owners=[organiser])
    trials = draw(session, design_of(study), study.seed).trials.values()
    planned = [(slot["explanation_id"], slot["look"]) for each in trials for slot in each.slots]
    job = kill(start_opening(session, study))
    session.refresh(study)
    assert (study.state, count(session, rating.Trial)) == ("draft", 200)
    assert_readers_wait(client, study, job)
    with pytest.raises(ConflictError, match="being changed"):
        revise_study(session, study, title="T", design=design)
    session.rollback()

    finish_jobs()
    session.refresh(study)
    assert study.state == "open"
    slots = select(rating.Slot.explanation_id, rating.Slot.look).order_by(rating.Slot.trial)
    assert session.execute(slots).all() == planned


def test_a_killed_import_is_unseen_until_the_next_command_finishes_it(
    session, client, study, kill, blindmark, home
):
    stored = set(home.files.names())
    job = kill(importing(session, study))
    assert 0 < count(session, Judgment) < PAGES
    assert_readers_wait(client, study, job)
    exported = blindmark("annotation", "export", study.id, "-", "--of", "all").stdout
    assert exported.count('"annotator": "P1"') == count(session, Judgment) == PAGES
    assert summary_of(session, job).stored == PAGES
    assert set(home.files.names()) == stored


def test_a_killed_erasure_goes_on_while_the_others_work(session, client, study, kill, finish_jobs):
    complete(session, importing(session, study))
    [(other, _link)] = annotators(session, study, 1)
    job = kill(start_erasure(session, find_participant(session, study, "guest")))
    assert 0 < count(session, Judgment) < PAGES
    assert_readers_wait(client, study, job)
    answer_next(session, other)
    finish_jobs()
    states = session.scalars(select(Item.state)).all()
    assert (count(session, Judgment), states.count("gold")) == (1, 1)


def test_someone_who_withdraws_during_their_import_stays_erased(session, study, kill, finish_jobs):
    job = kill(importing(session, study))
    complete(session, start_erasure(session, find_participant(session, study, "guest")))
    finish_jobs()
    session.refresh(job)
    assert (job.state, job.params.root, count(session, Judgment)) == ("done", {}, 0)


def test_a_killed_deletion_shuts_the_study_and_ends_it(
    session, client, study, kill, join, finish_jobs, monkeypatch
):
    monkeypatch.setattr(turns, "ROWS", 5)
    [(_person, link)] = annotators(session, study, 1)
    annotator = join(link)
    job = kill(start_study_deletion(session, study))
    assert 0 < count(session, Item) < PAGES
    assert_readers_wait(client, study, job)
    assert annotator.post(annotator.work, json={}).status_code == 409
    finish_jobs()
    assert count(session, Study) == count(session, Item) == 0
    assert study.title not in client.get("/log").text


def test_a_study_whose_job_keeps_failing_can_be_deleted(session, client, study, kill):
    kill(importing(session, study))
    session.execute(update(Job).filter_by(state="running").values(state="failed", error="No room"))
    session.commit()
    assert "No room" in client.get(f"/studies/{study.id}/people").text
    client.post(f"/studies/{study.id}/delete", data={"title": study.title})
    assert count(session, Study) == 0


def test_a_reading_that_a_change_overtakes_is_refused(home, session, study):
    with (
        pytest.raises(ConflictError, match="changed while"),
        home.session() as reader,
        reading(reader, study),
    ):
        complete(session, importing(session, study))


def test_a_large_import_is_left_to_a_worker_and_then_summed_up(session, client, study, finish_jobs):
    form = {"into": "gold", "file": (BytesIO(work_file() + b" " * 300_000), "w.jsonl")}
    address = client.post(f"/annotation/{study.id}/import", data=form).location
    assert "Importing annotations" in client.get(address).text
    finish_jobs()
    assert f"Pages stored: {PAGES}." in client.get(address, follow_redirects=True).text


def test_a_large_import_that_is_refused_changes_nothing_and_can_be_dismissed(
    home, session, client, study, finish_jobs
):
    stored = set(home.files.names())
    form = {"into": "gold", "file": (BytesIO(work_file(PAGES + 1) + b" " * 300_000), "w.jsonl")}
    address = client.post(f"/annotation/{study.id}/import", data=form).location
    finish_jobs()
    assert f"w.jsonl, line {PAGES + 1}" in client.get(address, follow_redirects=True).text
    assert "gold" not in session.scalars(select(Item.state)).all()
    client.post(f"/jobs/{address.rpartition('=')[2]}/dismiss")
    assert set(home.files.names()) == stored


def test_a_server_without_its_worker_still_changes_studies(home, session, study):
    session.commit()
    job = start_study_deletion(session, study)
    session.commit()
    with Server(home.root, "--no-worker"):
        deadline = time.monotonic() + 60
        while session.scalar(select(Job.state).filter_by(id=job.id)) != "done":
            assert time.monotonic() < deadline
            time.sleep(0.05)
    assert count(session, Study) == 0

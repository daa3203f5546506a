"""A home of release 0.1.0 in which things were deleted under their users, on either database."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import select

from annotator.audit.tables import Event
from annotator.jobs.tables import Job
from annotator.kie.gold import frozen_truth
from annotator.kie.stored import FieldsSummary
from annotator.runs.tables import Run, RunPage
from annotator.studies.tables import Study
from tests.conftest import PASSWORD
from tests.factories.rating import small_map_run
from tests.released.unpacking import upgraded

NOW = "2030-01-01 00:00:00.000000"


def add(database, table, **values):
    cells = [json.dumps(each) if isinstance(each, dict) else each for each in values.values()]
    marks = ", ".join("?" * len(values))
    statement = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})"
    return database.execute(statement, cells).lastrowid


def add_draft(database, like, title, **changes):
    kind, design = database.execute(
        "SELECT kind, design FROM study WHERE id = ?", [like]
    ).fetchone()
    usual = {"state": "draft", "seed": 1, "participants_admitted": 0, "open_link_places": 0}
    design = json.loads(design) | changes
    study = add(database, "study", title=title, kind=kind, design=design, created_at=NOW, **usual)
    add(database, "ownership", study_id=study, organiser_id=1)


def add_job(database, kind, title, params, payloads):
    usual = {"state": "cancelled", "created_at": NOW, "resumed_at": NOW, "resumed_from": 0}
    job = add(database, "job", kind=kind, title=title, params=params, **usual)
    for payload in payloads:
        add(database, "step", job_id=job, payload=payload, done=0, progress=0, attempts=0)
    return job


def damage(database, *, without_gold):
    add_draft(database, 1, "No pages", collection="gone")
    add_draft(database, 3, "No run", runs=["gone"])
    add_draft(database, 3, "By number", runs=["2"])
    patches = {"model_id": 99, "collection_id": 3, "page_id": 10, "names": [], "draws": 1}
    add_job(database, "segmentation.patches", "No model", patches, [{"side": 2}])
    [page] = database.execute("SELECT * FROM page ORDER BY id DESC LIMIT 1")
    add(database, "page", **dict(page) | {"id": 50, "name": "late"})
    job = add_job(database, "runs.steps", "maps", {"run_id": 2}, [{"page_id": 50}, {"page_id": 99}])
    database.execute("UPDATE run SET job_id = ? WHERE id = 2", [job])
    if without_gold:
        gone = {"created_at": NOW, "actor": "organiser", "detail": "", "study_title": "Gold"}
        add(database, "event", action="study deleted", study_id=2, **gone)
        database.execute("DELETE FROM study WHERE id = 2")


@pytest.fixture
def without_gold():
    return False


@pytest.fixture
def home(request, tmp_path, monkeypatch, without_gold):
    shutil.unpack_archive(Path(__file__).with_name("0.1.0.zip"), root := tmp_path / "home")
    with closing(sqlite3.connect(root / "blindmark.db")) as database, database:
        database.row_factory = sqlite3.Row
        database.execute("PRAGMA foreign_keys=ON")
        damage(database, without_gold=without_gold)
    with upgraded(root, request, monkeypatch) as opened:
        yield opened


@pytest.fixture
def client(app):
    signed_in = app.test_client()
    signed_in.post("/sign-in", data={"name": "organiser", "password": PASSWORD})
    return signed_in


def study_called(session, title):
    return session.scalars(select(Study).filter_by(title=title)).one()


@pytest.mark.parametrize("title", ["No pages", "No run"])
def test_a_draft_that_points_at_nothing_can_be_read_and_deleted(client, session, blindmark, title):
    blindmark("check")
    address = f"/studies/{study_called(session, title).id}"
    assert client.get(address, follow_redirects=True).status_code == 200
    assert 'role="alert"' in client.post(f"{address}/open", follow_redirects=True).text
    client.post(f"{address}/delete", data={"title": title})
    assert client.get(address).status_code == 404


def test_a_later_run_of_the_name_is_taken_only_if_it_is_chosen(client, session, blindmark):
    small_map_run(session, "gone")
    address = f"/studies/{study_called(session, 'No run').id}/rating"
    assert "was deleted" in client.get(address).text
    assert "was deleted" in blindmark("study", "open", "No run", fails=True).stderr
    assert 'name="run" value="gone"' in client.get(f"{address}/design").text
    assert 'name="runs" value="gone"' in client.get(f"{address}/design?run=gone").text


def test_drafts_and_jobs_now_keep_what_they_use(client, session):
    assert study_called(session, "By number").design.root["runs"] == ["maps"]
    assert "By number" in client.post("/runs/2/delete").text
    assert "the run “maps”" in client.post("/pages/50/delete").text
    assert "the run “Imported”" in client.post("/studies/2/delete", data={"title": "Gold"}).text


def test_a_run_goes_on_without_its_deleted_page(session, blindmark):
    assert session.scalar(select(Job).filter_by(title="No model")) is None
    blindmark("run", "resume", "maps")
    assert session.get(RunPage, (2, 50))
    assert session.get(Run, 2).state == "done"


def test_a_run_keeps_its_gold_by_key(session):
    pages = session.scalars(select(RunPage).filter_by(run_id=1).order_by(RunPage.page_id)).all()
    assert [page.summary.read(FieldsSummary).fields["total"].is_gold for page in pages] == [
        True,
        False,
        True,
        True,
    ]
    assert [frozen_truth(session, 1, page.page_id)["total"].words for page in pages] == [(5,)] * 4
    assert (session.get(Run, 1).study_id, session.get(Run, 1).private) == (2, True)


@pytest.mark.parametrize("without_gold", [True])
def test_a_study_that_was_deleted_leaves_no_gold_title_or_log(client, session):
    for summary in session.scalars(select(RunPage.summary).filter_by(run_id=1)):
        assert "gold" not in summary.root["fields"]["total"]
    assert "Gold" not in client.get("/log").text
    actions = set(session.scalars(select(Event.action).filter_by(study_id=None)))
    assert actions & {"study created", "study opened", "study deleted"} == {"study deleted"}
    # The home's only organiser keeps the run's figures.
    assert client.get("/kie/runs/1").status_code == 200

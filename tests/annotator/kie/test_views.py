import io

import lxml.html
import pytest
from sqlalchemy import select

from annotator.annotation.tables import ImportedDraft
from annotator.jobs.tables import Job
from annotator.kie.importing import import_scores
from annotator.kie.score_files import read_score_table
from annotator.kie.settings import FieldExplaining
from annotator.pages.tables import Collection
from annotator.runs.tables import Run
from annotator.studies.operations import create_study
from annotator.studies.tables import Study
from tests.factories.kie import (
    ANSWERS,
    FIELDS,
    imported_run,
    score_table,
    small_study,
    study_with_gold,
)
from tests.xai_core.kie.tiny import tagger_of

ADDRESS = "https://huggingface.co/example/base"


@pytest.fixture
def finish_offline(finish_jobs, tmp_path, monkeypatch):
    """Does the jobs where the hub name example/base is a folder, so that nothing is downloaded."""
    (tmp_path / "example" / "base").mkdir(parents=True)

    def finish():
        with monkeypatch.context() as patched:
            patched.chdir(tmp_path)
            finish_jobs()

    return finish


@pytest.mark.parametrize("folder", ["/srv/model", "../model", "~/model", "a/b/c", "models/mine"])
def test_a_form_cannot_name_a_folder(session, client, organiser, tmp_path, monkeypatch, folder):
    small_study(session, owners=[organiser])
    (tmp_path / "models" / "mine").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    for path, key in (("/kie/train", "base"), ("/kie/add", "sources")):
        refused = client.post(path, data={"pages": "study-1", key: folder})
        assert "Only the command line can name a folder" in refused.text
    assert session.scalars(select(Job.kind)).all() == ["opening"]


def offered_pages(client, path):
    return lxml.html.fromstring(client.get(path).text).forms[-1].fields["pages"]


def test_train_and_explain_as_jobs(session, client, organiser, finish_offline, tmp_path):
    small_study(session, owners=[organiser])
    assert "no layout model" in client.get("/kie/new").text
    tagger_of().save(tmp_path / "example" / "base")
    form = {"pages": "study-1", "base": ADDRESS, "name": "<m>", "seeds": "7"}
    refused = client.post("/kie/train", data=form | {"epochs": "0"})
    assert (refused.status_code, 'value="7"' in refused.text) == (400, True)
    assert client.post("/kie/train", data=form | {"learning_rate": "0.01"}).status_code == 302
    added = {"sources": "example/base\r\n", "pages": "study-1"}
    assert client.post("/kie/add", data=added).status_code == 302
    finish_offline()
    assert "3 trained on, 1 held out" in client.get("/kie/models/1").text
    with client.get("/kie/models/1/report?part=csv:extraction") as table:
        assert "extraction,all,n," in table.text
    assert "date, total" in client.get("/kie/models/2").text

    design = {"collection": "pages", "fields": FIELDS}
    create_study(session, kind="annotation", title="No gold", design=design, owners=[organiser])
    session.commit()
    assert offered_pages(client, "/kie/train") == "study-1"
    collection = session.get(Collection, 1)
    newer = study_with_gold(
        session, collection, {1: ANSWERS}, title="Newer", owners=[organiser], fields=FIELDS
    )
    assert offered_pages(client, "/kie/new?model_id=1") == "study-1"
    assert offered_pages(client, "/kie/new?model_id=2") == f"study-{newer.id}"

    form = {"pages": "study-1", "model_id": 1, "levels": "word", "protect": "on"}
    assert "at least one method" in client.post("/kie/new", data=form).text
    address = client.post("/kie/new", data=form | {"methods": ["occlusion", "random"]}).location
    assert client.get(address).status_code == 200
    finish_offline()
    page = client.get(address).text
    assert "Faithfulness" in page
    assert "<m>" not in page
    assert session.get(Run, 1).settings.read(FieldExplaining).methods == ["occlusion", "random"]


def test_import_look_and_hand_over_as_drafts(session, client, organiser):
    small_study(session, owners=[organiser])
    content = f"Größe\n\n{score_table()}".encode("cp1252")
    upload = {"pages": "study-1", "file": (io.BytesIO(content), "scores.csv"), "encoding": "cp1252"}
    assert "Wrong" in client.post("/kie/import", data=upload, follow_redirects=True).text
    page = client.get("/kie/runs/1/pages/2?field=total&method=good").text
    assert '<rect class="predicted" x="10" y="40" width="50" height="20"/>' in page
    assert client.get("/kie/runs/1/pages/6").status_code == 404
    assert (
        "page-1,0,total,True,plausibility,good,value,hit@1,1.0"
        in client.get("/kie/runs/1/figures.csv").text
    )

    assert (
        "still to be shown"
        in client.post("/kie/runs/1/drafts", data={"pages": "study-1"}, follow_redirects=True).text
    )
    design = {"collection": "pages", "fields": FIELDS}
    create_study(session, kind="annotation", title="Review", design=design, owners=[organiser])
    session.commit()
    assert "Use as drafts" in client.get("/kie/runs/1").text
    client.post("/kie/runs/1/drafts", data={"pages": "study-2", "method": "good"})
    assert list(session.scalar(select(ImportedDraft.draft).filter_by(page_id=1))["total"].cues) == [
        5,
        4,
        3,
        2,
        1,
    ]


def test_only_a_studys_owners_can_use_its_gold(session, client, app, organiser):
    imported_run(session, study := small_study(session))
    assert "study-1" not in client.get("/kie/import").text
    assert client.post("/kie/train", data={"pages": "study-1"}).status_code == 400
    assert app.test_client().get("/kie/runs/1/pages/1").status_code == 302
    assert client.get("/kie/runs/1/pages/1?field=total").status_code == 404
    study.owners.append(organiser)
    session.commit()
    assert 'class="gold"' in client.get("/kie/runs/1/pages/1?field=total").text


def test_a_run_makes_its_own_review_study_under_a_free_title(session, client, organiser):
    run = imported_run(session, small_study(session, owners=[organiser]))
    for _twice in range(2):
        client.post("/kie/runs/1/drafts", data={"pages": "", "method": "good"})
    first, second = session.get(Study, 2), session.get(Study, 3)
    assert (first.title, second.title) == (f"Review of {run.name}", f"Review of {run.name} (2)")
    assert [field["name"] for field in first.design.root["fields"]] == ["total"]
    assert (first.design.root["drafts"], first.owners) == ("predictions", [organiser])


def test_a_failed_training_gives_its_form_back(session, client, organiser, finish_offline):
    small_study(session, owners=[organiser])
    form = {"pages": "study-1", "base": "example/base", "seeds": "7"}
    client.post("/kie/train", data=form)
    finish_offline()
    assert '<input type="hidden" name="seeds" value="7">' in client.get("/runs").text
    page = client.post("/kie/train", data=form | {"revise": 2}).text
    assert 'name="seeds" value="7"' in page
    assert "cannot be loaded" in page
    assert session.get(Job, 3) is None


def test_only_a_run_with_predictions_offers_to_be_rated(session, client, organiser):
    study = small_study(session, owners=[organiser])
    predicted = imported_run(session, study)
    scores = b"page,field,word,text,score\npage-1,total,5,9.50,1\n"
    bare = import_scores(session, read_score_table(scores, name="scores.csv"), study, name="Bare")
    session.commit()
    for run, can_rate in ((predicted, True), (bare, False)):
        page = client.get(f"/kie/runs/{run.id}").text
        assert ("Have it rated" in page, "cannot be rated" in page) == (can_rate, not can_rate)

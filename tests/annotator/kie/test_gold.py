"""A run measures against the gold as it was, and shows nothing of it to anyone but its owners."""

import io
import json

import pandas as pd
import pytest
from sqlalchemy import select

from annotator.annotation.guidelines import reopen
from annotator.api import Blindmark
from annotator.jobs.steps import claim_step
from annotator.kie.gold import outdated_pages
from annotator.kie.operations import start_training
from annotator.kie.stored import TaggerSource
from annotator.pages.tables import Page
from annotator.runs.operations import find_model, find_run
from annotator.runs.tables import Explanation
from annotator.studies.operations import create_study
from annotator.team.operations import add_organiser
from tests.factories.annotation import (
    RIGHT,
    annotation_study,
    annotators,
    answer_next,
    current_gold,
    ok,
)
from tests.factories.kie import imported_run, small_study
from tests.xai_core.kie.tiny import tagger_of


def test_every_table_of_a_stopped_run_says_so(
    home, session, organiser, blindmark, client, tmp_path, caplog
):
    small_study(session, owners=[organiser])
    tagger_of().save(tmp_path / "base")
    blindmark("model", "kie", tmp_path / "base", "--name", "m")
    quick = ["--study", "Gold", "--methods", "random", "--levels", "word"]
    blindmark("run", "kie", "m", *quick, "--background")
    claim_step(home, find_run(session, 1).job_id).perform()
    blindmark("run", "cancel", 1)
    file = tmp_path / "raw.csv"

    def tables(*, is_whole):
        for command in ["export", 1], ["figures", 1], ["show", 1, "-o"]:
            said = blindmark("run", *command, file).stderr
            assert ("covers 1 of its 4 pages" not in said) == is_whole
            yield pd.read_csv(file)
        for address in "/runs/1/scores.csv", "/runs/1/report?format=raw.csv":
            with client.get(address) as got:
                yield pd.read_csv(io.BytesIO(got.data))

    parts = list(tables(is_whole=False))
    with Blindmark(home.root) as api:
        assert repr(api.run(1)).endswith("of 1 pages, out of 4>")
        report = api.run(1).report()
    caplog.clear()
    assert report.tables
    assert "covers 1 of its 4 pages" in caplog.text
    for extension in "csv", "json", "tex", "html":
        with client.get(f"/runs/1/report?format={extension}") as got:
            assert "covers 1 of its 4 pages" in got.text
    blindmark("run", "resume", 1)
    for part, whole in zip(parts, tables(is_whole=True), strict=True):
        assert list(part) == [*whole, "unfinished_pages"]
        assert set(part["unfinished_pages"]) == {3}


def test_gold_that_changes_under_a_paused_run_is_not_mixed_in(home, session, blindmark, tmp_path):
    study = small_study(session)
    tagger_of(initializer_range=0.02).save(tmp_path / "base")
    blindmark("model", "kie", tmp_path / "base", "--name", "m")
    quick = ["--study", "Gold", "--methods", "occlusion", "--levels", "word"]
    before = json.loads(blindmark("run", "kie", "m", *quick, "--json").stdout)
    blindmark("run", "kie", "m", *quick, "--name", "paused", "--background")
    claim_step(home, find_run(session, "paused").job_id).perform()
    blindmark("run", "cancel", "paused")

    lines = [{"doc_id": f"page-{page}", "fields": {"total": "Total"}} for page in range(1, 5)]
    (tmp_path / "new.jsonl").write_text("\n".join(map(json.dumps, lines)))
    blindmark("annotation", "import", "Gold", tmp_path / "new.jsonl", "--as", "gold")
    assert {gold["total"].words for gold in current_gold(session, study).values()} == {(3,)}

    resumed = json.loads(blindmark("run", "resume", "paused", "--json").stdout)
    after = json.loads(blindmark("run", "kie", "m", *quick, "--json").stdout)
    assert resumed["plausibility"] == before["plausibility"] != after["plausibility"]
    assert before["notices"] == after["notices"] == []
    assert "changed or reopened: 4." in resumed["notices"][0]


def answered_study(session):
    """Six pages of gold, and the annotator who gave it, with their assignments."""
    study = annotation_study(session, pages=6, double_share=0)
    [(person, _link)] = annotators(session, study, 1)
    return study, person, [answer_next(session, person) for _page in range(6)]


def test_a_run_counts_the_pages_whose_gold_is_no_longer_its_own(session):
    study, person, assignments = answered_study(session)
    run = imported_run(session, study)
    tokens = {each.item.page.name: each.token for each in assignments}
    reopen(session, study, "total", ["page-1", "page-2", "page-6"])
    assert outdated_pages(session, run) == 2
    for total, count in ((ok(3), 2), (ok(5), 1)):
        answer_next(session, person, RIGHT | {"total": total}, token=tokens["page-1"])
        assert outdated_pages(session, run) == count


def test_a_training_counts_only_pages_that_still_have_gold(session, finish_jobs, tmp_path):
    study, _person, _assignments = answered_study(session)
    tagger_of(initializer_range=0.02).save(tmp_path / "base")
    choices = {"base": str(tmp_path / "base"), "epochs": 1, "held_out": 0.5}
    params = start_training(session, study, name="m", choices=choices).params.root
    names = [session.get(Page, params[side][0]).name for side in ("trained", "held_out")]
    reopen(session, study, "total", names)
    session.commit()
    finish_jobs()
    source = find_model(session, "m").source.read(TaggerSource)
    assert (len(source.trained_on), source.held_out_pages) == (2, 2)
    assert [row.gold for row in source.outcomes if row.field == "total"] == [1, 1]


@pytest.fixture
def others(session, organiser):
    """Another organiser's study, with a run on its gold and a training that waits."""
    study = small_study(session, owners=[add_organiser(session, "colleague")])
    study.title = "Secret title"
    job = start_training(session, study, name=None, choices={})
    return study, imported_run(session, study), job


def test_no_address_shows_a_stranger_the_run_or_its_study(app, client, session, others):
    _study, run, job = others
    values = {"run_id": run.id, "page_id": 1, "job_id": job.id, "action": "cancel"}
    values["explanation_id"], values["subject"] = session.scalar(select(Explanation.id)), "map"
    urls, refused = app.url_map.bind("localhost"), 0
    for rule in app.url_map.iter_rules():
        if not rule.arguments <= values.keys() or rule.endpoint == "accounts.sign_out":
            continue
        address = urls.build(rule.endpoint, {name: values[name] for name in rule.arguments})
        is_theirs = rule.arguments & {"run_id", "explanation_id"}
        for method in rule.methods & ({"GET", "POST"} if rule.arguments - {"page_id"} else {"GET"}):
            response = client.open(address, method=method, follow_redirects=True)
            assert b"Secret title" not in response.data, address
            assert b"Imported<" not in response.data, address
            assert response.status_code == 404 or not is_theirs, address
            refused += response.status_code == 404
    assert refused >= 10
    session.refresh(job)
    assert job.state == "running"
    assert "There is no run" in client.get("/studies/new/rating?run=Imported").text


def test_the_owners_of_a_study_that_rates_the_run_can_work_on_it(
    client, session, organiser, others
):
    design = {"runs": [others[1].name], "protocol": "rubric"}
    shared = create_study(session, kind="rating", title="T", design=design, owners=[organiser])
    session.commit()
    assert "Items for a rater" in client.get(f"/studies/{shared.id}/rating").text
    assert client.get(f"/kie/runs/{others[1].id}").status_code == 404

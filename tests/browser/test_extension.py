"""CONTRIBUTING.md's recipes are true: a study runs on kinds that the package knows nothing of."""

import csv
from pathlib import Path
from threading import Thread
from types import SimpleNamespace

import pytest
from flask import send_from_directory
from playwright.sync_api import expect
from werkzeug.serving import make_server

from annotator.core.json_columns import Variant
from annotator.pages.operations import pages_of
from annotator.reports.operations import export_report
from annotator.runs.kinds import RUN_KINDS, PageResult
from annotator.runs.operations import create_run, store_page
from annotator.runs.stored import ImportNotes
from annotator.runs.tables import Explanation
from annotator.stimuli.stimulus import STIMULI
from annotator.studies.opening import open_study
from annotator.studies.operations import close_study
from annotator.studies.study_files import create_from_file
from assessment.questions.question import QUESTIONS
from assessment.tasks.task import TASKS
from tests.extension.kinds import Remark
from tests.factories.pace import READY
from tests.factories.pages import small_collection
from tests.factories.rater import press, saved

OUTSIDE = Path(__file__).parents[1] / "extension"
STUDY = b"""
kind = "rating"
title = "Remarks"
runs = "said"
participants = 1
practice = 0
repeats = 0
checks = 0
decoys = 0
background = []

[protocol]
preset = "before and after"

[[protocol.questions]]
kind = "stars"
name = "style"
prompt = "And its style?"
most = 5
"""


@pytest.fixture
def server(app, monkeypatch):
    monkeypatch.setitem(QUESTIONS, "stars", "tests.extension.kinds:Stars")
    monkeypatch.setitem(TASKS, "before and after", "tests.extension.kinds:BeforeAndAfter")
    monkeypatch.setitem(RUN_KINDS, "remarks", "tests.extension.kinds:REMARKS")
    monkeypatch.setitem(STIMULI, "remarks", "tests.extension.kinds:Caption")
    app.jinja_loader.searchpath.append(OUTSIDE / "templates")

    def static(filename):
        is_outside = (OUTSIDE / "static" / filename).exists()
        return send_from_directory(
            OUTSIDE / "static" if is_outside else app.static_folder, filename
        )

    app.view_functions["static"] = static
    listening = make_server("127.0.0.1", 0, app, threaded=True)
    Thread(target=listening.serve_forever).start()
    yield SimpleNamespace(url=f"http://127.0.0.1:{listening.port}")
    listening.shutdown()


def remarks(session):
    collection = small_collection(session, count=4)
    run = create_run(
        session,
        name="said",
        kind="remarks",
        collection=collection,
        model=None,
        settings=ImportNotes(),
    )
    for page in pages_of(session, collection):
        rows = [
            Explanation(method=method, target="cat", scores={}, data=Variant.of(Remark(text=text)))
            for method, text in (("terse", "Ears"), ("wordy", "Ears and whiskers"))
        ]
        store_page(session, run.id, page.id, PageResult(rows))
    session.commit()


def test_a_study_runs_on_a_new_task_question_and_stimulus(session, organiser, join_page):
    remarks(session)
    study, [(_person, token)] = create_from_file(session, STUDY, "s.toml", owners=[organiser])
    open_study(session, study)
    page = join_page(token)
    page.locator(".consent button.primary").click()
    for number in range(1, 5):
        expect(page.locator("#number")).to_have_text(str(number))
        page.wait_for_selector(READY)
        before, after = page.locator("q").all_text_contents()
        assert (before, after[:4]) == ("", "Ears")
        press(page, "3" if "whiskers" in after else "1", "5")
    assert len(saved(page, session)) == 4

    close_study(session, study)
    raw, html = export_report(session, study, ["raw.csv", "html"])
    rows = csv.DictReader(raw.decode("utf-8-sig").splitlines())
    assert {(row["question"], row["method"], row["score"]) for row in rows} == {
        ("gain", "terse", "1"),
        ("gain", "wordy", "3"),
        ("style", "terse", "5"),
        ("style", "wordy", "5"),
    }
    assert "How much does B add?" in html.decode()

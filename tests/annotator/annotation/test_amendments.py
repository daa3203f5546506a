"""An open study takes new pages and newer drafts, and says so."""

import pytest
from sqlalchemy import select

from annotator.annotation import additions
from annotator.annotation.answers import FieldDraft
from annotator.annotation.drafts import shown_draft
from annotator.annotation.predictions import store_predictions
from annotator.annotation.records import study_records
from annotator.annotation.tables import Item
from annotator.audit.tables import Event
from annotator.core.errors import UserError
from annotator.jobs.turns import insert_in_turns
from tests.factories import kie
from tests.factories.annotation import RULED_FIELDS, annotation_study, annotators, answer_next, ok
from tests.factories.learning import invoices, learning_study


def items(session, study):
    return session.scalars(select(Item).filter_by(study_id=study.id).order_by(Item.position)).all()


def stated(session, study):
    return " ".join(study_records(session, study).facts.design)


def logged(session, action):
    return session.scalars(select(Event.detail).filter_by(action=action)).all()


def test_pages_imported_later_follow_the_others_with_the_same_design(session, blindmark):
    study = learning_study(session, pages=4, double_share=0.5)
    before = [item.page.name for item in items(session, study)]
    assert "every page" in blindmark("annotation", "add", study.id, fails=True).output
    invoices(session, range(4, 12))
    assert blindmark("annotation", "add", study.id).stdout == "Pages added: 8.\n"
    after = items(session, study)
    assert [item.page.name for item in after[:4]] == before
    assert sorted(int(item.page.name) for item in after[4:]) == list(range(4, 12))
    assert [item.position for item in after if item.wanted == 2] == [0, 2, 4, 6, 8, 10]
    assert [item.position for item in after if item.withheld] == [2, 6, 10]
    assert logged(session, "pages added") == ["8"]
    assert "when it opened, 4 in all." in stated(session, study)
    assert "when 0 had gold: 8." in stated(session, study)


def test_a_sample_is_enlarged_in_the_browser(session, organiser, client, blindmark):
    study = annotation_study(session, organiser, pages=6, sample=2)

    def add(count):
        return client.post(
            f"/annotation/{study.id}/add", data={"count": count}, follow_redirects=True
        )

    assert "from 1 to 4" in add("5").text
    assert "whole number" in add("many").text
    assert "when 0 had gold: 3." in add("3").text
    blindmark("study", "close", study.id)
    assert "This study is closed." in add("").text
    assert len(items(session, study)) == 5


def test_an_addition_that_failed_half_way_adds_only_the_rest(session, blindmark, monkeypatch):
    study = annotation_study(session, pages=9, sample=2)

    def half(work, table, rows, **shared):
        insert_in_turns(work, table, rows[:2], **shared)
        if rows:
            raise OSError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(additions, "insert_in_turns", half)
        blindmark("annotation", "add", study.id, "--count", 5, fails=True)
    blindmark("job", "resume", 2)
    assert [item.position for item in items(session, study)] == list(range(7))
    assert logged(session, "pages added") == ["5"]


def test_newer_drafts_reach_only_the_pages_not_yet_shown(session, monkeypatch):
    monkeypatch.setattr("annotator.annotation.predictions.ROWS", 1)
    study = annotation_study(session, pages=4, fields=RULED_FIELDS, double_share=0)
    [(person, _link)] = annotators(session, study, 1)
    answer_next(session, person)
    every = items(session, study)

    def offer(word, some, source):
        drafts = {item.page_id: {"total": FieldDraft(**ok(word))} for item in some}
        return store_predictions(session, study, drafts, source=source)

    shown_draft(session, study, every[1])
    assert (offer(3, every, "first"), offer(0, every[3:], "second")) == (2, 1)
    with pytest.raises(UserError, match="still to be shown"):
        offer(0, every[:2], "third")
    drafts = [shown_draft(session, study, item) for item in every]
    assert [draft["total"].words for draft in drafts] == [(5,), (5,), (3,), (0,)]
    assert drafts[3]["title"].words == (1, 2)
    assert logged(session, "newer drafts taken") == ["first: 2", "second: 1"]
    assert "newer drafts from “first”" in stated(session, study)


def test_an_open_study_takes_a_file_of_predictions(session, blindmark, tmp_path):
    study = annotation_study(session, pages=2, drafts="none")
    (file := tmp_path / "model.jsonl").write_text(
        '{"doc_id": "page-2", "fields": {"total": {"value": "9.50"}}}'
    )
    blindmark("annotation", "import", study.id, file, "--as", "drafts")
    drafts = {item.page.name: shown_draft(session, study, item) for item in items(session, study)}
    assert drafts == {"page-1": {}, "page-2": {"total": FieldDraft(**ok(5))}}
    assert "newer drafts from “model.jsonl”" in stated(session, study)
    session.commit()
    again = blindmark("annotation", "import", study.id, file, "--as", "drafts", fails=True)
    assert "still to be shown" in again.output


@pytest.mark.parametrize("whole", [False, True])
def test_a_runs_page_gives_an_open_study_its_drafts(session, organiser, client, whole):
    run = kie.imported_run(session, kie.small_study(session, owners=[organiser]))
    study = annotation_study(
        session, organiser, title="Open", fields=kie.FIELDS, whole_documents=whole
    )
    assert f'value="study-{study.id}"' in client.get(f"/kie/runs/{run.id}").text
    form = {"pages": f"study-{study.id}"}
    overview = client.post(f"/kie/runs/{run.id}/drafts", data=form, follow_redirects=True).text
    assert f"newer drafts from “{run.name}”" in overview
    [first] = [item for item in items(session, study) if item.page.name == "page-1"]
    assert shown_draft(session, study, first)["total"].words == (5,)


def test_someone_who_had_finished_is_given_the_new_pages(session, blindmark, join):
    study = annotation_study(session, pages=2, sample=1, double_share=0)
    [(person, link)] = annotators(session, study, 1)
    answer_next(session, person)
    browser = join(link)
    assert browser.post(browser.work).json["current"] is None
    blindmark("annotation", "add", study.id)
    browser = join(link)
    assert browser.post(browser.work).json["left"] == 1

"""The routes that the editor calls."""

import pytest
from sqlalchemy import select

from annotator.annotation.answers import FieldDraft
from annotator.annotation.predictions import store_predictions
from annotator.annotation.records import study_records
from annotator.annotation.tables import Item, Judgment
from annotator.core.errors import ConflictError
from annotator.pages.tables import Page
from annotator.studies.opening import open_study
from annotator.studies.operations import close_study
from tests.factories.annotation import (
    ABSENT,
    RIGHT,
    RULED_FIELDS,
    annotation_study,
    annotators,
    ok,
    submission,
)


@pytest.fixture
def desks(session, join):
    """For each of two annotators, their client and the address of their first page."""

    def sit(study):
        clients = [join(link) for _person, link in annotators(session, study)]
        return [(one, f"{one.work}/{one.post(one.work).json['current']}") for one in clients]

    return sit


def judgments(session):
    return session.scalars(select(Judgment).order_by(Judgment.id)).all()


def test_annotators_cannot_reach_each_others_work(session, desks):
    study = annotation_study(session, pages=1)
    (first, mine), (second, theirs) = desks(study)
    before = second.get(theirs).json
    first.post(mine, json=submission(flagged=True, note="secret"))
    assert second.get(theirs).json == before
    assert before["answer"] == {}
    assert "page-1" not in second.get(theirs).text
    for url, status in [(mine, 403), (mine.replace("/P1/", "/P2/"), 404)]:
        tried = second.get(url), second.get(f"{url}/image"), second.post(url, json=submission())
        assert [response.status_code for response in tried] == [status] * 3
    token = session.scalar(select(Item.token))
    assert second.get(f"/annotation/{study.id}/P2/adjudicate/{token}").status_code == 403


def test_an_adjudicator_learns_no_names(session, desks, join):
    study = annotation_study(session, pages=1)
    for (client, url), title in zip(desks(study), (ok(1), ok(2)), strict=True):
        client.post(url, json=submission(RIGHT | {"title": title}, flagged=True, note="from P1"))
    judge = join(annotators(session, study, 1, role="adjudicator")[0][1])
    url = judge.work
    sheet = judge.get(f"{url}/{judge.post(url).json['current']}")
    assert len(sheet.json["candidates"]) == 2
    assert not any(word in sheet.text for word in ("P1", "P2", "participant", "page-1"))


def test_a_retry_is_stored_once_and_a_change_is_a_new_revision(session, desks):
    (client, url), _ = desks(annotation_study(session))
    sent = submission(seconds=4.5)
    assert client.post(url, json=sent).json == client.post(url, json=sent).json
    client.post(url, json=submission(RIGHT | {"total": ABSENT}, revision=1))
    stored = [(j.revision, j.seconds, j.answer["total"].status) for j in judgments(session)]
    assert stored == [(1, 4.5, "ok"), (2, None, "absent")]


def test_a_stale_tab_cannot_overwrite(session, desks):
    (client, url), _ = desks(annotation_study(session))
    client.post(url, json=submission())
    assert client.post(url, json=submission(RIGHT | {"total": ABSENT})).status_code == 409
    assert client.get(url).json["answer"]["total"]["status"] == "ok"


def test_bad_submissions_get_a_reason_and_store_nothing(session, desks):
    (client, url), _ = desks(study := annotation_study(session))
    huge = {"status": "ok", "spans": [{"boxes": [{"box": [0, 0, 1e999, 5], "text": "x"}]}]}
    for sent, cause in [
        (submission({"title": ok(1)}), "Select the words of total"),
        (submission(RIGHT | {"tax": ABSENT}), "no field tax"),
        (submission(RIGHT | {"total": ok(6)}), "not among the page's 6"),
        (submission(RIGHT | {"total": huge}), "finite number"),
        (submission(RIGHT | {"total": {"status": "maybe"}}), "status"),
        (submission(seconds=-1), "seconds"),
        ([], "should be a table"),
    ]:
        response = client.post(url, json=sent)
        assert (response.status_code, cause in response.json["error"]) == (400, True), cause
    close_study(session, study)
    session.commit()
    assert client.post(url, json=submission()).status_code == 409
    assert judgments(session) == []


def test_acceptance_of_drafts_is_recorded_for_each_field(session, desks):
    (client, url), _ = desks(annotation_study(session, fields=RULED_FIELDS))
    drafted = client.get(url).json["answer"]
    assert [entry["spans"][0]["words"] for entry in drafted.values()] == [[1, 2], [5]]
    client.post(url, json=submission(drafted | {"title": ok(1)}))
    assert judgments(session)[0].accepted == {"title": False, "total": True}


def test_a_withheld_draft_reaches_the_report_but_not_the_browser(session, desks):
    study = annotation_study(session, fields=RULED_FIELDS, withheld_share=1)
    (client, url), _ = desks(study)
    sheet = client.get(url).json
    assert (sheet["answer"], sheet["hints"], sheet["state"]) == ({}, {}, "new")
    client.post(url, json=submission())
    [annotation] = study_records(session, study).annotations
    assert (annotation.drafts_withheld, annotation.drafts["total"].values) == (True, ("9.50",))
    assert judgments(session)[0].accepted == {}


def test_predictions_come_least_confident_first_with_their_cues(session, desks):
    study = annotation_study(session, opened=False, pages=4)
    pages = session.scalars(select(Page.id).order_by(Page.id)).all()
    drafts = {
        page: {
            "title": FieldDraft(**ok(1, confidence=0.95)),
            "total": FieldDraft(**ok(5, confidence=low, cues=[3])),
        }
        for page, low in zip(pages[1:], (0.9, 0.2, 0.5), strict=True)
    }
    assert store_predictions(session, study, drafts, source="run one") == 3
    open_study(session, study)
    order = session.scalars(select(Item.page_id).order_by(Item.position)).all()
    assert order == [pages[2], pages[3], pages[1], pages[0]]
    (client, url), _ = desks(study)
    assert client.get(url).json["hints"]["total"] == {"confidence": 0.2, "cues": [3]}
    close_study(session, study)
    with pytest.raises(ConflictError, match="closed"):
        store_predictions(session, study, drafts, source="run two")

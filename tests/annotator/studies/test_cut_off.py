"""Closing a study gives the completion to those whom it stops, if they have answered enough."""

from datetime import timedelta

import pytest

from annotator.studies.participants import revoke_link
from tests.annotator.studies.test_places import HIT, arrive, link_of, people
from tests.factories.annotation import annotation_study, submission
from tests.factories.forms import Form
from tests.factories.rating import NO_CONTROLS, ClientRater, opened_study, small_map_run

AFTER = {
    "name": "end",
    "when": "after",
    "questions": [{"name": "said", "kind": "text", "prompt": "Why?"}],
}


@pytest.fixture
def at_work(app, session, blindmark):
    """at_work(answers, **design) is a study of ten items, its link, and a recruit part-way in."""

    def begin(answers, recruit="PROLIFIC_PID=a", **design):
        design = NO_CONTROLS | {"items": 10, "completion_code": "C0DE"} | design
        study, _tokens = opened_study(session, small_map_run(session), people=0, **design)
        link = f"{link_of(blindmark, study, 2)}?{recruit}"
        rater = ClientRater(arrive(app, link))
        for answer in answers:
            rater.send(rater.submission(answer))
        return study, link, rater

    return begin


def reloaded(rater):
    return rater.client.get(rater.address, follow_redirects=True).text


@pytest.mark.parametrize(
    ("answers", "design", "has_earned"),
    [
        ([HIT] * 8, {}, True),
        ([HIT] * 7, {}, False),
        ([{}] + [HIT] * 8, {}, True),
        ([{}] * 2 + [HIT] * 7, {}, False),
        ([{}] * 3 + [HIT] * 7, {}, False),
        ([HIT] * 10, {"questionnaires": [AFTER], "completion_share": 1}, True),
        ([{"said": "So"}] + [HIT] * 7, {"questionnaires": [AFTER | {"when": "before"}]}, False),
        ([], {"completion_share": 0}, False),
    ],
)
def test_the_share_is_of_all_items(app, session, blindmark, at_work, answers, design, has_earned):
    study, link, rater = at_work(answers, **design)
    assert "C0DE" not in rater.client.get(f"/you/{study.id}/P1").text
    blindmark("study", "close", study.id)
    refusal = rater.post()
    assert (refusal.status_code, "enough" in refusal.json["error"]) == (409, has_earned)
    assert ("C0DE" in reloaded(rater)) == has_earned
    elsewhere = arrive(app, link)
    assert ("C0DE" in elsewhere.get(elsewhere.work).text) == has_earned
    assert "All of your answers" not in reloaded(rater)
    # Reports count who finished.
    assert people(session, study)[0].finished_at is None


@pytest.mark.parametrize(
    ("skips", "pages_each", "has_earned"), [(0, 5, True), (1, 5, False), (0, None, False)]
)
def test_an_annotators_share_is_of_pages_each(
    app, session, blindmark, skips, pages_each, has_earned
):
    design = {"pages_each": pages_each, "completion_code": "C0DE", "double_share": 0}
    study = annotation_study(session, pages=6, **design)
    worker = arrive(app, f"{link_of(blindmark, study, 1)}?PROLIFIC_PID=a")
    queue = worker.post(worker.work).json
    for page in range(4):
        given = submission(skipped=page < skips)
        queue = worker.post(f"{worker.work}/{queue['current']}", json=given).json
    blindmark("study", "close", study.id)
    refusal = worker.post(f"{worker.work}/{queue['current']}", json=submission())
    assert (refusal.status_code, "enough" in refusal.json["error"]) == (409, has_earned)
    assert ("C0DE" in worker.get(worker.work, follow_redirects=True).text) == has_earned


def test_a_page_that_was_sent_back_was_still_answered(app, session, blindmark):
    study = annotation_study(session, pages=6, pages_each=5, completion_code="C0DE", double_share=0)
    worker = arrive(app, f"{link_of(blindmark, study, 1)}?PROLIFIC_PID=a")
    for _page in range(4):
        worker.post(f"{worker.work}/{worker.post(worker.work).json['current']}", json=submission())
    blindmark("annotation", "reopen", study.id, "total", "--all")
    blindmark("study", "close", study.id)
    assert "C0DE" in worker.get(worker.work, follow_redirects=True).text


def let_pass(session, study, **time):
    [person] = people(session, study)
    person.active_at -= timedelta(**time)
    session.commit()


@pytest.mark.parametrize(
    ("hours_before", "hours_since_return", "has_earned"),
    [(0.5, None, True), (2, None, False), (0.5, 12, False), (2, 0.5, True)],
    ids=["cut off", "had left", "came back and left", "came back and was cut off"],
)
def test_a_second_closing_takes_nothing_away(
    session, blindmark, at_work, hours_before, hours_since_return, has_earned
):
    study, _link, rater = at_work([HIT] * 8)
    let_pass(session, study, hours=hours_before)
    blindmark("study", "close", study.id)
    let_pass(session, study, days=1)
    blindmark("study", "open", study.id)
    if hours_since_return:
        rater.send(rater.submission(HIT))
        let_pass(session, study, hours=hours_since_return)
    blindmark("study", "close", study.id)
    assert ("C0DE" in reloaded(rater)) == has_earned


def test_an_invited_rater_finds_the_code_by_their_link(app, session, blindmark, join):
    design = NO_CONTROLS | {"items": 5, "completion_code": "C0DE"}
    study, tokens = opened_study(session, small_map_run(session), people=2, **design)
    rater, idle = ClientRater(join(tokens[0])), join(tokens[1])
    for _item in range(4):
        rater.send(rater.submission(HIT))
    blindmark("study", "close", study.id)
    browser = app.test_client()
    assert "C0DE" in browser.get(Form(browser, f"/join/{tokens[0]}", "").send().location).text
    assert "C0DE" not in idle.get(idle.work, follow_redirects=True).text


@pytest.mark.parametrize(("minutes_before", "has_earned"), [(59, True), (61, False)])
def test_it_waits_for_days_but_not_for_one_who_had_left(
    session, blindmark, at_work, minutes_before, has_earned
):
    study, _link, rater = at_work([HIT] * 9)
    let_pass(session, study, minutes=minutes_before)
    blindmark("study", "close", study.id)
    let_pass(session, study, days=3)
    assert ("C0DE" in reloaded(rater)) == has_earned


def test_a_hit_can_be_submitted_unless_its_worker_is_revoked(app, session, blindmark, at_work):
    study, link, _rater = at_work([HIT] * 8, "workerId=A1")
    frame = f"{link}&assignmentId=1&turkSubmitTo=https://www.mturk.com"
    blindmark("study", "close", study.id)
    assert "C0DE" in app.test_client().get(frame).text
    revoke_link(session, people(session, study)[0])
    session.commit()
    assert "C0DE" not in app.test_client().get(frame).text

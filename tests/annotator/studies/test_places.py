"""The open link: who holds a place, and the platforms that send people to it."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import select

from annotator.audit.tables import Event
from annotator.rating.tables import Rater
from annotator.studies.participants import participants_of, revoke_link
from tests.factories.annotation import annotation_study, submission
from tests.factories.forms import Form, press, words
from tests.factories.rating import ABOUT, NO_CONTROLS, ClientRater, opened_study, small_map_run

HIT = {"score": "✓"}


@pytest.fixture
def crowd(session, organiser, blindmark):
    """crowd(places, **design) is a rating study, and the path of its open link."""

    def publish(places, **design):
        design = NO_CONTROLS | {"items": 2, "completion_code": "C0DE"} | design
        study, _tokens = opened_study(session, small_map_run(session), people=0, **design)
        return study, link_of(blindmark, study, places)

    return publish


def link_of(blindmark, study, *arguments):
    return (
        blindmark("study", "open-link", study.id, *arguments).stdout.strip().partition(":8000")[2]
    )


def arrive(app, link, browser=None):
    browser = browser or app.test_client()
    browser.work = Form(browser, link, "").send().location
    return browser


def people(session, study):
    session.expire_all()
    return participants_of(session, study)


def walk_away(session, study, minutes):
    for person in people(session, study):
        person.active_at -= timedelta(minutes=minutes)
    session.commit()


def is_full(app, link):
    page = app.test_client().get(f"{link}?PROLIFIC_PID=newcomer")
    assert ("This study is full." in page.text) != ("<form" in page.text)
    return "This study is full." in page.text


def test_an_open_link_admits_no_more_than_its_places(app, session, crowd):
    study, link = crowd(3)
    with ThreadPoolExecutor(8) as pool:
        statuses = pool.map(lambda _: app.test_client().post(link).status_code, range(8))
    assert sorted(statuses) == [302] * 3 + [409] * 5
    assert [person.pseudonym for person in people(session, study)] == ["P1", "P2", "P3"]


@pytest.mark.parametrize("query", ["", "?PROLIFIC_PID=5f1a"])
def test_a_double_click_on_start_is_one_person_who_is_signed_in(app, session, crowd, query):
    study, link = crowd(3)
    first, second = app.test_client(), app.test_client()
    start = Form(first, link + query, "Start")
    with ThreadPoolExecutor(2) as pool:
        replies = list(
            pool.map(lambda one: one.post(start.action, data=start.fields), (first, second))
        )
    assert replies[0].location == replies[1].location
    assert len(people(session, study)) == 1
    assert [one.get(f"/rate/{study.id}/P1").status_code for one in (first, second)] == [200, 200]


@pytest.mark.parametrize("how", ["declines", "withdraws", "is erased", "is revoked", "walks away"])
def test_a_place_returns_and_the_replacement_takes_the_same_part(
    app, session, crowd, blindmark, how
):
    study, link = crowd(1, raters=2, raters_per_item=1)
    leaver = arrive(app, f"{link}?PROLIFIC_PID=first")
    if how != "declines":
        ClientRater(leaver)
    walk_away(session, study, 59)
    assert is_full(app, link)
    if how == "declines":
        press(leaver, leaver.work, "I do not agree")
    elif how == "withdraws":
        press(leaver, f"/you/{study.id}/P1/withdraw", "Erase my data")
    elif how == "walks away":
        walk_away(session, study, 2)
    else:
        blindmark(
            "study", *(["erase", "--yes"] if how == "is erased" else ["revoke"]), study.id, "P1"
        )
    ClientRater(arrive(app, f"{link}?PROLIFIC_PID=second"))
    assert is_full(app, link)
    assert {seat % 2 for seat in session.scalars(select(Rater.seat))} == {0}


def test_whoever_comes_back_late_goes_on_only_if_a_place_is_free(app, session, crowd, blindmark):
    study, link = crowd(1)
    link_of(blindmark, study, 1, "--idle-minutes", 5)
    slow = ClientRater(arrive(app, f"{link}?PROLIFIC_PID=slow"))
    walk_away(session, study, 6)
    slow.send(slow.submission(HIT))
    assert is_full(app, link)
    walk_away(session, study, 6)
    quick = ClientRater(arrive(app, f"{link}?PROLIFIC_PID=quick"))
    refused = slow.post(slow.submission(HIT))
    assert (refused.status_code, "went to someone else" in refused.json["error"]) == (409, True)
    quick.finish(lambda _item: HIT)
    walk_away(session, study, 10_000)
    assert is_full(app, link)


def test_the_published_link_outlives_a_change_of_places(app, client, session, crowd, blindmark):
    study, link = crowd(1)
    ClientRater(arrive(app, f"{link}?PROLIFIC_PID=first"))
    tab = press(client, f"/studies/{study.id}/people", "Save the places", places="2")
    assert f"{link}?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}" in tab.text
    assert "I'll use URL parameters" in words(tab)
    assert (link_of(blindmark, study, 2), is_full(app, link)) == (link, False)
    assert (link_of(blindmark, study, 0), is_full(app, link)) == ("", True)
    walk_away(session, study, 100)
    ClientRater(arrive(app, f"{link}?PROLIFIC_PID=first")).finish(lambda _item: HIT)
    assert link_of(blindmark, study, 2, "--replace") != link
    assert app.test_client().get(link).status_code == 404
    log = session.execute(select(Event.actor, Event.action)).all()
    assert {
        ("P1", "came by the open link"),
        ("command line", "open link closed to newcomers"),
    } <= set(log)


def test_an_id_in_another_case_is_the_same_person(app, session, crowd):
    study, link = crowd(2)
    ClientRater(arrive(app, f"{link}?workerId=A1B2")).finish(lambda _item: HIT)
    assert ClientRater(arrive(app, f"{link}?workerId=a1b2")).reply["done"] == 2
    assert [person.external_id for person in people(session, study)] == ["A1B2"]
    assert not is_full(app, link)


def test_a_recruit_works_on_two_devices_until_revoked(app, session, crowd):
    study, link = crowd(1)
    laptop, phone = (ClientRater(arrive(app, f"{link}?PROLIFIC_PID=5f1a")) for _device in range(2))
    assert laptop.send(laptop.submission(HIT))["done"] == phone.send()["done"] == 1
    [person] = people(session, study)
    revoke_link(session, person)
    session.commit()
    assert "ended your part" in press(app.test_client(), f"{link}?PROLIFIC_PID=5f1a", "").text


@pytest.mark.parametrize(
    "query",
    [
        "PROLIFIC_PID={{%PROLIFIC_PID%}}",
        "PROLIFIC_PID=%7B%7B%25PROLIFIC_PID%25%7D%7D",
        "PROLIFIC_PID=",
        "survey_code=%SURVEY_CODE%",
        "workerId=${workerId}",
        "PROLIFIC_PID=one&PROLIFIC_PID=two",
    ],
)
def test_a_link_without_a_real_id_admits_nobody(app, session, crowd, query):
    study, link = crowd(5)
    for response in (
        app.test_client().get(f"{link}?{query}"),
        app.test_client().post(f"{link}?{query}"),
    ):
        assert (response.status_code, "should hold your participant id" in response.text) == (
            400,
            True,
        )
    assert people(session, study) == []


def test_a_shared_computer_asks_who_is_there(app, session, crowd):
    study, link = crowd(5)
    computer = app.test_client()
    computer.work = Form(computer, arrive(app, link, computer).work, "Start").send().location
    ClientRater(computer).finish(lambda _item: HIT)
    assert re.search("Continue as P1.*Start as someone new", words(computer.get(link)))
    personal = press(computer, link, "Start as someone new")
    consent = press(computer, personal.request.path, "Start")
    assert ("You take part as P2" in consent.text, "I agree" in consent.text) == (True, True)
    assert "C0DE" not in computer.get(f"/you/{study.id}/P2").text
    assert "Continue as P2" in computer.get(link).text


def test_a_stale_consent_page_erases_no_answers(app, session, crowd):
    study, link = crowd(1)
    browser = arrive(app, f"{link}?PROLIFIC_PID=first")
    decline = Form(browser, browser.work, "I do not agree")
    browser.post(browser.work, data=ABOUT)
    assert decline.send().location.endswith("/withdraw")
    assert len(people(session, study)) == 1


def test_an_annotator_consents_does_their_share_and_gets_the_code(app, session, blindmark):
    design = {"pages_each": 2, "completion_code": "C0DE", "consent": "We keep your marks."}
    study = annotation_study(session, pages=5, double_share=0, **design)
    link = f"{link_of(blindmark, study, 1)}?workerId=A1"
    assert re.search("We keep your marks. I agree", words(app.test_client().get(link)))
    worker = arrive(app, link)
    first = worker.post(worker.work).json
    second = worker.post(f"{worker.work}/{first['current']}", json=submission(skipped=True)).json
    end = worker.post(f"{worker.work}/{second['current']}", json=submission()).json
    assert (first["left"], end["current"], end["ending"]["owed"]) == (2, None, 1)
    assert "C0DE" not in str(end) + worker.get(f"/you/{study.id}/P1").text
    end = worker.post(f"{worker.work}/{first['current']}", json=submission(revision=1)).json
    assert end["ending"]["completion"]["code"] == "C0DE"
    blindmark("study", "close", study.id)
    assert "C0DE" in worker.get(worker.work, follow_redirects=True).text


def test_a_study_whose_pages_are_all_taken_is_full(app, session, blindmark):
    study = annotation_study(session, pages=1, double_share=0, completion_code="C0DE")
    link = link_of(blindmark, study, 9)
    first, late = (arrive(app, f"{link}?PROLIFIC_PID={who}") for who in ("first", "late"))
    assert not is_full(app, link)
    first.post(first.work)
    assert (is_full(app, link), late.post(late.work).json["ending"]["came_late"]) == (True, True)


def test_an_unnamed_newcomer_but_no_owner_can_look_up_their_link(app, client, crowd):
    study, link = crowd(2)
    browser = arrive(app, link)
    browser.post(browser.work)
    assert browser.work in browser.get(f"/you/{study.id}/P1").text
    assert browser.work not in client.get(f"/studies/{study.id}/people").text
    assert "/join/" in press(client, f"/studies/{study.id}/people", "New link").text

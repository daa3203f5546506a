"""A request acts for the person whose page sent it, and for nobody once their session has ended."""

import pytest
from sqlalchemy import select

from annotator.annotation.records import study_records
from annotator.annotation.tables import Judgment
from annotator.rating import records as rating_records
from annotator.studies.participants import invite, participants_of
from tests.conftest import PASSWORD
from tests.factories.annotation import annotation_study, annotators, submission
from tests.factories.forms import Form, press, words
from tests.factories.rating import NO_CONTROLS, ClientRater, opened_study, small_map_run


@pytest.fixture
def study(session, organiser):
    return annotation_study(session, organiser)


def answer(client, work):
    token = client.post(work).json["current"]
    assert client.post(f"{work}/{token}", json=submission()).status_code == 200


def take_part(client, study):
    return Form(client, "/", "Take part").send().location


def test_two_tabs_of_one_browser_stay_two_people(app, session, study):
    (_a, first), (b, second) = annotators(session, study)
    browser = app.test_client()
    tabs = [browser.post(f"/join/{token}").location for token in (first, second)]
    for tab in tabs:
        answer(browser, tab)
    withdraw = f"/you/{study.id}/P1/withdraw"
    assert withdraw in browser.get(tabs[0]).text
    assert "You take part as P1." in words(browser.get(withdraw))
    assert "You have withdrawn" in press(browser, withdraw, "Erase my data").text
    assert participants_of(session, study) == [b]
    assert [j.assignment.participant for j in session.scalars(select(Judgment))] == [b]
    assert [browser.get(tab).status_code for tab in tabs] == [410, 200]


def test_signing_out_of_a_browser_leaves_the_others_and_the_answers(app, session, study):
    (_a, first), (_b, second) = annotators(session, study)
    browser = app.test_client()
    tabs = [browser.post(f"/join/{token}").location for token in (first, second)]
    press(browser, f"/you/{study.id}/P2", "Sign out of this browser")
    assert [browser.get(tab).status_code for tab in tabs] == [200, 403]
    assert len(participants_of(session, study)) == 2


def test_a_lost_participant_is_led_to_their_own_page(session, study, join):
    browser = join(annotators(session, study, 1)[0][1])
    assert 'href="/you">Start page' in browser.get("/nowhere").text
    assert f'href="/you/{study.id}/P1"' in browser.get("/you").text


def test_taking_part_matches_nobody_by_name_and_works_on_two_devices(
    app, client, session, study, join
):
    [(_namesake, token)] = invite(session, study, ["organiser"])
    session.commit()
    namesake, laptop = join(token), app.test_client()
    laptop.post("/sign-in", data={"name": "organiser", "password": PASSWORD})
    seats = [take_part(device, study) for device in (client, laptop)]
    assert seats == [f"/annotation/{study.id}/P2/work"] * 2
    for browser, work in [(client, seats[0]), (laptop, seats[0]), (namesake, namesake.work)]:
        answer(browser, work)
    assert (
        "An organiser of the study took part, as P2." in study_records(session, study).facts.design
    )


def test_a_rating_report_says_that_an_organiser_rated(client, session, organiser):
    study, _tokens = opened_study(session, small_map_run(session), people=1, items=2, **NO_CONTROLS)
    client.work = take_part(client, study)
    said = "An organiser of the study took part, as P2."
    assert said not in rating_records.study_records(session, study).facts.design
    ClientRater(client).finish(lambda _item: {"score": "✓"})
    assert said in words(client.get(f"/studies/{study.id}/report"))


@pytest.mark.parametrize("ending", ["sign-out", "reset", "new password", "removal"])
def test_a_saved_cookie_dies_with_its_session(app, client, study, blindmark, ending):
    seat, thief = take_part(client, study), app.test_client()
    name = app.config["SESSION_COOKIE_NAME"]
    thief.set_cookie(name, client.get_cookie(name).value)
    assert [thief.get(path).status_code for path in ("/", seat)] == [200, 200]
    if ending == "sign-out":
        press(client, "/", "Sign out")
    elif ending == "reset":
        blindmark("organiser", "reset", "organiser")
    elif ending == "new password":
        press(client, "/password", "Change the password", present=PASSWORD, password="x" * 10)
        assert client.get(seat).status_code == 200
    else:
        blindmark("organiser", "add", "heir")
        blindmark("study", "share", study.id, "heir")
        blindmark("organiser", "remove", "organiser", "--yes")
    assert [thief.get(path).status_code for path in ("/", seat)] == [302, 403]

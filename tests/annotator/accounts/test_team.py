"""Organisers look after each other's invitations, their own password, and who owns a study."""

import re

from sqlalchemy import select

from annotator.accounts.operations import all_organisers, link_token
from annotator.audit.tables import Event
from annotator.demo.names import FIELDS_TITLE, VISITOR
from annotator.team.operations import add_organiser
from tests.conftest import PASSWORD
from tests.factories.annotation import annotation_study
from tests.factories.forms import press, words


def invitation(page):
    found = re.search(r'http://localhost(/password/[^"]+)', page.text)
    return found and found[1]


def test_a_lost_invitation_is_replaced_and_its_use_is_logged_by_name(app, client, session):
    lost = invitation(press(client, "/organisers", "Make a link", name="second"))
    new = invitation(press(client, "/organisers", "New link"))
    assert app.test_client().get(lost).status_code == 404
    press(app.test_client(), new, "Save and sign in", password=PASSWORD)
    assert session.scalars(select(Event.actor).filter_by(action="password set")).all() == ["second"]
    assert invitation(client.get("/organisers?invited=second")) is None


def test_no_invitation_opens_another_organisers_study(client, session):
    annotation_study(session, add_organiser(session, "second"))
    assert "is in use" in press(client, "/organisers", "New link").text
    assert invitation(client.get("/organisers?invited=second")) is None


def test_changing_a_password_needs_the_present_one(app, client):
    new = "another long password"
    assert press(client, "/password", "Change", present="wrong", password=new).status_code == 400
    assert "is changed" in press(client, "/password", "Change", present=PASSWORD, password=new).text
    tried = [
        app.test_client().post("/sign-in", data={"name": "organiser", "password": one})
        for one in (PASSWORD, new)
    ]
    assert [response.status_code for response in tried] == [400, 302]


def test_no_removal_leaves_a_study_or_a_home_without_anyone(client, session, organiser, blindmark):
    study = annotation_study(session, add_organiser(session, "second"))
    assert "Studies that only second owns: 1." in press(client, "/organisers", "Remove").text
    assert (
        "needs an owner"
        in blindmark("study", "share", study.id, "second", "--remove", fails=True).output
    )
    blindmark("study", "share", study.id, "organiser")
    press(client, "/organisers", "Remove")
    session.expire_all()
    assert all_organisers(session) == study.owners == [organiser]
    assert (
        "last organiser"
        in blindmark("organiser", "remove", "organiser", "--yes", fails=True).output
    )


def test_an_owner_who_is_removed_loses_the_study_and_their_seat(client, session, organiser):
    study = annotation_study(session, organiser, add_organiser(session, "second"))
    seat = press(client, "/", "Take part").request.path
    assert press(client, f"/studies/{study.id}/settings", "Remove").request.path == "/"
    assert [client.get(path).status_code for path in (f"/studies/{study.id}", seat)] == [404, 403]


def test_the_demo_says_where_to_begin_and_never_asks_for_a_password(app, session):
    visitor, browser = add_organiser(session, VISITOR), app.test_client()
    annotation_study(session, visitor, title=FIELDS_TITLE)
    browser.get(f"/enter/{link_token(session, visitor, 'enter')}")
    assert "Where to begin" in browser.get("/").text
    assert "시행문: 다섯 개 필드" in browser.get("/", headers={"Accept-Language": "ko"}).text
    after = press(browser, "/", "Sign out")
    assert ('type="password"' in after.text, "blindmark demo" in words(after)) == (False, True)

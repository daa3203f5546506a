import re
import unicodedata
from urllib.parse import urlsplit

import pytest
from sqlalchemy import select

from annotator.accounts.operations import all_organisers, setup_token
from annotator.audit.tables import Event
from tests.conftest import PASSWORD


def sign_in(client, name="organiser", password=PASSWORD, path="/sign-in"):
    return client.post(path, data={"name": name, "password": password})


def is_signed_in(client):
    return client.get("/").status_code == 200


def link_in(text):
    return urlsplit(re.search(r'http://[^\s"]+/password/[^\s"]+', text)[0]).path


def test_a_stranger_cannot_set_up_without_the_link(app, session):
    client = app.test_client()
    assert "Set up Blindmark" in client.get("/", follow_redirects=True).text
    assert sign_in(client, path="/setup/guess").status_code == 404
    assert all_organisers(session) == []


def test_the_setup_link_survives_a_scanner_and_works_once(app, home):
    link, client = f"/setup/{setup_token(home)}", app.test_client()
    assert app.test_client().get(link).status_code == 200
    sign_in(client, path=link)
    assert is_signed_in(client)
    assert sign_in(app.test_client(), "second", path=link).status_code == 404


def test_a_short_password_stores_nothing_and_keeps_the_name(app, home, session):
    response = sign_in(app.test_client(), "<b>first", "short", f"/setup/{setup_token(home)}")
    assert response.status_code == 400
    assert "at least 10 characters" in response.text
    assert 'value="&lt;b&gt;first"' in response.text
    assert all_organisers(session) == []


def test_hangul_signs_in_however_it_is_composed(app, home, session):
    name, password = "관리자", "비밀번호는 열 글자 이상"
    sign_in(app.test_client(), name, password, f"/setup/{setup_token(home)}")
    assert all_organisers(session)[0].password_hash.startswith("scrypt:")
    client = app.test_client()
    sign_in(client, *(unicodedata.normalize("NFD", text) for text in (f" {name} ", password)))
    assert is_signed_in(client)


def test_sign_ins_are_logged_without_what_was_typed(app, organiser, session):
    client = app.test_client()
    assert sign_in(client, name=PASSWORD).status_code == 400
    assert not is_signed_in(client)
    sign_in(client, "Organiser")
    events = session.execute(select(Event.actor, Event.action).order_by(Event.id)).all()
    assert events[-2:] == [("visitor", "sign-in refused"), ("organiser", "signed in")]


def test_guessing_is_stopped_even_if_the_next_guess_is_right(app, organiser):
    client = app.test_client()
    assert [sign_in(client, password="wrong").status_code for _ in range(10)] == [400] * 10
    assert sign_in(client).status_code == 429
    assert not is_signed_in(client)


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [
        ("/log", "/log"),
        ("//example.org", "/"),
        ("/\\example.org", "/"),
        ("http://example.org", "/"),
    ],
)
def test_signing_in_leads_only_to_our_own_pages(app, organiser, wanted, reached):
    assert sign_in(app.test_client(), path=f"/sign-in?next={wanted}").location == reached


def test_a_reset_ends_sessions_and_its_link_works_once(app, client, blindmark):
    link = link_in(blindmark("organiser", "reset", "organiser").output)
    assert not is_signed_in(client)
    assert sign_in(app.test_client()).status_code == 400
    sign_in(client, password="another long password", path=link)
    assert is_signed_in(client)
    assert client.get(link).status_code == 404


def test_a_password_link_is_no_other_kind_of_link(client, app):
    link = link_in(client.post("/organisers", data={"name": "second"}, follow_redirects=True).text)
    stranger = app.test_client()
    assert stranger.get(link.replace("/password/", "/enter/")).status_code == 404
    assert stranger.get(link).status_code == 200
    assert not is_signed_in(stranger)


def test_signing_out(client):
    client.post("/sign-out")
    assert not is_signed_in(client)

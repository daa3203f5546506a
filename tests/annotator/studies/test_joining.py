import html
import re

import pytest
from sqlalchemy import func, select

from annotator.annotation.tables import Judgment
from annotator.audit.tables import Event
from annotator.studies.participants import participants_of
from tests.factories.annotation import annotation_study, annotators, answer_next


@pytest.fixture
def study(session, organiser):
    return annotation_study(session, organiser)


def tokens(page, route="join"):
    return re.findall(rf'value="http://localhost/{route}/(\w+)"', page.text)


def can_work(client, study, number=1):
    return client.get(f"/annotation/{study.id}/P{number}/work").status_code == 200


def people(session, study):
    session.expire_all()
    return participants_of(session, study)


def test_links_are_shown_until_used_stored_hashed_and_work_on_two_devices(
    client, session, study, join
):
    url = f"/studies/{study.id}/people"
    page = client.post(
        url, data={"names": "<b>first</b>\r\n\r\n 둘째 ", "count": "1"}, follow_redirects=True
    )
    assert "<b>first" not in page.text
    assert [person.name for person in people(session, study)] == ["<b>first</b>", "둘째", None]
    assert len(set(tokens(page))) == 3
    assert not set(tokens(page)) & {person.link_hash for person in people(session, study)}
    assert tokens(client.get(url)) == tokens(page)
    assert all(can_work(join(tokens(page)[0]), study) for _device in range(2))
    assert tokens(client.get(url)) == tokens(page)[1:]


def test_a_repeated_name_invites_nobody_and_keeps_the_list(client, session, study):
    page = client.post(f"/studies/{study.id}/people", data={"names": "one\ntwo\none"})
    assert page.status_code == 400
    assert "“one” is listed more than once." in html.unescape(page.text)
    assert "one\ntwo\none</textarea>" in page.text
    assert people(session, study) == []


def test_a_name_is_invited_once_and_shown_before_its_owner_is_erased(client, study):
    address = f"/studies/{study.id}/people"
    client.post(address, data={"names": "one"})
    page = client.post(address, data={"names": "two\none"})
    assert "“one” is in this study already." in page.text
    assert 'data-confirm="Erase P1 (one) and' in page.text


def test_a_scanner_that_opens_a_link_gets_nothing_and_spoils_nothing(app, session, study, join):
    [(_, token)] = annotators(session, study, 1)
    scanner = app.test_client()
    assert scanner.get(f"/join/{token}").status_code == 200
    assert not can_work(scanner, study)
    assert people(session, study)[0].joined_at is None
    assert can_work(join(token), study)


def test_a_new_link_ends_the_old_one_and_its_sessions(app, client, session, study, join):
    [(person, old)] = annotators(session, study, 1)
    browser = join(old)
    [new] = tokens(
        client.post(f"/studies/{study.id}/people/{person.id}/renew", follow_redirects=True)
    )
    assert not can_work(browser, study)
    assert app.test_client().post(f"/join/{old}").status_code == 404
    assert can_work(join(new), study)


def test_withdrawing_erases_the_person_even_after_the_close(app, session, study, blindmark):
    (leaver, token), (stayer, _) = annotators(session, study)
    for person in (leaver, stayer):
        answer_next(session, person)
    blindmark("study", "close", study.title)
    browser = app.test_client()
    browser.post(browser.post(f"/join/{token}").location + "/withdraw")
    assert people(session, study) == [stayer]
    assert session.scalar(select(func.count()).select_from(Judgment)) == 1
    assert session.scalar(select(Event.detail).filter_by(action="participant erased")) == "P1"
    assert annotators(session, study, 1)[0][0].pseudonym == "P3"

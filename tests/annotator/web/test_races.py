"""A request that another overtakes ends in a message, never in a failure of the server."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event, func, select

from annotator.accounts.tables import Organiser
from annotator.jobs.foreground import complete
from annotator.studies.erasing import start_erasure
from annotator.studies.tables import Participant, Study
from tests.factories.annotation import annotation_study, annotators, submission
from tests.factories.forms import Form
from tests.factories.rating import NO_CONTROLS, ClientRater, opened_study, small_map_run

WRITES = ("INSERT", "UPDATE", "DELETE", "BEGIN")


@pytest.fixture
def overtake(home):
    """overtake(act) does `act` just before the next statement that writes or locks."""

    def arm(act):
        waiting = [act]

        def before(_connection, _cursor, statement, *_rest):
            if waiting and (statement.startswith(WRITES) or " FOR " in statement):
                waiting.pop()()

        event.listen(home.engine, "before_cursor_execute", before)

    return arm


def in_another_thread(send):
    def act():
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(send).result().status_code == 302

    return act


def assert_told(response):
    assert (response.status_code, "at the same moment" in response.text) == (409, True)


def test_two_who_make_the_same_organiser_or_title(client, session, organiser, overtake):
    annotation_study(session, organiser)
    study = {"collection": "pages", "title": "Same", "fields.0.name": "total"}
    for path, form, table in [
        ("/organisers", {"name": "x"}, Organiser),
        ("/annotation/new", study, Study),
    ]:

        def send(path=path, form=form):
            return client.post(path, data=form)

        overtake(in_another_thread(send))
        assert_told(send())
        assert session.scalar(select(func.count()).select_from(table)) == 2


@pytest.mark.parametrize("kind", ["rating", "annotation"])
def test_a_save_that_arrives_as_its_person_is_erased(session, join, overtake, kind):
    if kind == "rating":
        _study, [token] = opened_study(session, small_map_run(session), people=1, **NO_CONTROLS)
        rater = ClientRater(join(token))
        browser, address = rater.client, f"{rater.address}/answers"
        sent = {"submissions": [rater.submission({"score": "✓"})]}
    else:
        browser = join(annotators(session, annotation_study(session), 1)[0][1])
        address, sent = f"{browser.work}/{browser.post(browser.work).json['current']}", submission()

    def erase():
        complete(
            session,
            start_erasure(session, session.scalars(select(Participant)).one()),
            quietly=True,
        )
        session.commit()

    overtake(erase)
    response = browser.post(address, json=sent)
    assert (response.status_code in {404, 409}, bool(response.json["error"])) == (True, True)


def test_many_who_delete_the_same_study(client, session, organiser):
    study = annotation_study(session, organiser)
    forms = [Form(client, f"/studies/{study.id}/settings", "Delete study") for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        statuses = set(pool.map(lambda form: form.send(title="Fields").status_code, forms))
    assert 302 in statuses
    assert statuses <= {302, 404, 409}

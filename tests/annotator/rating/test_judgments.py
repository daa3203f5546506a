from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event, func, select

from annotator.rating.judgments import Batch, submit
from annotator.rating.seats import take_seat
from annotator.rating.tables import Assignment, Judgment, Rater
from annotator.studies.operations import close_study
from annotator.studies.participants import invite, participants_of, revoke_link
from annotator.studies.tables import Participant
from tests.factories.rating import NO_CONTROLS, ClientRater, opened_study, small_map_run

HIT, MISS = {"score": "✓✓"}, {"score": "×"}
ABOUT = {"group": "other", "experience": "none"}


@pytest.fixture
def opened(session):
    completion = {"completion_code": "C0DE", "completion_url": "https://example.org/done?cc=C0DE"}
    return opened_study(session, small_map_run(session), items=14, **NO_CONTROLS, **completion)


@pytest.fixture
def rater(opened, join):
    _study, tokens = opened
    return ClientRater(join(tokens[0]))


def stored(session):
    query = select(Judgment.position, Judgment.revision, Judgment.answers)
    return [tuple(row) for row in session.execute(query.order_by(*query.selected_columns[:2]))]


def test_a_retried_submission_is_stored_once(session, rater):
    first, second = rater.submission(HIT), rater.submission(MISS, 1)
    rater.send(first)
    assert rater.send(first, second, second)["stale"] == []
    assert rater.reply["done"] == 2
    assert stored(session) == [(0, 1, HIT), (1, 1, MISS)]


def test_a_second_thought_is_a_new_revision(session, rater):
    original = rater.submission(HIT)
    rater.send(original)
    rater.send(rater.submission(MISS, 0))
    assert rater.send(original)["stale"] == []
    assert stored(session) == [(0, 1, HIT), (0, 2, MISS)]
    assert (rater.items[0]["revision"], rater.items[0]["answers"]) == (2, MISS)


def test_a_stale_tab_cannot_overwrite_even_with_its_second_thought(session, rater):
    stale = [rater.submission(MISS), rater.submission(MISS, revision=2)]
    rater.send(rater.submission(HIT))
    assert set(rater.send(*stale)["stale"]) == {stale[0]["token"]}
    assert stored(session) == [(0, 1, HIT)]


def test_items_cannot_be_jumped_over(session, rater):
    assert rater.send(rater.submission(HIT, 3))["done"] == 0
    assert stored(session) == []


def test_simultaneous_submissions_leave_one_judgment(home, session, opened, rater):
    person = participants_of(session, opened[0])[0]

    def attempt(submission):
        with home.session() as own:
            reply = submit(own, own.get(Participant, person.id), Batch(submissions=[submission]))
            own.commit()
            return bool(reply["stale"])

    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(attempt, [rater.submission(HIT)] * 6)) == [False] * 6
        rivals = [rater.submission(MISS, 1) for _ in range(6)]
        assert sum(threads.map(attempt, rivals)) == 5
    assert stored(session) == [(0, 1, HIT), (1, 1, MISS)]


def test_a_faulty_submission_stores_nothing_of_its_batch(session, rater):
    faults = [
        {"answers": {"score": "4"}},
        {"answers": {"score": "✓", "other": "1"}},
        {"answers": ["✓"]},
        {"seconds": -1},
        {"seconds": "NaN"},
        {"key": "a\0b"},
        {"revision": 0},
    ]
    for fault in faults:
        response = rater.post(rater.submission(HIT), rater.submission(HIT, 1) | fault)
        assert response.status_code == 400, fault
        assert response.json["error"]
    assert stored(session) == []


def test_another_raters_token_opens_nothing(session, opened, join, rater):
    other = ClientRater(join(opened[1][1]))
    assert other.post(rater.submission(HIT)).status_code == 404
    assert other.client.get(f"{other.address}/{rater.items[0]['token']}/0/page").status_code == 404
    assert stored(session) == []


def test_nothing_is_given_before_consent_and_the_questions_about_the_rater(session, opened, join):
    client = join(opened[1][0])
    address = client.work
    assert "I agree to take part" in client.get(address).text
    assert client.post(f"{address}/answers", json={}).status_code == 409
    refused = client.post(address, data={"about.0": "other"})
    assert refused.status_code == 400
    assert 'value="other" required checked' in refused.text
    assert session.scalar(select(func.count()).select_from(Rater)) == 0


def test_the_completion_code_comes_only_when_everything_is_stored(rater):
    for _ in range(14):
        assert "C0DE" not in rater.client.get(rater.address).text + str(rater.reply)
        rater.send(rater.submission(HIT))
    assert rater.reply["ending"]["completion"] == {
        "code": "C0DE",
        "url": "https://example.org/done?cc=C0DE",
        "mturk": False,
    }


def test_another_device_goes_on_where_the_first_stopped(opened, join, rater):
    for _ in range(7):
        rater.send(rater.submission(HIT))
    tablet = ClientRater(join(opened[1][0]))
    assert tablet.reply["done"] == 7
    assert list(tablet.items) == list(range(2, 14))
    assert tablet.items[7]["token"] == rater.items[7]["token"]


def test_a_closed_study_takes_no_answer_but_lets_a_rater_withdraw(session, opened, rater):
    rater.send(rater.submission(HIT))
    close_study(session, opened[0])
    session.commit()
    assert rater.post(rater.submission(HIT)).status_code == 409
    withdraw = f"/you/{opened[0].id}/P1/withdraw"
    assert withdraw in rater.client.get(rater.address, follow_redirects=True).text
    rater.client.post(withdraw)
    assert stored(session) == []
    assert session.scalar(select(func.count()).select_from(Assignment)) == 0


def test_a_save_takes_five_statements(home, rater):
    statements = []
    event.listen(home.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
    rater.send(rater.submission(HIT))
    assert len(statements) == 5


def test_people_who_consent_together_get_seats_of_their_own(home, session, opened):
    people = [person.id for person, _token in invite(session, opened[0], [None] * 6)]
    session.commit()

    def consent(person):
        with home.session() as own:
            seat = take_seat(own, own.get(Participant, person), ABOUT).seat
            own.commit()
            return seat

    with ThreadPoolExecutor(8) as threads:
        seats = list(threads.map(consent, people + people))
    assert seats[:6] == seats[6:]
    assert sorted(seats[:6]) == list(range(6))


def test_a_newcomer_gets_the_items_of_someone_revoked(session):
    design = {"items": 12, "raters_per_item": 1, **NO_CONTROLS}
    study, _tokens = opened_study(session, small_map_run(session), people=4, **design)
    people = participants_of(session, study)

    def items_of(person):
        take_seat(session, person, ABOUT)
        return set(session.scalars(select(Assignment.item_id).filter_by(rater_id=person.id)))

    parts = [items_of(person) for person in people[:3]]
    assert len(set.union(*parts)) == sum(map(len, parts)) == 12
    revoke_link(session, people[1])
    assert items_of(people[3]) == parts[1]

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from sqlalchemy import select, update

from annotator.annotation.claims import claim, find_assignment
from annotator.annotation.tables import Assignment, Item, Judgment
from annotator.core.database import now
from annotator.studies.tables import Participant
from tests.factories.annotation import annotation_study, annotators, answer_next


def people(session, count=2, **design):
    study = annotation_study(session, **design)
    return [person for person, _link in annotators(session, study, count)]


def position(session, person):
    token = claim(session, person).current
    return token and find_assignment(session, person, token).item.position


def test_racing_annotators_fill_every_place_exactly_once(home, session):
    def work(person_id):
        with home.session() as own:
            person = own.get(Participant, person_id)
            while token := claim(own, person).current:
                own.commit()
                answer_next(own, person, token=token)

    ids = [person.id for person in people(session, 5, pages=20, double_share=0.25)]
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(work, ids))
    done = Counter(session.scalars(select(Assignment.item_id).join(Judgment)))
    assert done == dict(session.execute(select(Item.id, Item.wanted)).all())
    assert Counter(done.values()) == {1: 15, 2: 5}


def test_asking_again_gives_the_same_page(session):
    [person] = people(session, 1)
    first = claim(session, person)
    assert claim(session, person) == first
    assert (first.done, first.left) == (0, 3)


def test_a_page_loaded_ahead_goes_to_someone_with_nothing_to_do(session):
    first, second, third = people(session, 3, pages=2, double_share=0)
    assert [position(session, person) for person in (first, second, third)] == [0, 1, None]
    assert claim(session, first).upcoming is None


def test_an_abandoned_page_is_handed_on_and_late_work_is_kept(session):
    first, second = people(session, pages=1, double_share=0)
    token = claim(session, first).current
    assert position(session, second) is None
    session.execute(update(Assignment).values(expires_at=now() - timedelta(seconds=1)))
    assert position(session, second) == 0
    answer_next(session, second)
    late = answer_next(session, first, token=token)
    assert (late.state, late.item.state, late.item.taken) == ("answered", "gold", 2)


def test_a_skipped_page_goes_to_someone_else_and_not_back(session):
    first, second = people(session, pages=1, double_share=0)
    skipped = answer_next(session, first, {}, skipped=True, note="Upside down")
    assert skipped.item.state == "waiting"
    assert [position(session, first), position(session, second)] == [None, 0]

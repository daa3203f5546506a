"""Orders and sides tell a participant nothing, and the export says what each was shown."""

from collections import Counter
from itertools import pairwise

import pytest
from sqlalchemy import select, update

from annotator.rating.designs import design_of
from annotator.rating.records import study_records
from annotator.rating.seats import stored_trials
from annotator.rating.tables import Rater, Trial
from annotator.runs.tables import Explanation
from annotator.studies.operations import close_study
from assessment.design.ordering import order_for
from tests.annotator.rating.test_questions import raw_rows
from tests.annotator.rating.test_tasks import first_option
from tests.factories.classification import METHODS, classifier_run
from tests.factories.rating import ClientRater, opened_study

PLAIN = {"practice": 0, "checks": 0, "repeats": 0}


def orders(session, study, seats):
    trials = stored_trials(session, study)
    return [order_for(design_of(study), trials, seat, seed=study.seed) for seat in range(seats)]


def test_a_sides_metrics_are_those_of_the_method_on_that_side(session, join):
    run, scores = classifier_run(session, pages=6), dict(zip(METHODS, (1, 2, 3), strict=True))
    for method, score in scores.items():
        session.execute(update(Explanation).filter_by(method=method).values(scores={"m": score}))
    study, tokens = opened_study(session, run, people=2, protocol="pairwise", items=6, **PLAIN)
    for token in tokens:
        ClientRater(join(token)).finish(first_option)
    close_study(session, study)
    assert len(rows := raw_rows(session, study)) == 12
    for side in ("left", "right"):
        assert [float(row[f"{side}:m"]) for row in rows] == [scores[row[side]] for row in rows]


def test_a_controls_sides_do_not_follow_the_methods_names(session):
    run = classifier_run(session, methods=METHODS[:2])
    opened_study(session, run, protocol="pairwise", items=2, practice=10, checks=10)
    for role in ("practice", "check"):
        sides = session.scalars(select(Trial.factors).filter_by(role=role))
        assert {each["left"] for each in sides} == set(METHODS[:2])


@pytest.mark.parametrize("compare", ["method", "layer"])
def test_each_rater_has_each_pair_equally_often_either_way_round(session, compare):
    run = classifier_run(session, pages=30)
    if compare == "layer":
        session.execute(update(Explanation).values(layer=Explanation.method, method="gradcam"))
    study, _tokens = opened_study(session, run, protocol="pairwise", items=30, **PLAIN)
    sides = dict(session.execute(select(Trial.id, Trial.factors)).all())
    for order in orders(session, study, 2):
        seen = Counter((*sides[turn.id].values(), turn.arrangement) for turn in order)
        assert list(seen.values()) == [5] * 6


def test_a_practice_letter_means_the_same_in_every_arm(session):
    design = {"protocol": "distinction", "arms": "method", "items": 2, "practice": 4}
    opened_study(session, classifier_run(session), **design)
    versions = session.execute(select(Trial.group, Trial.labels).filter_by(role="practice")).all()
    assert list(Counter(versions).values()) == [3] * 4


@pytest.mark.parametrize("protocol", ["pairwise", "distinction", "simulation", "decision"])
def test_no_attention_check_follows_another(session, protocol):
    run = classifier_run(session, pages=40)
    study, _tokens = opened_study(session, run, protocol=protocol, items=12, checks=5)
    for order in orders(session, study, 40):
        roles = [turn.role for turn in order if not turn.follows]
        assert roles.count("check") == 5
        assert ("check", "check") not in pairwise(roles)


@pytest.mark.parametrize("protocol", ["simulation", "decision"])
def test_nothing_past_a_seal_is_sent_whatever_the_browser_says_it_has(session, join, protocol):
    _study, [token] = opened_study(session, classifier_run(session), people=1, protocol=protocol)
    rater = ClientRater(join(token))
    for have in range(12):
        reply = rater.client.post(f"{rater.address}/answers", json={"have": have}).json
        assert {item["position"] for item in reply["items"]} <= set(rater.items)


def test_someone_who_withdraws_still_counts_as_having_joined_their_arm(session, join, blindmark):
    design = {"protocol": "decision", "arms": "condition", "items": 2, **PLAIN}
    study, tokens = opened_study(session, classifier_run(session, pages=4), people=3, **design)
    ClientRater(leaving := join(tokens[0]))
    arm = session.scalars(select(Rater.arm)).one()
    session.commit()
    assert leaving.post(f"/you/{study.id}/P1/withdraw").status_code == 302
    for token in tokens[1:]:
        ClientRater(join(token)).finish(first_option)
    assert "joined" not in blindmark("report", study.id).stdout
    close_study(session, study)
    session.commit()
    counts = {count.arm: count[1:] for count in study_records(session, study).arms}
    assert (counts.pop(arm), *counts.values()) == ((2, 1, 0, 1), (1, 1, 0, 0))
    said = " ".join(blindmark("report", study.id).stdout.split())
    assert "2 joined, 1 finished, 0 excluded. Of those who joined it, withdrew or" in said


@pytest.mark.parametrize(("practice", "first"), [(1, "practised"), (0, "example")])
def test_a_simulation_says_when_its_practice_is_over(session, practice, first):
    design = {"protocol": {"preset": "simulation", "sessions": 2}, "items": 4, "practice": practice}
    study, _tokens = opened_study(session, classifier_run(session), **design)
    [order] = orders(session, study, 1)
    assert [turn.pause for turn in order if turn.pause] == [first, "test", "example", "test"]
    assert (order[practice].pause, order[practice].sealed) == (first, True)

"""The forecast and the pre-registration, held against the study that then really runs."""

import random
from collections import Counter

import pytest
from scipy.stats import binomtest
from sqlalchemy import update

from annotator.core.errors import USER_ERRORS
from annotator.rating.aims import aim_of
from annotator.rating.designs import design_of
from annotator.rating.outlook import outlook_of
from annotator.rating.records import study_records
from annotator.rating.registration import current_registration
from annotator.rating.sampling import draft_of
from annotator.rating.seats import take_seat
from annotator.runs.tables import Explanation
from annotator.studies.copies import copy_study
from annotator.studies.opening import open_study
from annotator.studies.operations import close_study, create_study, revise_study
from annotator.studies.participants import invite
from tests.factories.classification import METHODS, classifier_run
from tests.factories.forms import press, words
from tests.factories.rating import NO_CONTROLS, ClientRater, field_run, opened_study, small_map_run

NO_TERMS = {"rater": 0, "rater_factor": 0, "page": 0, "page_factor": 0, "item": 0}


def draft(session, runs, protocol, owners=(), seed=3, **design):
    design = {"runs": runs, "protocol": protocol, "background": [], **NO_CONTROLS, **design}
    title = f"{random.random()}"
    study = create_study(
        session, kind="rating", title=title, design=design, seed=seed, owners=list(owners)
    )
    session.commit()
    return study


def forecast_of(session, study):
    basis = draft_of(session, study).basis
    return aim_of(design_of(study), basis.primary, study.seed).forecast(basis.layout)


def outlook(session, study, effect=None):
    return outlook_of(design_of(study), draft_of(session, study).basis, study.seed, effect)


def test_only_verdicts_with_a_known_truth_count(session):
    field_run(session, pages=20)
    session.execute(update(Explanation).where(Explanation.page_id > 5).values(correct=None))
    plan = {"sd": NO_TERMS | {"residual": 0.5}}
    design = {"items": 40, "raters": 4, "without_explanation": True, "plan": plan}
    study = draft(session, ["fields"], "rubric", **design)
    # Ten predictions have a truth, and two raters meet each in either condition.
    se = forecast_of(session, study).precision(4).se
    assert se == pytest.approx(0.5 * (2 / 20) ** 0.5, rel=0.01)


def test_a_sample_without_any_truth_has_no_power(session):
    field_run(session, pages=20)
    session.execute(update(Explanation).where(Explanation.id > 1).values(correct=None))
    design = {"items": 2, "balance": [], "correct_share": 0, "without_explanation": True}
    study = draft(session, ["fields"], "rubric", seed=4, **design)
    assert "lacks one of the two" in outlook(session, study).reasons["power"]


def test_a_question_about_the_explanation_counts_only_where_there_is_one(session):
    for name in ("a", "b"):
        field_run(session, name, methods=("occlusion",))
    plan = {"factor": "model", "sd": NO_TERMS | {"residual": 1}}
    design = {"items": 12, "raters": 8, "balance": ["run"], "plan": plan}
    alone, halved = (
        forecast_of(session, draft(session, ["a", "b"], "rubric", **design, **more)).precision(8).se
        for more in ({}, {"without_explanation": True})
    )
    assert halved == pytest.approx(2**0.5 * alone, rel=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_the_odd_raters_are_in_the_arms_that_they_will_get(session, seed):
    classifier_run(session, pages=12)
    plan = {"factor": "method", "sd": NO_TERMS | {"residual": 1}}
    study = draft(session, ["classes"], "decision", seed=seed, items=10, raters=9, plan=plan)
    forecast = forecast_of(session, study)
    open_study(session, study)
    arms = Counter(take_seat(session, p, {}).arm for p, _ in invite(session, study, [None] * 9))
    variance = sum(1 / (10 * arms[method]) for method in METHODS[:2])
    assert forecast.precision(9).se == pytest.approx(variance**0.5, rel=0.01)
    # Of 27 raters, the two arms may get no more than six each.
    assert forecast.precision(27).se == pytest.approx((2 / 60) ** 0.5, rel=0.01)


def test_the_smallest_pairwise_effect_has_enough_power_whatever_the_planned_one(session):
    classifier_run(session, pages=30)
    study = draft(session, ["classes"], "pairwise", items=30, raters=4)
    smallest = outlook(session, study).detectable_effect
    assert outlook(session, study, smallest).power == pytest.approx(0.8, abs=0.002)
    assert outlook(session, study, 3).detectable_effect == smallest


def test_a_pilots_ties_lower_the_power_and_outlast_edits_and_a_copy(
    session, organiser, join, client
):
    run, rng = classifier_run(session, pages=40, methods=METHODS[:2]), random.Random(0)
    design = {"protocol": "pairwise", "items": 20, **NO_CONTROLS}
    pilot, tokens = opened_study(session, run, people=3, title="Pilot", **design)
    answers = ["left", "right", *["tie"] * 4]
    for token in tokens:
        ClientRater(join(token)).finish(lambda _item: {"preference": rng.choice(answers)})
    close_study(session, pilot)
    study = draft(session, ["classes"], "pairwise", [organiser], items=40, raters=10)
    address = f"/studies/{study.id}/rating/design"
    press(client, address, "Save the design", **{"plan.pilot": "Pilot"})
    for break_every in ("10", "20"):
        page = press(client, address, "Save the design", break_every=break_every)
    session.refresh(study)
    plan = design_of(study).plan
    tied = study_records(session, pilot).main["value"].counted()["tie"]
    limit = binomtest(tied, 60, alternative="less").proportion_ci(0.8).high
    assert (plan.piloted, plan.ties) == (True, pytest.approx(limit, abs=0.02))
    assert f"tie in {plan.ties:.0%} of trials" in words(page)
    copy = copy_study(session, study, "Copy")
    session.commit()
    texts = [current_registration(session, s).text.replace(s.title, "") for s in (study, copy)]
    assert texts[0] == texts[1]

    # Between equals, only the trials without a tie say anything, each with the variance 4.
    plan = {"ties": 0.75, "sd": {"rater_factor": 0, "page_factor": 0}}
    plain = draft(session, ["classes"], "pairwise", items=40, raters=10, plan=plan)
    assert forecast_of(session, plain).precision(10).se == pytest.approx((4 / 100) ** 0.5)


def number_up_to(most):
    question = {"name": "score", "prompt": "Good?", "kind": "number", "min": 0, "max": most}
    return {"title": "Own", "instructions": "", "questions": [question]}


def number_pilot(session, join):
    """Planned for two raters. Four come, and the last stops after one item."""
    run, rng = small_map_run(session, layers=("FL",)), random.Random(0)
    design = {"protocol": number_up_to(10), "items": 12, "raters": 2, **NO_CONTROLS}
    pilot, tokens = opened_study(session, run, people=4, title="Pilot", **design)
    *raters, last = (ClientRater(join(token)) for token in tokens)
    for rater in raters:
        rater.finish(lambda _item: {"score": str(rng.randrange(11))})
    last.send(last.submission({"score": "5"}))
    close_study(session, pilot)
    session.commit()
    return pilot


def test_a_pilots_number_must_have_the_same_range(session, organiser, join):
    number_pilot(session, join)
    design = {"items": 12, "plan": {"pilot": "Pilot"}}
    assert design_of(draft(session, ["maps"], number_up_to(10), **design)).plan.piloted
    with pytest.raises(USER_ERRORS, match="did not ask “score” on the same scale"):
        draft(session, ["maps"], number_up_to(100), **design)


def test_the_preregistration_says_that_further_and_unfinished_raters_count(
    session, organiser, join
):
    pilot = number_pilot(session, join)
    assert study_records(session, pilot).main.count("rater") == 4
    text = " ".join(current_registration(session, pilot).text.split())
    assert "planned raters (2)" in text
    assert "raters who stop early, and any beyond the planned number" in text


def test_a_pilot_is_not_credited_once_the_scale_has_changed(session, organiser, join):
    number_pilot(session, join)
    study = draft(session, ["maps"], number_up_to(10), items=12, plan={"pilot": "Pilot"})
    wider = design_of(study).model_dump(mode="json") | {"protocol": number_up_to(100)}
    with pytest.raises(USER_ERRORS, match="no longer the pilot's"):
        revise_study(session, study, title=study.title, design=wider)

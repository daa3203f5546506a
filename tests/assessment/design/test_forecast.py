import numpy as np
import pytest
from scipy.stats import nct, t

from assessment.design import forecast, layout
from assessment.design.plans import Design
from assessment.design.primary import primary_of
from assessment.errors import AssessmentError, FitError
from benchmarks.simulated_plans import SDS, PlannedStudy

PAIRED = {"pages": 40, "items": 40, "paired": True}
OFFERED = {"method": ["gradcam", "lrp", "rise"], "layer": ["Dec1", "FL"], "model": ["net"]}


def test_a_counterbalanced_design_has_the_textbooks_variance_and_the_noncentral_t():
    precision = PlannedStudy(**PAIRED, raters=20).forecast().precision(20)
    tastes, noise = SDS["rater:factor"] ** 2 / 20, SDS["residual"] ** 2 / 400
    pages = (SDS["page:factor"] ** 2 + SDS["item"] ** 2) / 40
    assert precision.se == pytest.approx((2 * (tastes + pages + noise)) ** 0.5, rel=0.01)
    df = (tastes + pages + noise) ** 2 / ((tastes + noise) ** 2 / 19 + (pages + noise) ** 2 / 39)
    expected = nct.sf(t.ppf(0.975, df), df, 0.1 / precision.se)
    assert precision.power(0.1) == pytest.approx(expected, abs=0.01)
    assert precision.power(precision.detectable()) == pytest.approx(0.8)


@pytest.mark.parametrize(
    "keys", [PAIRED | {"raters": 4}, {"pages": 45, "items": 45, "raters": 9, "raters_per_item": 3}]
)
def test_the_power_is_that_of_simulated_studies(keys):
    study = PlannedStudy(**keys)
    precision = study.forecast().precision(keys["raters"])
    assert study.simulated_power(precision.detectable(), 300) == pytest.approx(0.8, abs=0.05)


def test_the_raters_needed_are_the_fewest_that_are_enough():
    planned = PlannedStudy(**PAIRED, raters=4).forecast()
    needed = planned.raters_needed(0.12)
    powers = [
        PlannedStudy(**PAIRED, raters=n).forecast().power(n, 0.12) for n in (needed - 1, needed)
    ]
    assert powers[0] < 0.8 <= powers[1]
    curve = dict(planned.curve(0.12, needed))
    assert {2, 4, needed} < curve.keys()
    assert list(curve.values()) == sorted(curve.values())
    assert planned.raters_needed(0.03) is None


@pytest.mark.parametrize(
    "keys",
    [
        {"pages": 300, "targets": "xy", "items": 600, "paired": True, "raters": 50},
        {"pages": 900, "items": 900, "raters": 150, "raters_per_item": 3},
        {"pages": 12, "targets": "uvwxyz", "layers": "KLMNO", "items": 720, "raters": 30}
        | {"once_per_prediction": False},
    ],
)
def test_a_part_of_a_large_study_gives_the_power_of_the_whole(monkeypatch, keys):
    study = PlannedStudy(**keys)
    part = study.forecast().precision(keys["raters"])
    monkeypatch.setattr(layout, "_GROUPS", np.inf)
    monkeypatch.setattr(forecast.Forecast, "_seats", lambda _self, raters: raters)
    whole = study.forecast().precision(keys["raters"])
    assert part.se != whole.se
    assert part.power(whole.detectable()) == pytest.approx(0.8, abs=0.03)


def test_one_rater_has_no_power():
    planned = PlannedStudy(pages=20, raters=1).forecast()
    with pytest.raises(FitError, match="too few raters"):
        planned.precision(1)
    assert planned.power(1, 1.0) == 0


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"protocol": "heatmap"}, ("score", False, "method", "gradcam", "lrp")),
        ({}, ("verifiability", False, "method", "gradcam", "lrp")),
        (
            {"without_explanation": True},
            ("verdict", True, "condition", "explanation", "no explanation"),
        ),
        ({"plan": {"question": "Verdict"}}, ("verdict", True, "method", "gradcam", "lrp")),
        ({"plan": {"factor": "layer"}}, ("verifiability", False, "layer", "Dec1", "FL")),
        ({"plan": {"contrast": ["fl", "Dec1"]}}, ("verifiability", False, "layer", "FL", "Dec1")),
        (
            {"without_explanation": True, "plan": {"question": "consistency"}},
            ("consistency", False, "method", "gradcam", "lrp"),
        ),
    ],
)
def test_the_primary_contrast(keys, expected):
    assert primary_of(Design(**{"protocol": "rubric"} | keys), OFFERED, has_truth=True) == expected


def test_a_simulation_cannot_compare_layers_since_its_tests_show_no_map():
    with pytest.raises(AssessmentError, match="two different levels"):
        primary_of(Design(protocol="simulation", plan={"factor": "layer"}), OFFERED, has_truth=True)


def test_with_nothing_to_compare_there_is_no_primary_contrast():
    one = {"method": ["lrp"], "layer": [], "model": ["net"]}
    assert primary_of(Design(protocol="heatmap"), one, has_truth=True) is None
    alone = Design(protocol="rubric", without_explanation=True)
    assert primary_of(alone, one, has_truth=False) is None


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ({"question": "several"}, "Choose from: verdict, consistency, verifiability"),
        ({"contrast": ["lrp"]}, "two different levels"),
        ({"contrast": ["lrp", "LRP"]}, "two different levels"),
        ({"contrast": ["lrp", "FL"]}, "method: gradcam, lrp, rise; layer: Dec1, FL"),
        ({"factor": "model"}, "two different levels"),
        ({"factor": "condition", "question": "consistency"}, "no question of this design"),
    ],
)
def test_a_plan_that_the_design_cannot_follow_is_refused(plan, cause):
    design = Design(protocol="rubric", without_explanation=True, plan=plan)
    with pytest.raises(AssessmentError, match=cause):
        primary_of(design, OFFERED, has_truth=True)

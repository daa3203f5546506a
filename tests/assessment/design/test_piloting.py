import numpy as np
import pytest
from scipy.stats import binomtest, chi2

from assessment.design.piloting import mixed_sds, paired_sds, paired_ties
from assessment.errors import FitError
from assessment.statistics.inference.formula import Observations
from assessment.statistics.inference.preferences import Preferences
from benchmarks.simulated_tasks import Pairs


def preferences(seed, **design):
    study = Pairs({"a": 0.3, "b": 0, "c": 0}, **design).study(seed)
    return Preferences.of(study.questions[0], study.main)


@pytest.mark.parametrize("taste", [0, 0.8])
def test_tastes_are_the_upper_limit_of_the_analysis_of_variance(taste):
    """Four raters give each of two methods ten scores. Without tastes, REML estimates 0."""
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(4, 2, 10))
    noise -= noise.mean(axis=2, keepdims=True)
    tastes = taste * np.outer([1, -1, 1, -1], [1, -1])
    scores = noise + (tastes + np.arange(4)[:, None] * 3)[..., None]
    rater, level, _again = np.indices(scores.shape).reshape(3, -1)
    seen = Observations(scores=scores.ravel(), levels=["a", "b"], level=level, rater=rater)
    residual = (noise**2).sum() / (72 if taste else 75)
    interaction = max(10 * (tastes**2).sum() / 3, residual)
    limit = (interaction * 3 / chi2.ppf(0.2, 3) - residual) / 10
    found = mixed_sds(seen, is_accuracy=False)
    assert found["rater:factor"] == pytest.approx(limit**0.5, rel=1e-3)


def test_a_large_pairwise_pilot_finds_the_deviations_that_were_planted():
    found = paired_sds(preferences(0, raters=200, pages=200, rater_sd=0.3, page_sd=0.5))
    assert found == pytest.approx({"rater:factor": 0.3, "page:factor": 0.5}, abs=0.06)


def test_a_small_pairwise_pilot_seldom_understates_tastes_and_never_denies_them():
    pilots = [paired_sds(preferences(seed, raters=4, rater_sd=0.4)) for seed in range(40)]
    tastes = np.array([pilot["rater:factor"] for pilot in pilots])
    assert tastes.min() > 0.2
    assert (tastes >= 0.4).mean() >= 0.8


def test_ties_are_those_of_equal_rivals_at_their_upper_limit():
    study = Pairs({"a": 1.5, "b": 0}, raters=200, pages=100, rater_sd=0, page_sd=0, nu=2)
    records = study.study(0)
    given = Preferences.of(records.questions[0], records.main)
    assert (given.answers.code == 1).mean() < 0.45
    assert paired_ties(given) == pytest.approx(0.5, abs=0.015)
    given = preferences(0, raters=2, nu=0)
    exact = binomtest(0, len(given.left), alternative="less").proportion_ci(0.8)
    assert paired_ties(given) == pytest.approx(exact.high)


def test_one_rater_is_no_pilot():
    with pytest.raises(FitError, match="too few raters"):
        paired_sds(preferences(0, raters=1))

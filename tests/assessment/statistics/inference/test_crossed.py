import numpy as np
import pytest
from scipy import stats

from assessment.errors import FitError
from assessment.factors import WITHOUT_EXPLANATION
from assessment.statistics.inference.crossed import CrossedUnits, crossed_median, crossed_share
from assessment.statistics.inference.paired_power import paired_precision
from benchmarks.simulated_tasks import Arms, Pairs
from benchmarks.task_inference import arms_coverage, pairs_coverage, pairs_forecast, pairs_found


def test_independent_judgments_get_the_exact_binomial_interval():
    found = crossed_share(np.arange(40) < 9, CrossedUnits(np.arange(40), np.arange(40)))
    assert found.interval == pytest.approx(stats.binomtest(9, 40).proportion_ci())


def test_raters_who_differ_get_the_t_interval_of_their_means():
    values = np.random.default_rng(0).normal(size=(6, 50)) + 3 * np.arange(6)[:, None]
    units = CrossedUnits(np.repeat(np.arange(6), 50), np.arange(300))
    errors = (values.ravel() - values.mean()) / 300
    found = units.uncertainty(errors, np.full(300, errors.var()))
    expected = stats.ttest_1samp(values.mean(axis=1), 0).confidence_interval()
    assert found.around(values.mean()) == pytest.approx(expected)


def test_a_median_is_covered_although_raters_differ():
    rng, units = np.random.default_rng(0), CrossedUnits(*np.indices((6, 20)).reshape(2, -1))
    studies = (rng.normal(size=6)[units.rater] + rng.normal(size=120) for _study in range(200))
    ends = np.array([crossed_median(values, units).interval for values in studies])
    assert 0.92 <= np.mean((ends[:, 0] < 0) & (ends[:, 1] > 0)) < 1


def test_intervals_hold_the_truth_with_few_raters():
    coverage = pairs_coverage(Pairs({"a": 0.5, "b": -0.5}, raters=5), 200)
    coverage |= arms_coverage(Arms({"a": 1.2, WITHOUT_EXPLANATION: 0.4}, raters=5), 200)
    assert min(coverage.values()) >= 0.92


def test_no_effect_is_seldom_found_and_a_real_one_as_often_as_forecast():
    assert pairs_found(Pairs({"a": 0, "b": 0, "c": 0}), 200) <= 0.08
    design = Pairs({"a": 0.5, "b": -0.5, "c": 0}, raters=12)
    assert pairs_found(design, 300) == pytest.approx(pairs_forecast(design), abs=0.07)


def test_a_plan_with_one_rater_or_an_absent_method_has_no_power():
    planned = Pairs({"a": 0, "b": 0}, raters=1).study(0).main
    for second, cause in ("b", "too few raters"), ("z", "lacks one of the two"):
        with pytest.raises(FitError, match=cause):
            paired_precision(planned, "a", second, 0.5)

from dataclasses import replace

import krippendorff
import numpy as np
import pytest
from scipy import stats

from assessment.statistics.alignment import Alignment
from assessment.statistics.alpha import alpha
from assessment.statistics.answers import Answers
from assessment.statistics.estimates import mean
from assessment.statistics.kappa import fleiss_kappa, gwet_ac1, pairs, raw_agreement
from assessment.statistics.shares import quantile, share, share_difference
from benchmarks.simulated_ratings import SCALE, simulated_codes
from tests.factories.analysis import answers_of


def simulated(pages, per_page, seed):
    codes = simulated_codes(pages, per_page, 3, noise=0.6, seed=seed)
    item, rater = np.indices(codes.shape).reshape(2, -1)
    page = np.arange(len(codes)) // per_page
    return Answers(SCALE, None, list("abc"), page, item, item, rater, codes.ravel())


def against_first_rater(answers):
    first, second = answers.scores.reshape(-1, 3).T[:2]
    return Alignment(first, {"m": second}, answers.page, "items", {})


STATISTICS = {
    "alpha": alpha,
    "fleiss": fleiss_kappa,
    "ac1": gwet_ac1,
    "kappa": lambda answers: next(pairs(answers)).kappa("quadratic"),
    "raw": raw_agreement,
    "mean": lambda answers: mean(answers.item_means(), answers.page, "items", bounds=(0, 1)),
}


def mse(answers):
    return against_first_rater(answers).mse("m")


def coverage(statistic, pages, per_page, runs=200):
    truth = statistic(simulated(8000, per_page, 10**6)).value
    intervals = [statistic(simulated(pages, per_page, seed)).interval for seed in range(runs)]
    return np.mean(
        [interval is not None and interval[0] <= truth <= interval[1] for interval in intervals]
    )


@pytest.mark.parametrize("statistic", STATISTICS)
@pytest.mark.parametrize(("pages", "per_page"), [(4, 10), (10, 5), (30, 2)])
def test_intervals_cover_at_about_their_rate_with_few_pages(statistic, pages, per_page):
    assert 0.9 <= coverage(STATISTICS[statistic], pages, per_page) <= 0.99


@pytest.mark.parametrize(
    ("pages", "per_page", "times"), [(4, 10, 3.5), (10, 5, 2.5), (30, 2, 1.5), (40, 3, 1.1)]
)
def test_an_mse_is_covered_and_its_allowance_for_a_bad_page_shrinks(pages, per_page, times):
    """These studies have no bad page, so the estimates' own spread would be enough."""
    figures = [mse(simulated(pages, per_page, seed)) for seed in range(200)]
    enough = 2 * 1.96 * np.std([figure.value for figure in figures])
    assert np.median([np.ptp(figure.interval) for figure in figures]) < times * enough
    assert coverage(mse, pages, per_page) >= 0.9


def test_an_mse_without_a_scale_has_the_same_interval_in_any_unit():
    rng, page = np.random.default_rng(0), np.arange(200) // 20
    human, metric = rng.normal(size=(2, 200))
    small, large = (
        Alignment(human * unit, {"m": metric * unit}, page, "items", {}, is_scaled=False).mse("m")
        for unit in (10, 1000)
    )
    assert np.divide(large.interval, 100**2) == pytest.approx(small.interval)


def test_the_bootstrap_covers_at_about_its_rate():
    assert 0.9 <= coverage(alpha, 100, 1) <= 0.99


def test_a_rank_correlation_covers_at_about_its_rate():
    def spearman(answers):
        return against_first_rater(answers).correlation("m", "spearman")

    assert 0.9 <= coverage(spearman, 6, 8) <= 0.99


def test_the_bootstrap_matches_resampling_the_reference_library():
    codes = simulated_codes(150, 1, 3, noise=0.6, seed=1)
    draws = np.random.default_rng(1).integers(0, 150, (1000, 150))
    values = [krippendorff.alpha(codes[d].T, level_of_measurement="ordinal") for d in draws]
    interval = alpha(answers_of(codes.tolist())).interval
    assert interval == pytest.approx(np.quantile(values, [0.025, 0.975]), abs=0.015)
    assert alpha(answers_of(codes[::-1, ::-1].tolist())).interval == pytest.approx(interval)


def test_the_bootstrap_of_pages_that_all_differ_matches_scipys():
    values = np.random.default_rng(0).exponential(size=200)
    expected = stats.bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
    figure = mean(values, range(200), "pages", bootstrap=True)
    assert figure.interval == pytest.approx(tuple(expected), abs=0.015)


def test_copies_of_an_item_on_its_page_do_not_narrow_the_interval():
    once = mean([1, 4, 2, 8], range(4), "items")
    assert mean(
        np.repeat([1, 4, 2, 8], 9), np.repeat(range(4), 9), "items"
    ).interval == pytest.approx(once.interval)
    assert once.interval == pytest.approx(stats.ttest_1samp([1, 4, 2, 8], 0).confidence_interval())


@pytest.mark.parametrize("hits", [0, 7, 20])
def test_an_independent_share_has_the_exact_binomial_interval(hits):
    figure = share(np.arange(20) < hits, range(20), "pages")
    assert figure.interval == pytest.approx(stats.binomtest(hits, 20).proportion_ci())


@pytest.mark.parametrize(("pages", "per_page"), [(5, 16), (30, 4)])
def test_a_difference_of_shares_covers_with_shared_pages(pages, per_page):
    def gap(answers):
        hits = answers.code.reshape(-1, 3)[:, 0] > np.arange(len(answers.page)) % 2
        return share_difference(hits, np.arange(len(hits)) % 2 == 0, answers.page, "items")

    assert 0.9 <= coverage(gap, pages, per_page) <= 0.99


def test_a_small_group_of_nothing_but_hits_proves_no_difference():
    hits, first = [1] * 90 + [0] * 10 + [1] * 5, [True] * 100 + [False] * 5
    figure = share_difference(hits, first, range(105), "pages")
    high = np.hypot(stats.binomtest(90, 100).proportion_ci().high - 0.9, 1 - 0.025 ** (1 / 5))
    assert (figure.value, figure.interval[1]) == pytest.approx((-0.1, high - 0.1))


def test_a_median_has_about_the_order_statistic_interval():
    values = np.arange(100.0)
    figure = quantile(values, range(100), "items")
    assert figure.value == 49.5
    assert figure.interval == pytest.approx(
        stats.quantile_test(values).confidence_interval(), abs=1
    )


def test_pages_that_are_alike_by_luck_say_no_more_than_independent_items():
    values = np.array([0, 5, 10, 1, 5, 9.1, 2, 5, 7.9])
    figure = mean(values, np.arange(9) // 3, "items")
    assert figure.interval == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    page = [(1, 1), (2, 2), (3, 3), (1, 2), (3, 2), (2, 2), (1, 3), (3, 3), (1, 1), (2, 3)]
    rows, pages = [*page * 3, (2, 2)], [*np.arange(30) // 10, 0]
    for statistic in (alpha, fleiss_kappa, STATISTICS["kappa"]):
        shared, apart = statistic(answers_of(rows, pages=pages)), statistic(answers_of(rows))
        assert shared.interval == pytest.approx(apart.interval)


def test_a_correlation_of_few_values_has_at_least_fishers_interval():
    human, metric = np.array([0, 0, 0.5, 1, 1]), np.array([5.0, 4, 3, 1, 2])
    figure = Alignment(human, {"m": metric}, np.arange(5), "items", {}).correlation("m", "spearman")
    rho = stats.spearmanr(human, metric).statistic
    high = np.tanh(np.arctanh(rho) + stats.norm.ppf(0.975) * np.sqrt((1 + rho**2 / 2) / 2))
    assert figure.interval[1] == pytest.approx(high)


def test_figures_by_cell_cover_although_cells_share_their_pages():
    """A metric errs by page, so all 20 cells err together."""

    def by_cell(answers):
        shift = np.random.default_rng(answers.code.sum()).uniform(0, 0.9, answers.page.max() + 1)
        cell = np.arange(len(answers.page)) % 20
        same = replace(answers, code=cell[answers.item] % 2)
        human = same.item_means()
        items = Alignment(human, {"m": abs(human - shift[answers.page])}, answers.page, "items", {})
        return items.by_cell(same, cell).mse("m")

    assert 0.9 <= coverage(by_cell, 6, 20) <= 0.99


def test_one_page_gives_a_value_and_the_reason_for_no_interval():
    figure = alpha(answers_of([(1, 1), (2, 3), (3, 3)], pages=[1, 1, 1]))
    assert (figure.value is not None, figure.interval) == (True, None)
    assert "one page" in figure.reason

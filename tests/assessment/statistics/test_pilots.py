"""A few coarse answers, or answers that are nearly all the same, must not pass for certainty."""

import numpy as np
import pytest
from scipy.special import ndtri
from scipy.stats import binomtest

from assessment.statistics.alignment import Alignment, rater_mse
from assessment.statistics.alpha import alpha
from assessment.statistics.answers import Answers
from assessment.statistics.inference.contrasts import compare
from assessment.statistics.inference.formula import Observations
from assessment.statistics.inference.icc import icc
from assessment.statistics.kappa import fleiss_kappa, gwet_ac1, pairs, raw_agreement
from assessment.statistics.summed_scales import cronbach_alpha
from benchmarks.simulated_ratings import SCALE
from tests.factories.analysis import answers_of


def agreement(rng, raters, items, rare, shared):
    """Simulated raters say yes or no by a normal score, of whose variance they share a part."""
    seen = shared**0.5 * rng.normal(size=(items, 1))
    seen = seen + (1 - shared) ** 0.5 * rng.normal(size=(items, raters))
    answers = answers_of((seen > ndtri(rare)).astype(int).tolist())
    figures = [each(answers) for each in (alpha, fleiss_kappa, gwet_ac1, raw_agreement)]
    return [*figures, next(pairs(answers)).kappa(), icc(answers)[0]]


@pytest.mark.parametrize(
    ("raters", "items", "rare", "shared"),
    [(6, 6, 0.5, 0), (2, 48, 0.1, 0), (3, 48, 0.1, 0.9), (2, 150, 0.03, 0.5)],
)
def test_agreement_is_covered_with_few_items_or_a_rare_answer(raters, items, rare, shared):
    rng = np.random.default_rng(0)
    truths = agreement(rng, raters, 20_000, rare, shared)
    studies = [agreement(rng, raters, items, rare, shared) for _study in range(100)]
    for truth, *figures in zip(truths, *studies, strict=True):
        low, high = np.transpose([figure.interval for figure in figures if figure.interval])
        assert np.mean((low <= truth.value) & (truth.value <= high)) >= 0.9


def test_an_interval_reaches_the_value_with_three_more_unanimous_items_and_one_item_less():
    rows = [[1, 1]] * 40 + [[0, 1], [1, 0]] * 4
    for statistic in alpha, fleiss_kappa, lambda answers: next(pairs(answers)).kappa():
        more = statistic(answers_of(rows[:-1] + [[0, 0]] * 3))
        assert statistic(answers_of(rows)).interval[1] == pytest.approx(more.value)


@pytest.mark.parametrize("items", [3, 4, 5])
def test_a_coefficient_needs_five_items_for_an_interval(items):
    answers = answers_of([[0, 0], [0, 1], [1, 1], [1, 1], [0, 0]][:items])
    figures = [each(answers) for each in (alpha, fleiss_kappa, gwet_ac1)]
    for figure in *figures, next(pairs(answers)).kappa():
        assert figure.value > 0
        assert (figure.interval is None) == ("n of 5 or more" in figure.reason) == (items < 5)


def test_items_with_equal_means_give_the_icc_no_interval():
    for figure in icc(answers_of([[0, 1], [1, 0], [0, 1]])):
        assert (figure.interval, "same figure" in figure.reason) == (None, True)


def test_questions_that_everybody_answers_alike_give_cronbachs_alpha_no_interval():
    figure = cronbach_alpha(np.array([[5.0, 5], [5, 5], [4, 4]]))
    assert (figure.value, figure.interval) == (1, None)


@pytest.mark.parametrize(
    ("human", "metric"),
    [([1, 1, 1, 1, 1], [0.9, 0.85, 0.88, 0.91, 0.87]), ([0, 0, 1, 1, 1], [0, 0, 1, 1, 1])],
)
def test_an_exact_fit_is_a_finding_only_with_many_items(human, metric):
    for times, is_clear in (1, False), (100, True):
        scores, guesses = np.tile(np.array([human, metric], dtype=float), times)
        items = Alignment(scores, {"m": guesses}, np.arange(len(scores)), "items", {})
        low, high = items.mse_difference("m").interval
        assert (low * high > 0) == is_clear


@pytest.mark.parametrize("items", [3, 5, 8, 20])
def test_squared_errors_are_covered_although_large_ones_are_rare(items):
    """One score in ten is 0. A metric that misses just those is as good as an even rival."""
    rng, truths, covered = np.random.default_rng(0), [0.0925, 0.09, 0.0025, 0], []
    for _study in range(100):
        human = 1.0 * (rng.random(items) > 0.1)
        metrics = {"m": rng.choice([0.85, 0.95], items), "even": abs(human - 0.0925**0.5)}
        study = Alignment(human, metrics, np.arange(items), "items", {})
        figures = [study.mse("m"), study.constant_mse()]
        figures += [study.mse_difference("m"), study.mse_difference("m", "even")]
        low, high = np.transpose([figure.interval or (-1, 1) for figure in figures])
        covered.append((low <= truths) & (truths <= high))
        assert high[1] <= 0.25
    assert np.mean(covered, axis=0).min() >= 0.9


def with_bad_pages(rng, pages, per_page):
    """A metric is random on one page in seven, and on a tenth of the other pages' items."""
    item = np.arange(pages * per_page)
    page, code = item // per_page, item % 2 * 2
    is_random = (rng.random(pages) < 1 / 7)[page] | (rng.random(len(item)) < 0.1)
    errors = rng.random(len(item)) * is_random
    metrics = {"m": abs(code / 2 - errors), "even": abs(code / 2 - 0.2)}
    answers = Answers(SCALE, None, ["a"], page, item, item, 0 * item, code)
    return Alignment(code / 2, metrics, page, "items", {}), answers


@pytest.mark.parametrize(("pages", "per_page"), [(2, 60), (3, 40), (5, 24), (8, 50)])
def test_squared_errors_are_covered_with_many_items_on_few_pages(pages, per_page):
    rng, mse, covered = np.random.default_rng(0), (1 + 6 * 0.1) / 7 / 3, []
    truths = [mse, mse - 0.25, mse - 0.2**2]
    for _study in range(100):
        study, _answers = with_bad_pages(rng, pages, per_page)
        figures = study.mse("m"), study.mse_difference("m"), study.mse_difference("m", "even")
        low, high = np.transpose([figure.interval for figure in figures])
        covered.append((low <= truths) & (truths <= high))
    assert np.mean(covered, axis=0).min() >= 0.9


def test_the_squared_error_of_many_cells_on_few_pages_is_covered():
    rng, truth, covered = np.random.default_rng(0), ((1 + 6 * 0.1) / 7 / 2) ** 2, []
    for _study in range(60):
        study, answers = with_bad_pages(rng, 4, 120)
        low, high = study.by_cell(answers, answers.item % 120).mse("m").interval
        covered.append(low <= truth <= high)
    assert np.mean(covered) >= 0.9


def test_a_few_pages_allow_for_one_more_that_is_like_the_worst_item():
    """Gaffke's bound by its definition, on five pages whose worst item errs by 0.5."""
    errors = np.where(np.arange(120) % 24 <= np.arange(120) // 24, 0.5, 0)
    study = Alignment(np.zeros(120), {"m": errors}, np.arange(120) // 24, "items", {})
    weights = np.random.default_rng(0).dirichlet(np.ones(6), 20_000)
    high = np.quantile(weights @ [*(errors**2).reshape(5, 24).mean(axis=1), 0.25], 0.975)
    assert study.mse("m").interval[1] == pytest.approx(high, abs=0.015)


def test_the_judgments_of_an_item_count_as_one_against_the_rest():
    figure = rater_mse(answers_of([(0, 1)] * 3 + [(1, 1)] * 57))
    assert (figure.n, figure.interval) == (120, pytest.approx(binomtest(3, 60).proportion_ci()))


def test_the_ordinal_model_finds_nothing_in_two_misses_of_one_rater():
    rater, page = np.divmod(np.arange(16), 4)
    scores = np.array([0.0, 1, 0, *[1] * 13])
    seen = Observations(
        scores=scores, levels="ab", level=(rater + page) % 2, rater=rater, page=page
    )
    assert "separate completely" in compare(seen, "ordinal").reason

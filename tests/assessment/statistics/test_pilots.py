"""A few coarse answers, or answers that are nearly all the same, must not pass for certainty."""

import numpy as np
import pytest
from scipy.special import ndtri
from scipy.stats import binomtest

from assessment.statistics.alignment import Alignment, rater_mse
from assessment.statistics.alpha import alpha
from assessment.statistics.inference.contrasts import compare
from assessment.statistics.inference.formula import Observations
from assessment.statistics.inference.icc import icc
from assessment.statistics.kappa import fleiss_kappa, gwet_ac1, pairs, raw_agreement
from assessment.statistics.summed_scales import cronbach_alpha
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


def test_an_interval_reaches_the_value_with_three_more_unanimous_items():
    rows = [[1, 1]] * 40 + [[0, 1], [1, 0]] * 4
    for statistic in alpha, fleiss_kappa, lambda answers: next(pairs(answers)).kappa():
        more = statistic(answers_of(rows + [[0, 0]] * 3))
        assert statistic(answers_of(rows)).interval[1] == pytest.approx(more.value)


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

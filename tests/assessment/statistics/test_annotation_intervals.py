from collections import Counter
from itertools import combinations_with_replacement

import numpy as np
import pytest
from scipy import stats

from assessment.statistics.field_agreement import field_agreement
from assessment.statistics.gaffke import gaffke_interval, mean_fraction
from assessment.statistics.shares import share_difference
from tests.factories.analysis import span


def simulated(rng, pages, annotators, slips):
    """Annotators who now and then miss a field, add a word, or mark quite another span."""

    def answer(present, size, own):
        slip = rng.random() / slips
        if present == (rng.random() < slips / 2):
            return span(status="absent")
        return span(*range(size), own) if slip < 0.7 else span(*[own] if slip < 1 else range(size))

    truths = zip(rng.random(pages) > 0.3, rng.integers(1, 8, pages), strict=True)
    return field_agreement(
        {
            str(page): {str(own): answer(*truth, own) for own in range(50, 50 + annotators)}
            for page, truth in enumerate(truths)
        }
    )


@pytest.mark.parametrize(
    ("pages", "annotators", "slips"), [(8, 2, 0.2), (20, 2, 0.2), (60, 3, 0.04)]
)
def test_annotation_intervals_cover_even_where_bad_pages_are_rare(pages, annotators, slips):
    rng = np.random.default_rng(0)
    truth = simulated(rng, 8000, annotators, slips)
    studies = [simulated(rng, pages, annotators, slips) for _run in range(150)]
    for key in "kappa", "status_agreement", "exact_span", "span_jaccard":
        # Perfect agreement has no interval for κ.
        low, high = np.transpose([s[key].interval for s in studies if s[key].interval])
        assert np.mean((low <= truth[key].value) & (truth[key].value <= high)) >= 0.9, key


def presence_kappa(found):
    """From how many of three annotators found the field on each page."""
    pages = {
        str(page): {str(own): span(1) if own < count else span(status="absent") for own in range(3)}
        for page, count in enumerate(found)
    }
    return field_agreement(pages)["kappa"]


@pytest.mark.parametrize(("pages", "least"), [(5, 0.9), (8, 0.93), (12, 0.93)])
def test_presence_kappa_covers_even_for_a_field_that_is_seldom_absent(pages, least):
    """Exactly: every possible study is weighted by its chance."""
    studies = list(combinations_with_replacement(range(4), pages))
    tables = np.array([[Counter(study)[count] for count in range(4)] for study in studies])
    low, high = np.transpose([presence_kappa(s).interval or (np.nan, np.nan) for s in studies])
    for present in 0.5, 0.7, 0.9, 0.95:
        for slip in 0.02, 0.05, 0.1, 0.2, 0.35:
            chances = stats.binom.pmf(range(4), 3, [[1 - slip], [slip]]).T @ [present, 1 - present]
            found = chances @ np.arange(4) / 3
            truth = 1 - slip * (1 - slip) / (found * (1 - found))
            weights = stats.multinomial.pmf(tables, pages, chances)
            covered = weights[(low <= truth) & (truth <= high)].sum()
            assert covered / weights[~np.isnan(low)].sum() >= least


@pytest.mark.parametrize("hits", [0, 7, 20])
def test_a_mean_of_zeros_and_ones_has_the_exact_binomial_interval(hits):
    figure = mean_fraction(np.arange(20) < hits, "pages")
    assert figure.interval == pytest.approx(stats.binomtest(hits, 20).proportion_ci())


def test_a_mean_of_fractions_has_gaffkes_bounds():
    values = [1] * 25 + [0.8, 0.75, 0.5, 0.5, 0.2]
    weights = np.random.default_rng(0).dirichlet(np.ones(31), 20_000)
    bounds = np.quantile(weights @ [*values, 0], 0.025), np.quantile(weights @ [*values, 1], 0.975)
    assert mean_fraction(values, "pages").interval == pytest.approx(bounds, abs=0.005)


def test_gaffkes_bounds_weigh_pages_by_their_size():
    rng = np.random.default_rng(0)
    values, sizes = rng.beta(4, 1, 30), rng.uniform(5, 30, 30)
    weights = rng.dirichlet(np.ones(31), 20_000) * [*sizes, sizes.mean()]
    low, high = (weights @ [*values, end] / weights.sum(axis=1) for end in (0, 1))
    bounds = np.quantile(low, 0.025), np.quantile(high, 0.975)
    assert gaffke_interval(values, (0, 1), sizes) == pytest.approx(bounds, abs=0.01)


@pytest.mark.parametrize("pages", [5, 10, 20])
@pytest.mark.parametrize("ease", [0.3, 2.5])
def test_anchoring_is_covered_in_a_pilot(pages, ease):
    """Two annotators and six fields. A draft that is shown adds 0.5 to a normal score."""
    rng, page, covered = np.random.default_rng(0), np.repeat(np.arange(pages), 12), []
    truth = stats.norm.cdf((ease + 0.5) / 2**0.5) - stats.norm.cdf(ease / 2**0.5)
    for _study in range(200):
        shown = page % 3 > 0
        scores = ease + 0.5 * shown + rng.normal(size=pages)[page] + rng.normal(size=len(page))
        low, high = share_difference(scores > 0, shown, page, "judgments").interval
        covered.append(low <= truth <= high)
    assert np.mean(covered) >= 0.9

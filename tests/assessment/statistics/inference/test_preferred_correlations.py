import numpy as np
import pytest
from scipy import stats

from assessment.statistics.inference.crossed import CrossedUnits
from assessment.statistics.inference.preferred_correlations import rank_correlations

UNITS = CrossedUnits(*np.indices((6, 20)).reshape(2, -1))


def simulated(rng):
    """The metric favours one of two methods. People have tastes, but none on average."""
    side = 1 - 2 * ((UNITS.rater + UNITS.page) % 2)
    lead = side * rng.normal(2, 1.4, 20)[UNITS.page]
    liking = side * rng.normal(0, 1.4, 6)[UNITS.rater] + rng.logistic(size=len(side))
    return lead, np.digitize(-liking, [-0.4, 0.4])


def test_the_values_are_scipys_where_the_lead_is_known():
    lead, outcome = simulated(np.random.default_rng(0))
    lead = np.where(UNITS.page < 2, np.nan, lead.round())
    known = ~np.isnan(lead)
    expected = [f(lead[known], -outcome[known])[0] for f in (stats.spearmanr, stats.kendalltau)]
    found = rank_correlations(lead, outcome, UNITS)
    assert [figure.value for figure in found] == pytest.approx(expected)
    assert [figure.n for figure in found] == [108, 108]


def test_raters_tastes_are_not_taken_for_a_correlation():
    rng = np.random.default_rng(0)
    studies = (rank_correlations(*simulated(rng), UNITS) for _study in range(200))
    ends = np.array([[figure.interval for figure in figures] for figures in studies])
    held = ((ends[..., 0] < 0) & (ends[..., 1] > 0)).mean(axis=0)
    assert 0.92 <= held.min() <= held.max() < 1


@pytest.mark.parametrize(
    ("lead", "outcome", "reason"),
    [
        ([1, np.nan, np.nan, 2], [0, 0, 2, 2], "three values"),
        ([1, 1, 1, 1], [0, 0, 2, 2], "never varies"),
        ([1, 2, 3, 4], [1, 1, 1, 1], "never varies"),
        ([1, 1, -1, -1], [0, 0, 2, 2], "perfect"),
        ([1, 2, 3, 4], [0, 2, 1, 0], "too few raters"),
    ],
)
def test_too_little_gives_a_reason(lead, outcome, reason):
    units = CrossedUnits(np.zeros(4, np.intp), np.arange(4))
    for figure in rank_correlations(np.array(lead, float), np.array(outcome), units):
        assert (figure.interval, reason in figure.reason) == (None, True)

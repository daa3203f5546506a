import numpy as np
import pytest

from assessment.statistics.inference.icc import icc
from tests.factories.analysis import answers_of

SHROUT_FLEISS = [
    [9, 2, 5, 8],
    [6, 1, 3, 2],
    [8, 4, 6, 8],
    [7, 1, 2, 6],
    [10, 5, 6, 9],
    [6, 2, 4, 7],
]


def test_the_published_example_with_the_intervals_of_psych():
    one, mean = icc(answers_of(SHROUT_FLEISS))
    assert (one.value, *one.interval) == pytest.approx((0.2897638, 0.0187865, 0.7610844), abs=1e-6)
    assert (mean.value, *mean.interval) == pytest.approx((0.6200505, 0.0711368, 0.927232), abs=1e-6)


@pytest.mark.parametrize(("each", "per_page"), [(8, 1), (3, 1), (3, 8)])
def test_the_interval_covers_with_gaps_and_with_shared_pages(each, per_page):
    rng, hits, pages = np.random.default_rng(0), [], np.arange(80) // per_page
    for _study in range(150):
        quality = rng.normal(0, 0.5**0.5, 80)[pages] + rng.normal(0, 0.5**0.5, 80)
        scores = quality[:, None] + rng.normal(0, 0.5, 8) + rng.normal(0, 0.75**0.5, (80, 8))
        given = rng.permuted(np.tile(np.arange(8) < each, (80, 1)), axis=1)
        matrix = np.where(given, scores.round(2) + 0.0, None).tolist()
        low, high = icc(answers_of(matrix, pages=pages.tolist()))[0].interval
        hits.append(low <= 0.5 <= high)
    assert 0.9 <= np.mean(hits) <= 0.99


@pytest.mark.parametrize(
    ("matrix", "value", "reason"),
    [
        ([[1, 1], [1, 1]], None, "only one answer"),
        ([[1, None], [None, 2]], None, "two raters"),
        ([[1, 2, None, None], [None, None, 2, 3]], None, "share too few"),
        ([[1, 1], [2, 2], [3, 3]], 1, "perfect agreement"),
    ],
)
def test_degenerate_tables_say_why(matrix, value, reason):
    for figure in icc(answers_of(matrix)):
        assert (figure.value, figure.interval) == (value, None)
        assert reason in figure.reason


def test_raters_who_oppose_each_other_stay_on_the_scale():
    for figure in icc(answers_of([[1, 3], [3, 1], [2, 2], [1, 2]])):
        assert -1 <= figure.interval[0] <= figure.value < 0

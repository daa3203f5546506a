"""α, κ and AC1 against published values and independent implementations."""

import json
import tracemalloc
from collections import Counter
from statistics import median_low

import krippendorff
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from assessment import analyse_ratings
from assessment.records import Scale
from assessment.statistics import kappa
from assessment.statistics.alpha import alpha
from assessment.statistics.answers import consensus
from assessment.statistics.kappa import fleiss_kappa, gwet_ac1, pairs, raw_agreement
from tests.factories.analysis import answers_of

LEVELS = ["nominal", "ordinal", "interval", "ratio"]
matrices = st.lists(
    st.lists(st.sampled_from([None, 1, 2, 3, 5]), min_size=3, max_size=3), min_size=2, max_size=12
)


def everything(answers):
    figures = [alpha(answers, level) for level in LEVELS]
    return [*figures, fleiss_kappa(answers), gwet_ac1(answers), raw_agreement(answers)]


def numbers(figures):
    return [part for f in figures for part in (f.value, f.n, *(f.interval or (None, None)))]


def test_published_values(shared):
    def of(path, **options):
        return analyse_ratings(path, **options).figures

    three = ["rater1", "rater2", "rater3"]
    compute = {
        **{f"alpha_{v}": lambda path, v=v: of(path, level=v)["alpha"] for v in LEVELS},
        "gwet_ac1": lambda path: of(path)["gwet_ac1"],
        "fleiss_kappa": lambda path: of(path)["fleiss_kappa"],
        "scott_pi": lambda path: of(path)["fleiss_kappa"],
        "fleiss_kappa_first_3_raters": lambda path: of(path, raters=three)["fleiss_kappa"],
        "percent_agreement": lambda path: of(path)["raw_agreement"],
        "cohen_kappa": lambda path: of(path)["pairs"][0]["kappa"],
        "cohen_kappa_linear": lambda path: of(path)["pairs"][0]["kappa_linear"],
        "cohen_kappa_quadratic": lambda path: of(path)["pairs"][0]["kappa_quadratic"],
    }
    checked = 0
    for name, table in json.loads((shared / "ratings/expected.json").read_text()).items():
        for entry in table["values"]:
            if function := compute.get(entry["statistic"].removesuffix("_rater1_rater2")):
                value = function(shared / "ratings" / name)
                assert round(value, entry["decimals"]) == entry["published"], entry
                assert value == pytest.approx(entry["recomputed"], abs=1e-6)
                checked += 1
    assert checked == 15


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("distinct", [5, 60])
def test_alpha_equals_the_reference_library(level, distinct):
    rng = np.random.default_rng(distinct)
    data = (rng.integers(0, distinct, (40, 1)) + rng.integers(0, 3, (40, 4))).astype(float)
    data[rng.random(data.shape) < 0.3] = np.nan
    figure = alpha(answers_of(np.where(np.isnan(data), None, data).tolist()), level)
    assert figure.value == pytest.approx(krippendorff.alpha(data.T, level_of_measurement=level))
    assert figure.interval[0] < figure.value < figure.interval[1]


def test_continuous_values_take_little_memory():
    rng = np.random.default_rng(0)
    data = 10 + rng.normal(size=(800, 1)) + rng.normal(size=(800, 3))
    answers = answers_of(data.tolist(), level="interval")
    tracemalloc.start()
    figures = everything(answers)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    assert figures[2].value == pytest.approx(1 - data.var(1, ddof=1).mean() / data.var(ddof=1))
    assert "not categories" in figures[4].reason


@pytest.mark.parametrize("weights", [None, "linear", "quadratic"])
def test_kappa_equals_scikit_learn_on_the_declared_scale(weights):
    a, b = [1, 1, 2, 5, 5, 2, 1, 5], [1, 2, 2, 5, 2, 1, 1, 5]
    [pair] = pairs(answers_of([*zip(a, b, strict=True), (None, 1)], [1, 2, 3, 4, 5]))
    expected = cohen_kappa_score(a, b, labels=[1, 2, 3, 4, 5], weights=weights)
    assert (pair.kappa(weights).value, pair.kappa(weights).n) == (pytest.approx(expected), 8)
    assert pair.confusion()[4] == [0, 1, 0, 0, 2]


def test_ac1_stays_high_where_skew_sinks_kappa():
    answers = answers_of([(1, 1)] * 118 + [(1, 0)] * 5 + [(0, 1)] * 2)
    assert next(pairs(answers)).kappa().value == pytest.approx(-0.0234, abs=1e-4)
    chance = 2 * (243 / 250) * (7 / 250)
    assert gwet_ac1(answers).value == pytest.approx((118 / 125 - chance) / (1 - chance))


def test_one_category_is_undefined_with_raw_agreement_beside_it():
    answers = answers_of([(2, 2)] * 5, [1, 2, 3])
    for figure in alpha(answers), fleiss_kappa(answers), next(pairs(answers)).kappa():
        assert figure.value is None
        assert "only one answer" in figure.reason
    assert raw_agreement(answers).value == 1


def test_raters_with_no_item_in_common_do_not_agree():
    answers = answers_of([(1, None), (2, None), (None, 1), (None, 2)])
    for figure in [*everything(answers), next(pairs(answers)).kappa()]:
        assert (figure.value, figure.n, bool(figure.reason)) == (None, 0, True)


def test_perfect_agreement_gets_an_exact_bound_and_no_interval():
    answers = answers_of([(1, 1), (2, 2)] * 100)
    assert (alpha(answers).value, alpha(answers).interval) == (1, None)
    assert raw_agreement(answers).interval == pytest.approx((0.025 ** (1 / 200), 1))


def test_a_crowd_gets_the_pairs_that_share_most(monkeypatch):
    monkeypatch.setattr(kappa, "MAX_PAIRS", 1)
    [pair] = pairs(answers_of([(1, 1, 1), (None, 2, 1), (None, 2, 2)]))
    assert (pair.raters, pair.second.tolist()) == (("R1", "R2"), [0, 0, 1])


@given(matrices, st.randoms(use_true_random=False))
def test_order_of_items_and_raters_changes_nothing(matrix, random):
    columns = random.sample(range(3), 3)
    shuffled = [[row[j] for j in columns] for row in random.sample(matrix, len(matrix))]
    before, after = (everything(answers_of(m, [1, 2, 3, 5])) for m in (matrix, shuffled))
    assert numbers(after) == pytest.approx(numbers(before), abs=1e-7)


@given(matrices, st.permutations([1, 2, 3, 5]))
def test_relabelling_changes_nothing_that_ignores_it(matrix, permutation):
    def relabelled(labels):
        rename = dict(zip([1, 2, 3, 5], labels, strict=True))
        return everything(
            answers_of([list(map(rename.get, row)) for row in matrix], sorted(labels))
        )

    original, permuted = relabelled([1, 2, 3, 5]), relabelled(permutation)
    unchanged = [permuted[0], relabelled([0, 10, 11, 99])[1], relabelled([9, 7, 5, 1])[2]]
    unchanged += [relabelled([3, 6, 9, 15])[3], *permuted[4:]]
    assert numbers(unchanged) == pytest.approx(numbers(original), abs=1e-7)


@given(st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=6), min_size=1, max_size=6))
def test_consensus_is_the_mode_or_on_a_tie_the_lower_median(groups):
    group = np.array([i for i, codes in enumerate(groups) for _code in codes])
    _groups, winners, tied = consensus(group, np.concatenate(groups), Scale(key="", title=""))
    for codes, winner, is_tie in zip(groups, winners, tied, strict=True):
        (first, most), *rest = Counter(codes).most_common()
        assert is_tie == any(votes == most for _code, votes in rest)
        assert winner == (median_low(codes) if is_tie else first)

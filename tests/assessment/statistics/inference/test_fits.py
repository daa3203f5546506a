"""Expected values are R's (lme4 1.1-31, lmerTest 3.1-3, ordinal 2022.11-16), or published."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind, ttest_rel

from assessment import compare_ratings
from assessment.errors import FitError
from assessment.statistics.inference import absorption, equations
from assessment.statistics.inference.contrasts import Comparison, Contrast, compare
from assessment.statistics.inference.formula import Fixed, Observations
from assessment.statistics.inference.linear import fit_linear
from assessment.statistics.inference.ordinal import fit_ordinal
from benchmarks.simulated_comparisons import Scenario, simulated_judgments
from tests.factories.analysis import uneven_table

NESTED = {"by": "method", "item": "item", "page": "page", "adjust": "layer"}


def column(figures, key):
    return [contrast[key] for contrast in figures["contrasts"]]


def codes(values):
    return pd.factorize(values, sort=True)[0]


@pytest.mark.parametrize("absorbed_from", [0, 1000])
@pytest.mark.parametrize(("sparse_from", "merged_from"), [(0, 300), (300, 300), (300, 0)])
def test_an_uneven_design_with_five_terms_equals_lmertest(
    monkeypatch, sparse_from, merged_from, absorbed_from
):
    monkeypatch.setattr(absorption, "_LEAST_MERGED", merged_from)
    monkeypatch.setattr(absorption, "_LEAST_LEVELS", absorbed_from)
    monkeypatch.setattr(equations, "_SPARSE_FROM", sparse_from)
    monkeypatch.setattr(equations, "_SPARSE_BELOW", 1)
    figures = compare_ratings(uneven_table(), **NESTED).figures
    assert column(figures, "estimate") == pytest.approx([0.127559, -0.332459, -0.460018], abs=1e-4)
    assert column(figures, "se") == pytest.approx([0.258536, 0.268813, 0.257866], rel=1e-3)
    assert column(figures, "df") == pytest.approx([32.845, 37.9005, 32.5725], rel=1e-3)
    assert column(figures, "ci")[2] == pytest.approx([-0.984911, 0.064875], abs=1e-3)
    assert column(figures, "p") == pytest.approx([0.62502, 0.223783, 0.083752], abs=1e-3)
    assert column(figures, "p_adjusted") == pytest.approx([0.62502, 0.447566, 0.251256], abs=1e-3)
    first = figures["means"][0]
    assert [first["mean"], *first["mean_ci"]] == pytest.approx([3.3829, 2.7032, 4.0625], abs=1e-3)
    sds = {"rater": 0.6998, "rater:method": 0.3018, "page": 0.5174, "page:method": 0.4183}
    assert figures["sd"] == pytest.approx(sds | {"item": 0.4482, "residual": 0.6982}, abs=1e-3)


@pytest.mark.parametrize("merged_from", [0, 300])
def test_groups_of_raters_and_a_variance_of_zero_equal_lmertest(monkeypatch, merged_from):
    monkeypatch.setattr(absorption, "_LEAST_MERGED", merged_from)
    table = uneven_table().assign(kind=lambda t: (codes(t.rater) + 1) % 2)
    figures = compare_ratings(table, **NESTED | {"by": "kind", "adjust": "method,layer"}).figures
    [contrast] = figures["contrasts"]
    assert [contrast["estimate"], contrast["se"]] == pytest.approx([-0.476723, 0.505999], abs=1e-3)
    assert (contrast["p"], figures["sd"]["page:kind"]) == (pytest.approx(0.37738, abs=1e-3), 0)
    assert "rater:kind" not in figures["sd"]


@pytest.mark.parametrize("sparse_from", [0, 300])
def test_the_ordinal_model_equals_clmm(monkeypatch, sparse_from):
    monkeypatch.setattr(equations, "_SPARSE_FROM", sparse_from)
    monkeypatch.setattr(equations, "_SPARSE_BELOW", 1)
    figures = compare_ratings(uneven_table(), model="ordinal", **NESTED).figures
    assert figures["log_likelihood"] == pytest.approx(-468.4548, abs=1e-3)
    assert column(figures, "estimate")[:2] == pytest.approx([0.381583, -0.924198], abs=1e-3)
    assert column(figures, "se")[:2] == pytest.approx([0.751153, 0.778390], rel=2e-3)


def test_with_two_categories_it_equals_glmer():
    table = uneven_table().assign(rating=lambda t: t.rating > 4)
    figures = compare_ratings(table, by="method", item="page", model="ordinal").figures
    assert figures["log_likelihood"] == pytest.approx(-156.5093, abs=1e-2)
    assert column(figures, "estimate")[:2] == pytest.approx([-0.499101, -2.147467], abs=1e-2)
    assert column(figures, "se")[:2] == pytest.approx([0.762005, 0.762137], rel=0.01)


def test_one_answer_for_each_rater_and_level_gives_students_tests():
    scores = np.random.default_rng(0).normal(size=(12, 1)) + np.random.default_rng(1).random(
        (12, 2)
    )
    level = np.tile([0, 1], 12)
    for rater, test in (np.arange(24) // 2, ttest_rel), (np.arange(24), ttest_ind):
        given = Observations(scores=scores.ravel(), levels="ab", level=level, rater=rater)
        [found], expected = compare(given).contrasts, test(*scores.T)
        assert found.interval == pytest.approx(expected.confidence_interval(), rel=1e-3)


@pytest.mark.parametrize(("raters", "pages"), [(2, 10), (6, 4), (12, 5)])
def test_with_no_residual_the_df_are_those_of_the_table_of_raters_by_levels(raters, pages):
    rater, page, level = np.indices((raters, pages, 3)).reshape(3, -1)
    scores = np.where((rater == 1) & (level == 0), 2.0, 4.0)
    given = Observations(scores=scores, levels="abc", level=level, rater=rater, page=page)
    assert compare(given).contrasts[0].df == pytest.approx(2 * (raters - 1), rel=1e-2)


def test_equal_differences_keep_their_order():
    contrasts = [Contrast("a", "b", 9, 0.3), Contrast("a", "c", 9, 0.1 + 0.2)]
    comparison = Comparison(model="linear", means={}, contrasts=contrasts, raters=3)
    assert comparison.ranked([]).contrasts == contrasts


def test_saliency_ratings(shared):
    path = shared / "studies/saliency_ratings/ratings.csv"
    linear = compare_ratings(path, by="condition").figures
    assert -2 * linear["log_likelihood"] == pytest.approx(35955.459, abs=1e-2)
    assert column(linear, "estimate") == pytest.approx([-0.172, -0.772333, -0.600333], abs=1e-5)
    assert column(linear, "se") == pytest.approx([0.1010327] * 3, rel=1e-3)
    assert column(linear, "df") == pytest.approx([175.5349] * 3, rel=1e-3)
    ordinal = compare_ratings(path, by="condition", model="ordinal").figures
    assert ordinal["log_likelihood"] == pytest.approx(-16138.138, abs=1e-2)
    assert column(ordinal, "estimate")[:2] == pytest.approx([-0.205142, -0.848386], abs=1e-3)
    assert column(ordinal, "se")[:2] == pytest.approx([0.1112003, 0.1108255], rel=1e-3)


def test_team_decisions(shared):
    path = shared / "studies/team_decisions/cub.csv"
    figures = compare_ratings(path, by="method", value="human_correct").figures
    reference = (shared / "studies/reference.txt").read_text().split("##")[2].splitlines()
    rows = [line.split() for line in reference if " - " in line]
    assert len(rows) == 15
    for found, (a, _minus, b, *numbers) in zip(figures["contrasts"], rows, strict=True):
        assert (found["a"], found["b"]) == (a, b)
        own = [found[key] for key in ("estimate", "se", "df", "p")]
        assert own == pytest.approx(list(map(float, numbers)), rel=1e-3)


def test_wine(shared):
    wine = pd.read_csv(shared / "studies/wine/ratings.csv")
    published = json.loads((shared / "studies/wine/expected.json").read_text())["published"]
    fixed = np.column_stack([codes(wine.temp), codes(wine.contact)]).astype(float)
    fit, laplace = fit_ordinal(codes(wine.rating), fixed, [codes(wine.judge)]), published["laplace"]
    found = [fit.log_likelihood, fit.variances[0] ** 0.5, *fit.coefficients, *fit.thresholds]
    keys = "loglik", "sd_judge", "tempwarm", "contactyes"
    assert found == pytest.approx([*map(laplace.get, keys), *laplace["thresholds"]], abs=1e-3)
    assert fit.covariance.diagonal() ** 0.5 == pytest.approx(published["agq10"]["se"], rel=0.01)


def test_verbagg(shared):
    table = pd.read_csv(shared / "studies/verbagg/answers.csv")
    published = json.loads((shared / "studies/verbagg/expected.json").read_text())["published"]
    fixed = pd.get_dummies(table[["Anger", "Gender", "btype", "situ", "mode"]], drop_first=True)
    fit = fit_ordinal(
        codes(table.y), fixed.to_numpy(float), [codes(table.id), codes(table["item"])]
    )
    assert fit.log_likelihood == pytest.approx(published["loglik"], abs=1e-3)
    assert fit.variances**0.5 == pytest.approx([published["sd_id"], published["sd_item"]], abs=1e-3)
    coefficients = [-fit.thresholds[0], *fit.coefficients]
    assert coefficients == pytest.approx(list(published["coef"].values()), abs=0.01)
    errors = list(published["se"].values())[1:]
    assert fit.covariance.diagonal() ** 0.5 == pytest.approx(errors, rel=0.01)


@pytest.mark.parametrize("design", ["within", "between"])
def test_raters_with_tastes_of_their_own_make_no_finding(design):
    studies = (simulated_judgments(Scenario(design, 8, pages=30), seed) for seed in range(150))
    assert np.mean([compare(study).contrasts[0].is_clear() for study in studies]) < 0.07


def test_four_raters_who_are_alike_by_luck_still_count_as_four():
    study = simulated_judgments(Scenario("between", 4, rater_sd=0, taste_sd=0), seed=1)
    comparison = compare(study)
    assert (comparison.variances["rater"], comparison.contrasts[0].df) == (0, 4)


def test_an_exact_fit_by_luck_is_no_finding():
    rater, page = np.divmod(np.arange(9), 3)
    level = (rater + page) % 3
    for scores in np.random.default_rng(0).integers(2, size=(80, 9)).astype(float):
        seen = Observations(scores=scores, levels="abc", level=level, rater=rater, page=page)
        assert all(contrast.p is None or contrast.p > 0.001 for contrast in compare(seen).contrasts)
    additive = Observations(
        scores=rater + 2.0 * page + level, levels="abc", level=level, rater=rater, page=page
    )
    assert "leave no variance" in compare(additive).reason


@pytest.mark.parametrize("noise", [0.005, 0.001])
def test_a_little_real_noise_is_no_exact_fit(noise):
    """With a complete table, the analysis of variance gives the same standard error."""
    rng = np.random.default_rng(0)
    rater, page, level = np.indices((4, 20, 2)).reshape(3, -1)
    scores = rng.normal(size=20)[page] + rng.normal(0, 0.3, 4)[rater]
    scores += noise * (level + rng.normal(size=160))
    design = np.column_stack([level, np.eye(4)[rater, 1:], np.eye(20)[page]])
    variance = np.linalg.lstsq(design, scores)[1][0] / (160 - 24)
    fit = fit_linear(scores, Fixed(np.eye(2), level), [rater, page])
    contrast = np.array([1.0, -1])
    assert contrast @ fit.covariance @ contrast == pytest.approx(variance / 40, rel=0.01)
    assert fit.degrees_of_freedom(contrast) == pytest.approx(160 - 24, rel=0.01)
    seen = Observations(scores=scores, levels="ab", level=level, rater=rater, page=page)
    assert compare(seen).contrasts[0].is_clear()


def test_the_unit_of_the_scores_changes_nothing():
    study = simulated_judgments(Scenario("within", 6, effect=0.4), seed=0)
    terms, fixed = [study.rater, study.page], Fixed(np.eye(2), study.level)
    plain, far = (fit_linear(s, fixed, terms) for s in (study.scores, 1e-4 * study.scores + 50))
    assert far.variances == pytest.approx(1e-8 * plain.variances, rel=1e-4, abs=0)


@pytest.mark.parametrize("model", ["linear", "ordinal"])
def test_any_small_table_gives_figures_within_the_scale_or_a_reason(model):
    rng, fitted = np.random.default_rng(0), 0
    for _table in range(200 if model == "linear" else 40):
        size = rng.integers(2, 40)
        rater, page, other, score = (rng.integers(0, rng.integers(1, 6), size) for _ in range(4))
        level = np.arange(size) % 2
        scores = rng.choice([score, page, rater, level + page], p=[0.7, 0.1, 0.1, 0.1])
        study = Observations(
            scores=scores.astype(float),
            levels="ab",
            level=level,
            rater=rater,
            page=page,
            item=2 * page + other % 2,
            others={"other": other},
            bounds=(0, 5),
        )
        comparison = compare(study, model)
        [contrast] = comparison.contrasts
        json.dumps(contrast.keyed, allow_nan=False)
        assert bool(contrast.interval) != bool(contrast.reason)
        if contrast.interval:
            fitted += 1
            assert contrast.is_clear() == (min(contrast.interval) > 0 or max(contrast.interval) < 0)
        for mean in comparison.means.values():
            assert all(0 <= end <= 5 for end in (mean.value, *(mean.interval or ())))
    assert fitted > 10


def pilots(level_of):
    """Six raters and six pages, each of a class of its own. No level is better."""
    rng = np.random.default_rng(0)
    rater, page = np.divmod(np.arange(36), 6)
    for _pilot in range(60):
        skill = rng.normal(0, 0.4, 6)[rater] + rng.normal(0, 1.2, 6)[page]
        yield compare(
            Observations(
                scores=(skill + rng.logistic(size=36) > 0).astype(float),
                levels="ab",
                level=level_of(rater, page),
                rater=rater,
                page=page,
                others={"target": page},
                bounds=(0, 1),
            )
        )


def test_a_pilot_whose_arms_share_pages_of_distinct_classes_has_an_interval():
    intervals = [pilot.contrasts[0].interval for pilot in pilots(lambda rater, _page: rater % 2)]
    assert all(intervals)
    assert np.mean([low <= 0 <= high for low, high in intervals]) >= 0.9


def test_a_pilot_whose_levels_have_pages_of_their_own_classes_asks_for_more_pages():
    [reason] = {pilot.reason for pilot in pilots(lambda _rater, page: page % 2)}
    assert "more pages are needed" in reason


def test_a_model_that_is_too_large_is_refused_at_once():
    rng = np.random.default_rng(0)
    terms = [rng.permutation(np.arange(30_000) % 6000) for _term in range(2)]
    with pytest.raises(FitError, match="too many raters and pages"):
        fit_linear(rng.normal(size=30_000), Fixed(np.ones((1, 1)), np.zeros(30_000, int)), terms)

from statistics import fmean, median_low

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kendalltau, spearmanr, ttest_rel
from sklearn.metrics import mean_squared_error

from assessment import analyse_metrics
from assessment.analysis import Upload
from assessment.errors import AssessmentError
from assessment.judgments import Judgments
from assessment.records import Scale
from assessment.statistics.alignment import rater_mse
from assessment.statistics.answers import Answers
from assessment.statistics.correlation import Paired
from tests.factories.analysis import answers_of, table_of


def groups(text, **options):
    options = {"human": "human", "metrics": "m"} | options
    return analyse_metrics(Upload("t.csv", text.encode()), **options).figures["groups"]


def test_the_tables_of_the_segclarity_paper(shared):
    path = shared / "segclarity/human_ratings.csv"
    analysis = analyse_metrics(path, human="rating", metrics=["pg", "ch", "acs"], by=["dataset"])
    found = {
        group["by"]["dataset"]: [
            group["n"],
            *(round(metric["mse"], 4) for metric in group["metrics"].values()),
            round(group["constant_mse"], 4),
            round(group["metrics"]["acs"]["spearman"], 3),
        ]
        for group in analysis.figures["groups"]
    }
    ch = analysis.figures["groups"][2]["metrics"]["ch"]
    gap = [ch["minus_constant"], *ch["minus_constant_ci"]]
    assert gap == pytest.approx([-0.012, -0.037, 0.013], abs=1e-3)
    assert found == {
        "CB55": [60, 0.2828, 0.1902, 0.2166, 0.1099, 0.031],
        "UTP-110": [120, 0.0732, 0.1380, 0.0290, 0.0553, 0.567],
        "Cityscapes": [100, 0.2482, 0.1339, 0.2958, 0.1459, 0.282],
    }


def test_figures_equal_scipy_and_skip_undefined_metrics():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"human": rng.choice([0, 0.6, 1], 80), "m": rng.random(80)})
    frame.loc[::7, "m"] = np.nan
    [group] = analyse_metrics(frame, human="human", metrics=["m"]).figures["groups"]
    human, metric = frame.dropna().to_numpy().T
    found = group["metrics"]["m"]
    assert (group["n"], found["mse_n"]) == (80, len(human))
    assert found["mse"] == pytest.approx(mean_squared_error(human, metric))
    assert found["spearman"] == pytest.approx(spearmanr(human, metric).statistic)
    assert found["kendall"] == pytest.approx(kendalltau(human, metric).statistic)


def test_a_metric_off_the_unit_range_gets_rank_correlation_only():
    text = "set,human,m\na,×,0.1\na,✓,0.5\na,✓✓,0.9\nb,✓,40\n"
    found = groups(text, by="set")[0]["metrics"]["m"]
    assert (found["mse"], found["spearman"]) == (None, pytest.approx(1))
    assert "not on [0, 1]" in found["mse_reason"]


def test_human_scores_off_the_unit_range_need_their_scale():
    text = "human,m\n2,0.25\n3,0.5\n5,0.5\n"
    assert "declare their scale" in groups(text)[0]["metrics"]["m"]["mse_reason"]
    assert groups(text, scale="1..5")[0]["metrics"]["m"]["mse"] == pytest.approx(0.25 / 3)


def test_a_few_scores_without_their_scale_give_the_constant_no_interval():
    text = "human,m\n2,0.25\n3,0.5\n3,0.5\n"
    [bare], [scaled] = groups(text), groups(text, scale="1..5")
    assert (bare["constant_mse"], bare["constant_mse_ci"]) == (pytest.approx(2 / 9), None)
    assert "scale must be declared" in bare["constant_mse_ci_reason"]
    assert scaled["constant_mse_ci"][1] == 0.25


def test_a_constant_metric_has_no_correlation():
    found = groups("human,m\n0,1\n1,1\n1,1\n")[0]["metrics"]["m"]
    assert (found["spearman"], found["mse"]) == (None, pytest.approx(1 / 3))
    assert "never varies" in found["spearman_reason"]


def test_several_raters_count_as_their_consensus_and_controls_not_at_all():
    rows = ["1,a,✓✓,main,0.5", "1,b,✓✓,main,0.5", "1,c,×,main,0.5", "2,a,×,decoy,1"]
    [group] = groups("\n".join(["item,rater,human,role,m", *rows]))
    assert (group["n"], group["metrics"]["m"]["mse"]) == (1, 0.25)


def test_a_correlation_over_two_pages_has_no_interval():
    found = groups("page,human,m\na,0,0.1\na,1,0.9\nb,0,0.3\nb,1,0.2\n")[0]["metrics"]["m"]
    assert (found["kendall"], found["kendall_ci"]) == (pytest.approx(2 / 24**0.5), None)


def test_text_among_the_metrics_is_named():
    with pytest.raises(AssessmentError, match="line 3: “high” under “m” is not a number"):
        groups("human,m\n1,0.5\n0,high\n")


def test_one_rater_against_the_consensus_of_the_rest():
    answers = answers_of([(1, 1, 0), (0.6, 0, None), (1, None, None)])
    errors = [1, 1, 1, 0.36, 0.36]  # The rest of (1, 1, 0) tie twice, and the lower median is 0.
    assert (rater_mse(answers).value, rater_mse(answers).n) == (pytest.approx(fmean(errors)), 5)


def test_on_a_slider_one_rater_faces_the_lower_median_of_the_rest():
    rng = np.random.default_rng(0)
    items = [rng.integers(6, size=size).tolist() for size in rng.integers(2, 8, 60)]
    rows = [
        {"item": str(item), "rater": str(rater), "question": "q", "value": str(value)}
        for item, values in enumerate(items)
        for rater, value in enumerate(values)
    ]
    slider = Scale(key="q", title="q", kind="number", level="interval", ends=(0, 10))
    errors = [
        (value - median_low(values[:rater] + values[rater + 1 :])) ** 2 / 100
        for values in items
        for rater, value in enumerate(values)
    ]
    assert rater_mse(Answers.of(slider, Judgments.of(rows))).value == pytest.approx(fmean(errors))


def test_a_metric_beats_a_constant_or_a_rival_only_by_a_paired_interval():
    rng = np.random.default_rng(0)
    human = rng.choice([0, 0.6, 1], 60)
    near, flat = (human + rng.normal(0, 0.05, 60)).clip(0, 1), 0.52 + 0.03 * rng.random(60)
    frame = pd.DataFrame({"human": human, "near": near, "flat": flat + 0.002 * human})
    report = analyse_metrics(frame, human="human", metrics="near,flat").report()
    paired = ttest_rel((near - human) ** 2, (human.mean() - human) ** 2).confidence_interval()
    found = table_of(report, "metrics-1")["near"]["Minus the constant's"]
    assert found.interval == pytest.approx(tuple(paired))
    assert "closest to the raters is near" in report.findings[0]
    assert "A constant does worse" in report.findings[0]
    frame["twin"] = frame.flat[::-1].to_numpy()
    [finding] = analyse_metrics(frame, human="human", metrics="flat,twin").report().findings
    assert "not clearly ahead" in finding
    assert "does not differ clearly from a constant" in finding


@pytest.mark.parametrize("values", [2, 5, 300])
def test_correlations_with_ties_and_without_some_rows_equal_scipy(values):
    rng = np.random.default_rng(values)
    x = rng.integers(values, size=200).astype(float)
    y, gone = (x + rng.integers(values, size=200)) / 4, np.flatnonzero(rng.random(200) < 0.3)
    paired, rest = Paired(x, y), np.delete([x, y], gone, axis=1)
    for kind, reference in ("spearman", spearmanr), ("kendall", kendalltau):
        assert paired.coefficient(kind) == pytest.approx(reference(x, y).statistic)
        assert paired.coefficient(kind, gone) == pytest.approx(reference(*rest).statistic)
    assert np.isnan(paired.coefficient("kendall", np.flatnonzero(x != x[0])))

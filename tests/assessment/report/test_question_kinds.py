import csv
import io
import json
from dataclasses import replace
from datetime import UTC, datetime
from itertools import combinations_with_replacement, permutations

import krippendorff
import numpy as np
import pandas as pd
import pytest
from lxml import html
from openpyxl import load_workbook
from scipy import stats

from assessment import analyse_ratings, compare_ratings
from assessment.analysis import Upload
from assessment.errors import AssessmentError
from assessment.judgments import Judgments
from assessment.questions.number import NumberQuestion
from assessment.questions.slider import SliderQuestion
from assessment.records import Facts, RatingStudy, RegisteredPlan, Scale
from assessment.report.formats import render
from assessment.report.ratings import rating_report
from tests.factories.analysis import figures_of, table_of

HOSTILE = r"=HYPERLINK(1)<script>x</script>\input{zq} [1, 2] " + "and so on " * 20 + "END"
FIVE = {"labels": tuple("12345"), "scores": (1, 2, 3, 4, 5)}
QUESTIONS = [
    Scale(key="slider", title="How good?", kind="number", ends=(0, 100)),
    Scale(key="faults", title="Faults?", kind="set", labels=("blur", "NA", "x, y", "unused")),
    Scale(key="why", title="Why?", kind="text"),
    Scale(key="t1", title="Trusted", summed="Trust", **FIVE),
    Scale(key="t2", title="Doubted", summed="Trust", is_reversed=True, **FIVE),
    Scale(key="t3", title="Relied", summed="Trust", kind="number", ends=(1, 5), is_typed=True),
    Scale(key="hand", title="Hand", labels=("left", "right"), level="nominal"),
]


def simulated_rows():
    rng, rows = np.random.default_rng(0), []
    quality = rng.normal(50, 12, (8, 2)) + np.array([10, -10])
    for rater in range(12):
        arm = rater % 2
        who = {"rater": f"P{rater}", "arm": "ab"[arm]}
        for page in range(8):
            about = who | {
                "role": "main",
                "item": f"{page}{arm}",
                "page": str(page),
                "method": "ab"[arm],
            }
            about["metrics"] = {"acs": quality[page, arm] / 100}
            ticked = rng.permutation(3)
            ticked = [
                QUESTIONS[1].labels[n]
                for n in ticked
                if rng.random() < 0.15 + 0.7 * (page % 3 == n)
            ]
            slider = f"{np.clip(rng.normal(quality[page, arm], 8), 0, 100):.1f}"
            values = {"slider": slider, "faults": json.dumps(ticked)}
            values["why"] = {(0, 0): HOSTILE, (1, 0): "NA"}.get((rater, page))
            rows += [about | {"question": key, "value": value} for key, value in values.items()]
        trust = rng.normal(3, 0.7)
        for when, gain in ("before", 0), ("after", 1.2 * (1 - arm)):
            t1, t2, t3 = np.clip(np.round(rng.normal(trust + gain, 0.5, 3)), 1, 5).astype(int)
            values = {"t1": t1, "t2": 6 - t2, "t3": t3, "hand": ["left", "right"][rater % 4 > 0]}
            about = who | {"role": "questionnaire", "item": f"form {when}", "when": when}
            rows += [
                about | {"question": key, "value": str(value)} for key, value in values.items()
            ]
    return rows


ROWS = simulated_rows()
FRAME = pd.DataFrame(ROWS)
STUDY = RatingStudy(facts=Facts(title="T"), questions=QUESTIONS, judgments=Judgments.of(ROWS))


@pytest.fixture(scope="module")
def report():
    return rating_report(STUDY)


def test_a_number_gets_interval_alpha_and_the_mixed_model_and_no_categories(report):
    own = FRAME[FRAME.question == "slider"].astype({"value": float})
    matrix = own.pivot(index="rater", columns="item", values="value")
    table = table_of(report, "agreement-slider")
    expected = krippendorff.alpha(matrix, level_of_measurement="interval")
    assert table["Krippendorff's α, interval"]["Value"].value == pytest.approx(expected)
    assert not {"Fleiss' κ", "Raw agreement"} & set(table)
    assert not [label for label in table_of(report, "answers-slider") if "Answered" in label]
    assert not {"pairs-slider", "differences-method-slider"} & {grid.key for grid in report.grids}
    [contrast] = compare_ratings(own[["page", "rater", "arm", "value"]], by="arm").figures[
        "contrasts"
    ]
    found = table_of(report, "differences-arm-slider")["a", "b"]["Difference"]
    assert found.interval == pytest.approx(contrast["ci"])
    items = own.groupby("item").agg(
        human=("value", lambda values: values.quantile(0.5, interpolation="lower") / 100),
        acs=("metrics", lambda metrics: metrics.iloc[0]["acs"]),
    )
    error = table_of(report, "metrics-items-slider")["acs"]["MSE"].value
    assert error == pytest.approx(((items.human - items.acs) ** 2).mean())


def test_arms_that_the_plan_calls_methods_are_compared_once():
    first, second = STUDY.main["method"].present[-2:]
    about = {"question": "slider", "is_accuracy": False, "factor": "method", "digest": "ab"}
    plan = RegisteredPlan(**about, first=first, second=second, frozen_at=datetime.now(UTC))
    keys = {grid.key for grid in rating_report(replace(STUDY, plan=plan)).grids}
    assert keys & {"differences-arm-slider", "differences-method-slider"} == {
        "differences-method-slider"
    }


def test_sets_get_each_labels_share_and_alpha_by_the_masi_distance(report):
    def masi(a, b):
        if a == b:
            return 0
        return 1 - len(a & b) / len(a | b) * (2 / 3 if a < b or b < a else 1 / 3)

    own = FRAME[FRAME.question == "faults"]
    sets = own.value.map(lambda value: frozenset(json.loads(value)))
    within = sum(
        sum(masi(*pair) for pair in permutations(item, 2)) / (len(item) - 1)
        for _name, item in sets.groupby(own["item"])
    )
    expected = 1 - within * (len(sets) - 1) / sum(masi(*pair) for pair in permutations(sets, 2))
    found = table_of(report, "agreement-faults")["Krippendorff's α, MASI"]["Value"]
    assert found.value == pytest.approx(expected)
    assert found.interval[0] < expected < found.interval[1]
    for label, row in table_of(report, "labels-faults").items():
        assert row["Share"].value == pytest.approx(np.mean([label in each for each in sets]))
    assert list(table_of(report, "answers-arm-faults")["a"])[1:] == list(QUESTIONS[1].labels)


def test_free_text_is_listed_whole_and_as_text_in_every_format(report):
    assert [grid.key for grid in report.grids if grid.key.endswith("why")] == ["text-why"]
    page = html.fromstring(render(report, "html"))
    assert (HOSTILE in page.text_content(), page.xpath("//script")) == (True, [])
    latex = render(report, "tex").decode()
    assert (r"\input{" in latex, "and so on END" in latex) == (False, True)
    for extension in "csv", "raw.csv":
        rows = csv.reader(io.StringIO(render(report, extension).decode()))
        assert [cell for row in rows for cell in row if "zq" in cell] == [f"'{HOSTILE}"]
    book = load_workbook(io.BytesIO(render(report, "xlsx")))
    cells = [cell for sheet in book for row in sheet for cell in row if cell.value == HOSTILE]
    assert [cell.data_type for cell in cells] == ["s"]


def test_a_scale_is_summed_with_its_reversed_item_and_compared(report):
    asked = FRAME[FRAME.question.isin(["t1", "t2", "t3"])].astype({"value": float})
    wide = asked.pivot(index=["when", "arm", "rater"], columns="question", values="value")
    wide["t2"] = 6 - wide.t2
    sums, covariance = wide.sum(axis=1), wide.loc["after"].cov().to_numpy()
    alpha = table_of(report, "questionnaire-scales")["Trust", "after"]["Cronbach's α"]
    assert alpha.value == pytest.approx(3 / 2 * (1 - np.trace(covariance) / covariance.sum()))
    assert alpha.interval[0] < alpha.value < alpha.interval[1] < 1
    means = table_of(report, "questionnaire-means")["Trust", "after"]
    assert means["a"].value == pytest.approx(sums["after"]["a"].mean())
    paired = stats.ttest_rel(sums["after"], sums["before"])
    row = table_of(report, "questionnaire-changes")["Trust"]
    assert row["After minus before"].interval == pytest.approx(paired.confidence_interval())
    assert row["p"] == pytest.approx(paired.pvalue)
    for when, own in ("after", sums["after"]), ("change", sums["after"] - sums["before"]):
        found = table_of(report, f"questionnaire-arms-sum-Trust-{when}")["a", "b"]
        assert found["p"] == pytest.approx(stats.ttest_ind(own["a"], own["b"]).pvalue, rel=1e-3)
    hands = table_of(report, "questionnaire-answers-hand")["before", "left"]
    assert [hands[key].value for key in ("All", "a", "b")] == [0.25, 0.5, 0]
    assert "controls" not in report.methods


def test_the_raw_export_gives_the_same_figures(report):
    again = analyse_ratings(Upload("raw.csv", report.raw()))
    assert figures_of(again.report()) == figures_of(rating_report(STUDY))
    assert again.figures["question"] == "slider"


def test_a_blind_study_withholds_text_and_questionnaires():
    study = replace(STUDY, judgments=STUDY.judgments.with_columns(arm=""), blind=True)
    report = rating_report(study)
    asked = {row["question"] for row in csv.DictReader(io.StringIO(report.raw().decode()))}
    assert asked == {"slider", "faults"}
    assert b"zq" not in render(report, "json")
    assert "Free text and questionnaires are withheld" in report.methods


@pytest.mark.parametrize("count", [1, 2, 4, 12, 40])
def test_a_few_answers_of_each_kind_have_a_report(count):
    rows = np.random.default_rng(count).permutation(len(ROWS))[:count]
    report = rating_report(replace(STUDY, judgments=STUDY.judgments.where(rows)))
    assert all(render(report, extension) for extension in ("html", "json", "tex", "raw.csv"))


@pytest.mark.parametrize(
    ("question", "value"), [("slider", "101"), ("slider", "nan"), ("faults", "3")]
)
def test_an_answer_of_another_kind_is_refused(question, value):
    row = {"item": "1", "rater": "P1", "question": question, "value": value}
    with pytest.raises(AssessmentError, match="is not on the scale"):
        rating_report(replace(STUDY, judgments=Judgments.of([row])))


def test_equal_changes_in_decimals_get_no_p_from_rounding_errors():
    asked = {"question": "trust", "role": "questionnaire"}
    rows = [
        asked | {"item": when, "when": when, "rater": rater, "value": value}
        for when, values in [("before", ["0.2", "0.3", "0.7"]), ("after", ["0.3", "0.4", "0.8"])]
        for rater, value in zip("abc", values, strict=True)
    ]
    question = Scale(key="trust", title="Trust", kind="number", ends=(0, 1))
    study = RatingStudy(
        facts=Facts(title="Pilot"), questions=[question], judgments=Judgments.of(rows)
    )
    row = table_of(rating_report(study), "questionnaire-changes")["trust"]
    assert (row["After minus before"].value, row.get("p")) == (pytest.approx(0.1), None)


@pytest.mark.parametrize("times", [("after",), ("before", "after")])
def test_a_question_that_nobody_answered_leaves_its_scale_without_a_sum(times):
    rows = [
        row | {"value": ""} if row["question"] == "t2" and row["when"] in times else row
        for row in ROWS
    ]
    report = rating_report(replace(STUDY, judgments=Judgments.of(rows)))
    means = table_of(report, "questionnaire-means")
    for when in "before", "after":
        assert means["Trust", when]["Mean"].n == (0 if when in times else 12)
        assert table_of(report, "questionnaire-scales")["Trust", when]["Questions"] == 3


def questionnaire_mean(values, ends, **said):
    asked = {"question": "q", "role": "questionnaire", "item": "form", "when": "after"}
    rows = [asked | {"rater": f"P{n}", "value": str(value)} for n, value in enumerate(values)]
    question = Scale(key="q", title="q", kind="number", ends=ends, **said)
    study = RatingStudy(
        facts=Facts(title="Pilot"), questions=[question], judgments=Judgments.of(rows)
    )
    return table_of(rating_report(study), "questionnaire-means")["q", "after"]["Mean"]


@pytest.mark.parametrize("raters", [8, 12])
def test_a_questionnaires_mean_is_covered_near_the_ceiling(raters):
    """Exactly: every possible study with answers of 1, 4 and 5 is weighted by its chance."""
    points = [1, 4, 5]
    studies = list(combinations_with_replacement(points, raters))
    tables = [[study.count(point) for point in points] for study in studies]
    low, high = np.transpose([questionnaire_mean(study, (1, 5)).interval for study in studies])
    for chances in [0.03, 0.27, 0.7], [0.1, 0.1, 0.8], [0.12, 0.23, 0.65], [0.02, 0.08, 0.9]:
        truth, weights = np.dot(chances, points), stats.multinomial.pmf(tables, raters, chances)
        assert weights[(low <= truth) & (truth <= high)].sum() >= 0.95


def test_the_mean_of_a_typed_number_ignores_its_loose_ends():
    ages = [25, 31, 28, 41, 36, 33]
    scale = NumberQuestion(name="age", prompt="Age?", max=100_000).scale()
    mean = questionnaire_mean(ages, scale.ends, is_typed=scale.is_typed)
    assert mean.interval == pytest.approx(stats.ttest_1samp(ages, 0).confidence_interval())
    assert not SliderQuestion(name="trust", prompt="Trust?").scale().is_typed


@pytest.mark.parametrize("tops", [7, 10])
def test_a_questionnaires_mean_of_extreme_answers_has_the_exact_binomial_interval(tops):
    exact = np.array(stats.binomtest(tops, 10).proportion_ci())
    mean = questionnaire_mean([5] * tops + [1] * (10 - tops), (1, 5))
    assert mean.interval == pytest.approx(1 + 4 * exact)


@pytest.mark.parametrize(("values", "reason"), [("3", "too few raters"), ("33", "never disagree")])
def test_a_questionnaires_mean_without_ends_or_an_interval_speaks_of_raters(values, reason):
    mean = questionnaire_mean(values, None)
    assert (mean.value, mean.interval, reason in mean.reason) == (3, None, True)

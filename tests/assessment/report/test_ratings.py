import io
import json
import zipfile
from dataclasses import replace
from datetime import UTC, datetime
from types import SimpleNamespace

import krippendorff
import pandas as pd
import pytest

from annotator.translations import speaking
from assessment import analyse_metrics, analyse_ratings, compare_ratings
from assessment.analysis import Upload
from assessment.blinding import disclosed
from assessment.files.rating_export import raw_csv
from assessment.records import Facts, KeptOut, RatingStudy, RegisteredPlan, Scale
from assessment.report.formats import render
from assessment.report.ratings import rating_report
from assessment.statistics.alpha import alpha
from assessment.statistics.answers import Answers
from benchmarks.simulated_ratings import LAYERS, METHODS, SCALE, simulated_study
from tests.factories.analysis import Rating, columns_of, figures_of, rows_of, table_of

VERDICT = Scale(key="verdict", title="Right?", labels=("right", "wrong", "?"), level="nominal")
SCORES = dict(zip(SCALE.labels, SCALE.scores, strict=True))


@pytest.fixture(scope="module")
def study():
    """Five raters, of whom R5 is excluded; a second question; and controls of every kind."""
    base = simulated_study(6, 20, 5)
    verdicts = [
        Rating(
            f"v{i}",
            rater,
            "verdict",
            None if i == 0 else "right" if i % 5 else "?",
            page=f"page {i % 6}",
            correct=i % 4 > 0,
            explained=i % 3 > 0,
            expected="right" if i % 4 else "wrong",
        )
        for i in range(30)
        for rater in ("R1", "R2")
    ]
    controls = [Rating(f"d{i}", f"R{r}", "score", "×", "decoy") for i in range(9) for r in (1, 2)]
    controls += [
        Rating("c", f"R{r}", "score", v, "check", expected="×") for r, v in [(1, "×"), (5, "✓")]
    ]
    first, sixth = rows_of(base.judgments)[0], rows_of(base.judgments)[5]
    other = next(label for label in SCALE.labels if label != sixth.value)
    controls += [first._replace(role="repeat"), sixth._replace(role="repeat", value=other)]
    # "Not applicable" twice is no second agreement.
    controls.append(verdicts[0]._replace(role="repeat"))
    ratings = [*verdicts, *rows_of(base.judgments), *controls]
    return replace(
        base,
        questions=[VERDICT, SCALE],
        judgments=columns_of(ratings),
        excluded={"R5": "failed a check"},
    )


@pytest.fixture(scope="module")
def report(study):
    return rating_report(study)


@pytest.fixture(scope="module")
def frame(study):
    """The main scores, for computing everything a second time with pandas."""
    rows = [
        r
        for r in rows_of(study.judgments)
        if (r.role, r.question) == ("main", "score") and r.rater != "R5"
    ]
    data = pd.DataFrame([{**r._asdict(), **r.metrics} for r in rows])
    return data.assign(score=data.value.map(SCORES))


def alpha_of(study):
    return alpha(Answers.of(SCALE, study.main)).value


def majority(scores):
    modes = scores.mode()
    return modes[0] if len(modes) == 1 else scores.quantile(0.5, interpolation="lower")


def test_only_main_items_of_included_raters_enter_agreement(study, report, frame):
    matrix = frame.pivot(index="rater", columns="item", values="score")
    found = table_of(report, "agreement-score")["Krippendorff's α, ordinal"]["Value"]
    assert found.value == pytest.approx(krippendorff.alpha(matrix, level_of_measurement="ordinal"))
    assert found.n == 120
    without = table_of(report, "influence-score")["R2 (simulated)"]["α without them"]
    assert without.value == pytest.approx(
        krippendorff.alpha(matrix.drop("R2"), level_of_measurement="ordinal")
    )


def test_every_figure_has_n_unit_and_an_interval_or_a_reason(report):
    figures = figures_of(report)
    assert len(figures) > 500
    for figure in figures:
        assert figure.unit
        assert bool(figure.interval) != bool(figure.reason)
        assert not figure.interval or figure.interval[0] <= figure.value <= figure.interval[1]


def test_no_error_has_a_negative_bound():
    for seed in range(8):
        report = rating_report(simulated_study(6, 4, 2, seed=seed))
        grids = [grid for grid in report.grids if grid.key.startswith("mse-")]
        figures = figures_of(SimpleNamespace(grids=grids))
        assert min(figure.interval[0] for figure in figures if figure.interval) >= 0


def test_each_rater(report, frame):
    first, last = (table_of(report, "raters")[f"R{n} (simulated)"] for n in (1, 5))
    assert (first["Same answer on repeats"].value, first["Checks passed"].value) == (0.5, 1)
    assert (last["Checks passed"].value, last["Excluded"]) == (0, "failed a check")
    assert first["Median seconds"].value == frame[frame.rater == "R1"].seconds.median()
    influence = table_of(report, "influence-score")["R1 (simulated)"]
    bias = frame[frame.rater == "R1"].score.mean() - frame[frame.rater != "R1"].score.mean()
    assert (influence["Bias"].value, influence["Mean score of decoys"].value) == (
        pytest.approx(bias),
        0,
    )


def test_means_by_each_factor(report, frame):
    for factor in "method", "layer", "target", "group":
        table, plain = (
            table_of(report, f"scores-{factor}-score"),
            frame.groupby(factor).score.mean(),
        )
        assert {k: row["Plain mean"] for k, row in table.items()} == pytest.approx(plain.to_dict())
        modelled = {k: row["Mean"].value for k, row in table.items()}
        assert modelled == pytest.approx(plain.to_dict(), abs=0.005)


def test_differences_come_from_the_mixed_model_with_its_check(report, frame):
    named = {"item": "item", "page": "page", "value": "score", "adjust": "layer,target,correct"}
    columns = frame[["item", "page", "rater", "method", "layer", "target", "correct", "score"]]
    row = table_of(report, "differences-method-score")["deeplift", "gradcam"]
    for model, column in ("linear", "Difference"), ("ordinal", "Log odds ratio"):
        figures = compare_ratings(columns, by="method", model=model, **named).figures
        assert row[column].interval == pytest.approx(figures["contrasts"][0]["ci"], abs=1e-3)
    assert row["p"] < row["Holm's p"]
    assert row["These raters alone"].interval
    assert "Analysis" not in row


def test_a_plan_marks_its_contrast_and_all_else_is_exploratory(study):
    plan = RegisteredPlan(
        question="score",
        is_accuracy=False,
        factor="method",
        first="lrp",
        second="gradcam",
        digest="ab12",
        frozen_at=datetime(2027, 1, 2, tzinfo=UTC),
    )
    planned = replace(study, plan=plan, kept_out=[KeptOut("lrp", "flagged", 3)])
    report = rating_report(planned)
    assert report.findings[0].startswith(
        "Planned, on “Heatmap” (× = 0, ✓ = 0.6, ✓✓ = 1): LRP and Grad-CAM do not differ"
    )
    assert any(
        f.startswith("Exploratory, on “Heatmap” (× = 0, ✓ = 0.6, ✓✓ = 1), by method")
        for f in report.findings
    )
    marks = {k: row["Analysis"] for k, row in table_of(report, "differences-method-score").items()}
    assert [pair for pair, mark in marks.items() if mark == "planned"] == [("gradcam", "lrp")]
    by_layer = table_of(report, "differences-layer-score").values()
    assert {row["Analysis"] for row in by_layer} == {"exploratory"}
    assert table_of(report, "kept-out")["lrp", "flagged"]["Explanations"] == 3
    assert ("SHA-256 is ab12" in report.methods, "(LRP: 3)" in report.methods) == (True, True)
    assert b"LRP" not in render(rating_report(replace(planned, blind=True)), "json")
    unmet = rating_report(replace(planned, judgments=columns_of(rows_of(study.judgments)[:2])))
    assert "lacks the judgments" in unmet.findings[0]


def test_mse_by_item_and_by_cell(report, frame):
    for level, keys in ("items", ["item", "method"]), ("cells", ["method", "layer", "target"]):
        units = frame.groupby(keys).agg(human=("score", majority), acs=("acs", "mean"))
        errors = (units.acs - units.human) ** 2
        table = table_of(report, f"metrics-{level}-score")
        assert table["acs"]["MSE"].value == pytest.approx(errors.mean())
        assert table["Constant"]["MSE"].value == pytest.approx(units.human.var(ddof=0))
        assert table["infidelity"]["MSE"].value is None
        by_method = table_of(report, f"mse-method-{level}-score")["lrp"]["acs"]
        assert by_method.value == pytest.approx(errors.groupby("method").mean()["lrp"])


def test_baselines_rest_on_the_items_that_have_metrics(study, frame):
    unmeasured = set(frame["item"][frame.score == 0])
    ratings = [
        r._replace(metrics=dict.fromkeys(r.metrics)) if r.item in unmeasured else r
        for r in rows_of(study.judgments)
    ]
    report = rating_report(replace(study, judgments=columns_of(ratings)))
    human = frame[~frame["item"].isin(unmeasured)].groupby("item").score.agg(majority)
    table = table_of(report, "metrics-items-score")
    assert table["Constant"]["MSE"].value == pytest.approx(human.var(ddof=0))
    assert table["Constant"]["MSE"].n == table["acs"]["MSE"].n == len(human) < 120
    export = Upload("raw.csv", report.raw())
    [group] = analyse_metrics(export, human="value", metrics="acs").figures["groups"]
    assert group["constant_mse"] == pytest.approx(human.var(ddof=0))


def test_people_read_titles_and_programs_keys(study, report):
    for extension in ("html", "tex"):
        text = render(report, extension).decode()
        assert ("Grad-CAM" in text, "ACS" in text, "gradcam" in text) == (True, True, False)
    assert "mse-method-items-score,gradcam,acs," in render(report, "csv").decode()
    with speaking("ko"):
        korean = rating_report(study)
    [confusion, *_others] = [g for g in korean.grids if g.key.startswith("confusion")]
    stored = json.loads(render(korean, "json"))["tables"][confusion.key]["columns"]
    assert stored[1:] == ["right", "wrong", "?"]
    assert not {"right", "wrong"} & set(confusion.columns)


def test_methods_with_one_mean_are_not_ranked():
    ratings = [
        Rating(f"{method}{value}", rater, "score", value, method=method)
        for method in "ab"
        for value in SCALE.labels
        for rater in ("R1", "R2")
    ]
    report = rating_report(
        RatingStudy(facts=Facts(title=""), questions=[SCALE], judgments=columns_of(ratings))
    )
    assert "a and b do not differ clearly" in report.findings[1]


def test_two_methods_with_one_title_stay_apart(study):
    ratings = [
        r._replace(method="Grad-CAM") if r.method == "lrp" else r for r in rows_of(study.judgments)
    ]
    table = table_of(
        rating_report(replace(study, judgments=columns_of(ratings))), "scores-method-score"
    )
    assert {"gradcam", "Grad-CAM"} < table.keys()


def test_verdicts_with_and_without_explanations(report):
    def accuracy(items):
        return sum(i % 5 > 0 and i % 4 > 0 for i in items) / len(items)

    shown, hidden = accuracy([i for i in range(30) if i % 3]), accuracy(range(3, 30, 3))
    row = table_of(report, "verdicts-verdict")["All predictions"]
    table = table_of(report, "accuracy-condition-verdict")
    assert [each["Plain mean"] for each in table.values()] == pytest.approx([shown, hidden])
    assert row["With explanation"] == table["With explanation"]["Mean"]
    gain = row["With explanation"].value - row["Without explanation"].value
    assert row["Difference"].value == pytest.approx(gain)
    assert row["Difference"].interval[0] < 0 < row["Difference"].interval[1]
    assert table_of(report, "answers-verdict")["Not applicable"]["Value"].value == 1 / 30
    assert any(said.startswith("“Right?”: Verdict accuracy is") for said in report.findings)


def test_a_methods_verdicts_are_held_against_its_own_predictions():
    """The predictions of "easy" are always judged right, with or without their explanation."""
    ratings = [
        Rating(
            f"{method}{page}{shown}",
            "R1",
            "verdict",
            "right" if method == "easy" else "wrong",
            page=f"{method}{page}",
            method=method * shown,
            explained=shown,
            expected="right",
        )
        for method in ("easy", "hard")
        for page in range(3)
        for shown in (True, False)
    ]
    report = rating_report(
        RatingStudy(facts=Facts(title=""), questions=[VERDICT], judgments=columns_of(ratings))
    )
    table = table_of(report, "verdicts-verdict")
    assert [table[method]["Difference"].value for method in ("easy", "hard")] == [0, 0]


def test_the_raw_export_gives_the_same_figures(report):
    export = Upload("raw.csv", report.raw())
    again = analyse_ratings(export)
    assert [grid.rows for grid in again.report().grids] == [grid.rows for grid in report.grids]
    assert again.figures["alpha"] == again.figures["questions"]["score"]["alpha"]
    [group] = analyse_metrics(export, human="value", metrics="acs").figures["groups"]
    assert (
        group["metrics"]["acs"]["mse"]
        == table_of(report, "metrics-items-score")["acs"]["MSE"].value
    )


def test_the_methods_paragraph_states_the_study(study):
    facts = replace(study.facts, design=["Fully crossed."], versions={"torch": "2.13"})
    unblinded = replace(study, facts=facts, unblinded_at=datetime(2027, 1, 2, 3, 4, tzinfo=UTC))
    methods = rating_report(unblinded, brief=True).methods
    for part in [
        *("4 raters gave 540 judgments of 150 main items", "Fully crossed.", "seed was 0"),
        *("R5 (simulated) was excluded: failed a check", "unblinded on 2027-01-02 03:04"),
        *("decoy: 18", "Simulated participants: 5 of 5", "torch 2.13", "× = 0, ✓ = 0.6"),
    ]:
        assert part in methods


def test_low_agreement_warns_against_items_and_hides_no_clear_difference():
    base = simulated_study(40, 8, 8, noise=3)
    worse = [
        r._replace(value="×") if r.method == "lrp" and n % 3 else r
        for n, r in enumerate(rows_of(base.judgments))
    ]
    report = rating_report(replace(base, judgments=columns_of(worse)))
    assert "do not trust the score of a single item" in report.findings[0]
    assert "Clear differences: 3 of 6" in report.findings[1]
    assert "is above LRP" in report.findings[1]
    assert [bool(section.caution) for section in report.sections[1:3]] == [False, True]


def test_one_rater_supports_no_claim_about_others():
    report = rating_report(simulated_study(12, 4, 1))
    assert "No difference can be tested: there are too few raters" in report.findings[1]
    row = table_of(report, "differences-method-score")["deeplift", "lrp"]
    assert (row["Difference"].interval, bool(row["These raters alone"].interval)) == (None, True)


def test_a_blind_report_names_no_method_layer_model_or_metric_in_any_format():
    base = simulated_study(2, 8, 2)
    planted = [
        r._replace(item=f"{r.method}-{r.item}", page=f"secret{r.page}", model="secretnet")
        for r in rows_of(base.judgments)
    ]
    facts = replace(base.facts, versions={"secretnet": "1"})
    study = replace(base, facts=facts, judgments=columns_of(planted))
    blind = rating_report(replace(study, blind=True))
    archive = zipfile.ZipFile(io.BytesIO(render(blind, "zip")))
    workbook = zipfile.ZipFile(io.BytesIO(archive.read("report.xlsx")))
    parts = [z.read(name) for z in (archive, workbook) for name in z.namelist()]
    text = b"".join(part for part in parts if not part.startswith((b"%PDF", b"PK"))).decode()
    for secret in [*METHODS, *LAYERS[:2], "secret", "nfidelity", ",acs", "Grad-CAM", "ACS"]:
        assert secret not in text
    exported = analyse_ratings(Upload("raw.csv", blind.raw())).figures
    assert exported["alpha"] == pytest.approx(alpha_of(study))


@pytest.mark.parametrize("count", [0, 1, 2, 5])
def test_a_study_that_has_barely_begun_has_a_report(count):
    base = simulated_study(2, 2, 2)
    report = rating_report(
        replace(
            base, facts=Facts(title="New"), judgments=columns_of(rows_of(base.judgments)[:count])
        )
    )
    assert b"Findings" in render(report, "html")
    assert all(figure.value is not None or figure.reason for figure in figures_of(report))


def test_an_answer_off_the_scale_is_refused():
    study = RatingStudy(
        facts=Facts(title=""),
        questions=[SCALE],
        judgments=columns_of([Rating("1", "a", "score", "7")]),
    )
    with pytest.raises(ValueError, match="'7' is not on the scale"):
        rating_report(study)


def test_a_study_whose_raters_are_all_excluded_says_so(study):
    excluded = {rating.rater: "too fast" for rating in rows_of(study.judgments)}
    findings = rating_report(replace(study, excluded=excluded)).findings
    assert findings == ["Raters excluded from the main figures: 5 of 5."]


def test_a_blind_export_depends_only_on_what_it_shows(study):
    renamed = [
        r._replace(item=r.item[::-1], page=r.page[::-1]) for r in reversed(rows_of(study.judgments))
    ]
    blind = replace(study, blind=True)
    assert raw_csv(blind) == raw_csv(replace(blind, judgments=columns_of(renamed)))
    # With two conditions, the questions about the explanation are withheld.
    explained = replace(
        blind, judgments=columns_of([r for r in rows_of(study.judgments) if r.explained])
    )
    assert alpha_of(disclosed(explained)) == pytest.approx(alpha_of(study))

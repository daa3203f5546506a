import json
import re
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from annotator.translations import speaking
from assessment import analyse_ratings, compare_pairs, compare_ratings
from assessment.analysis import Upload
from assessment.factors import WITHOUT_EXPLANATION
from assessment.files.rating_export import raw_csv
from assessment.judgments import Judgments
from assessment.records import Facts, RatingStudy, RegisteredPlan, Scale
from assessment.report.charts import Dots
from assessment.report.formats import render
from assessment.report.ratings import rating_report
from assessment.report.tasks import task_report
from assessment.statistics.conduct import conduct_of
from assessment.statistics.figures import ITEMS, RATERS, Figure
from benchmarks.simulated_ratings import simulated_study
from benchmarks.simulated_tasks import Arms, Pairs
from tests.factories.analysis import figures_of, table_of
from tests.factories.r import run_script

ARMS = Arms({"gradcam": 2.6, "lrp": 0.5, WITHOUT_EXPLANATION: 0.2}, raters=6, pages=18)
STUDIES = {
    "preference": Pairs({"gradcam": 1.0, "lrp": -1.0, "rise": 0}).study(1),
    **{purpose: ARMS.study(purpose, 1) for purpose in ("choice", "prediction", "final")},
}


def planned(purpose):
    is_pairs, when = purpose == "preference", datetime(2027, 1, 2, tzinfo=UTC)
    about = {"factor": "method" if is_pairs else "arm", "first": "lrp", "second": "gradcam"}
    plan = RegisteredPlan(
        question=purpose, is_accuracy=not is_pairs, digest="ab", frozen_at=when, **about
    )
    return replace(STUDIES[purpose], plan=plan)


def frame_of(purpose, question=None):
    own = STUDIES[purpose].judgments.having(question=question or purpose)
    frame = pd.DataFrame({name: list(column) for name, column in own.text.items()})
    return frame.assign(
        hit=frame.value == frame.get("expected"), seconds=own.seconds, **own.metrics
    )


def study_of(purpose, frame):
    question = Scale(key="", title="Q", kind="label", purpose=purpose)
    judgments = Judgments.blank(len(frame)).with_columns(**frame.astype(str))
    return RatingStudy(facts=Facts(title=""), questions=[question], judgments=judgments)


@pytest.fixture(scope="module")
def reports():
    return {purpose: task_report(planned(purpose)) for purpose in STUDIES}


@pytest.mark.parametrize("purpose", STUDIES)
def test_a_report_opens_with_the_planted_and_planned_effect(reports, purpose):
    report = reports[purpose]
    assert re.match("Planned, on “.*Grad-CAM is above LRP", report.opening.answer)
    assert next(iter(table_of(report, "primary").items()))[0] == ("gradcam", "lrp")
    assert "SHA-256 is ab" in report.methods
    for figure in figures_of(report):
        assert bool(figure.interval) != bool(figure.reason)
        assert not figure.interval or figure.interval[0] <= figure.value <= figure.interval[1]
    assert r"\label{tab:primary}" in render(report, "tex").decode()
    if purpose != "preference":
        assert table_of(report, "arms")["lrp"] == {
            "Arm": "LRP",
            "Joined the arm": 7,
            "Finished": 6,
            "Excluded": 0,
            "Withdrew or erased": 0,
        }
        assert "LRP: 7 joined, 6 finished, 0 excluded." in report.opening.people


@pytest.mark.parametrize("purpose", STUDIES)
def test_the_raw_export_gives_the_same_figures(purpose):
    report = task_report(replace(STUDIES[purpose], arms=()))
    again = analyse_ratings(Upload("raw.csv", report.raw()))
    assert figures_of(again.report(brief=True)) == figures_of(report)
    assert "alpha" in again.figures


def test_the_comparing_commands_read_a_tasks_export(reports):
    strengths = compare_pairs(Upload("raw.csv", reports["preference"].raw())).figures["strengths"]
    shown = table_of(reports["preference"], "strengths")
    assert strengths == {name: row["Log strength"].value for name, row in shown.items()}
    export = Upload("raw.csv", reports["final"].raw())
    first = compare_ratings(export, by="arm", question="final").figures["contrasts"][0]
    row = table_of(reports["final"], "primary")["gradcam", "lrp"]
    assert first["ci"] == list(row["Difference"].interval)


def test_r_repeats_a_tasks_primary_contrast(reports, tmp_path):
    said = run_script(reports["prediction"], tmp_path)
    gaps = re.search(r"report: (\S+) in an estimate, (\S+)% in", said)
    assert (float(gaps[1]) < 0.001, float(gaps[2]) < 1) == (True, True)


@pytest.mark.parametrize("purpose", [*STUDIES, "rating"])
def test_a_blind_study_depends_on_nothing_but_who_answered_how_many_trials(purpose):
    base = STUDIES.get(purpose) or simulated_study(4, 4, 4)
    every = base.judgments if purpose in STUDIES else base.judgments.with_columns(arm="lrp")
    trials = every.one_each("rater", "item")
    # One question in place of several, other answers, no shared items, and other times.
    other = Judgments.blank(len(trials)).with_columns(
        rater=trials["rater"],
        group=trials["group"],
        item=map(str, range(len(trials))),
        question=base.questions[-1].key,
        value="1",
        arm="zq",
    )
    reports = [
        rating_report(replace(base, judgments=judgments, blind=True, arms=arms))
        for judgments, arms in ((every, base.arms), (other, ()))
    ]
    for extension in "raw.csv", "json", "html":
        assert render(reports[0], extension) == render(reports[1], extension)
    assert f"gave {len(trials)} judgments so far" in reports[0].opening.answer
    if purpose in STUDIES:
        assert render(task_report(replace(base, blind=True)), "json") == render(reports[0], "json")


def test_a_blind_task_shows_who_failed_a_check_but_not_how():
    check = {"item": "c", "question": "final", "role": "check", "expected": "zqa"}
    rows = [check | {"rater": "P1", "value": "zqa"}, check | {"rater": "P2", "value": "zqb"}]
    study = replace(
        STUDIES["final"], judgments=Judgments.of(rows), facts=Facts(title=""), blind=True
    )
    table = table_of(task_report(study), "raters")
    assert [row["Checks passed"].value for row in table.values()] == [1, 0]
    assert b"zq" not in raw_csv(study)


def test_a_repeat_with_its_sides_swapped_is_the_same_if_the_same_method_wins():
    pair = {"item": "1", "rater": "P1", "question": "q"}
    rows = [pair | {"role": "main", "left": "a", "right": "b", "value": "left"}]
    rows += [
        pair | {"role": "repeat", "left": "b", "right": "a", "value": v} for v in ("right", "left")
    ]
    judgments = Judgments.of(rows)
    [conduct] = conduct_of(judgments, judgments["rater"].present)
    assert conduct.same.tolist() == [True, False]


def test_a_raters_time_on_a_decision_includes_the_first_answer():
    first = Scale(key="first", title="", labels=("a", "b"), purpose="first")
    spent = {"1": (20, 1), "2": (2, 5)}
    rows = [
        {"rater": "P1", "item": item, "question": question, "seconds": seconds}
        for item, (before, after) in spent.items()
        for question, seconds in (("first", before), ("final", after), ("confidence", after))
    ]
    [conduct] = conduct_of(Judgments.of(rows), ["P1"], [first])
    assert conduct.seconds.tolist() == [21, 7]


def test_preferences_are_held_against_the_metrics_on_the_sides_that_were_shown(reports):
    frame = frame_of("preference")
    lead = frame["left:acs"] - frame["right:acs"]
    side = frame.value.map({"left": 1, "tie": 0, "right": -1})
    row = table_of(reports["preference"], "metrics-preferences")["acs"]
    assert row["Higher value preferred"].value == pytest.approx((lead * side > 0)[side != 0].mean())
    assert row["Higher value preferred"].interval[0] > 0.5
    assert row["Kendall's τ"].value == pytest.approx(stats.kendalltau(lead, side).statistic)


@pytest.mark.parametrize("step", [0.2, 1 / 3, 1e-15, 1e9 / 7])
def test_equal_leads_are_tied_whatever_their_last_digits(step):
    study, rng = STUDIES["preference"], np.random.default_rng(0)
    side = study.judgments["value"].each({"left": 1, "tie": 0, "right": -1}.get)
    left, right = rng.integers(1, 6, (2, len(side))) + np.array([side > 0, side < 0])
    # One number, reached in two ways.
    metrics = {"left:hits": left * step, "right:hits": np.cumsum([step] * 6)[right - 1]}
    report = task_report(replace(study, judgments=replace(study.judgments, metrics=metrics)))
    row, lead = table_of(report, "metrics-preferences")["hits"], left - right
    agreeing = (lead * side > 0)[lead * side != 0]
    share = row["Higher value preferred"]
    assert (share.value, share.n) == (pytest.approx(agreeing.mean()), len(agreeing))
    assert row["Spearman's ρ"].value == pytest.approx(stats.spearmanr(lead, side).statistic)
    assert row["Kendall's τ"].value == pytest.approx(stats.kendalltau(lead, side).statistic)


def test_distinction_against_chance_and_with_confidence(reports):
    frame, table = frame_of("choice"), table_of(reports["choice"], "chance")
    for (arm, correct), share in frame.groupby(["arm", "correct"]).hit.mean().items():
        row = table[arm, {"yes": "right", "no": "wrong"}[correct]]
        assert (row["Accuracy"].value, row["Chance"]) == (pytest.approx(share), 0.25)
        assert row["Above chance"].value == pytest.approx(share - 0.25)
    by_level = frame.hit.groupby(frame_of("choice", "confidence").value).mean()
    found = table_of(reports["choice"], "calibration")
    assert {k: row["Accuracy"].value for k, row in found.items()} == pytest.approx(dict(by_level))
    sure = table_of(reports["choice"], "confidence")["all"]
    gap = sure["When they chose rightly"].value - sure["When they chose wrongly"].value
    assert gap == pytest.approx(1, abs=0.15)
    assert not [s.title for s in reports["choice"].sections if s.title.startswith("Agreement")]


def test_decisions_with_a_first_answer(reports):
    frame = frame_of("final").assign(was_right=frame_of("final", "first").hit)
    own, report = frame[frame.arm == "lrp"], reports["final"]
    good, follows = own.correct == "yes", own.value == own.advice
    expected = {
        "over-reliance": follows[~good],
        "under-reliance": ~follows[good],
        "rair": own.hit[~own.was_right & good],
        "rsr": own.hit[own.was_right & ~good],
    }
    row = table_of(report, "reliance")["lrp"] | table_of(report, "changes")["lrp"]
    for key, hits in expected.items():
        assert (row[key].value, row[key].n) == (pytest.approx(hits.mean()), len(hits))
    assert table_of(report, "time")["lrp"]["Median"].value == own.seconds.median()
    low, high = table_of(report, "time-ratios")["lrp", WITHOUT_EXPLANATION]["Ratio"].interval
    assert 1 < low < np.exp(0.4) < high


def test_the_published_accuracies_and_reliance_of_team_decisions(shared):
    folder = shared / "studies" / "team_decisions"
    rows = pd.read_csv(folder / "cub.csv")
    frame = rows[["rater", "item"]].assign(page=rows["item"], arm=rows.method, advice=1)
    study = study_of("final", frame.assign(value=rows.accepted, expected=rows.ai_correct))
    report = task_report(
        replace(study, excluded=dict.fromkeys(rows.rater[rows.excluded == 1], "out"))
    )
    expected = json.loads((folder / "expected.json").read_text())
    for arm, (mean, sd) in expected["published"]["cub"].items():
        row, rates = table_of(report, "reliance")[arm], expected["computed_here"]["cub"][arm]
        found = row["accuracy"].value, row["raters' accuracy"], row["raters' accuracy"].sd
        assert found == pytest.approx((mean / 100, mean / 100, sd / 100), abs=1e-6)
        found = row["over-reliance"].value, row["under-reliance"].value
        assert found == pytest.approx(
            (rates["accept_given_ai_wrong"], rates["reject_given_ai_right"]), abs=1e-6
        )


@pytest.mark.parametrize("part", range(3))
def test_the_published_utilities_of_meta_predictor(shared, part):
    """Only accuracies are published, so each stands for a thousand answers."""
    whole = pd.read_csv(shared / "studies" / "meta_predictor" / "table1.csv")
    table = whole[whole.dataset == whole.dataset.unique()[part]].set_index("method")
    rows = [
        (
            arm,
            f"{arm} {n % 5}",
            f"{session} {n // 5}",
            session,
            n < round(10 * row[f"session{session}"]),
        )
        for arm, row in table.rename({"Baseline": WITHOUT_EXPLANATION}).iterrows()
        for session in (1, 2, 3)
        for n in range(1000)
    ]
    frame = pd.DataFrame(rows, columns=["arm", "rater", "item", "session", "value"])
    found = table_of(task_report(study_of("prediction", frame.assign(expected=True))), "utility")
    utilities = {arm: row["Utility"].value for arm, row in found.items()}
    assert utilities == pytest.approx(dict(table.utility.dropna()), abs=0.015)
    first = table.session1 / table.session1["Baseline"]
    assert found["Control"]["utility 1"].value == pytest.approx(first["Control"])


@pytest.mark.parametrize("purpose", STUDIES)
@pytest.mark.parametrize("count", [0, 1, 2, 5, 20])
def test_a_study_that_has_barely_begun_has_a_report(purpose, count):
    study = planned(purpose)
    rows = np.random.default_rng(count).permutation(len(study.judgments))[:count]
    report = task_report(replace(study, judgments=study.judgments.where(rows)))
    assert report.opening.answer
    assert all(render(report, extension) for extension in ("html", "json", "tex"))
    assert all(figure.value is not None or figure.reason for figure in figures_of(report))


@pytest.mark.parametrize("purpose", STUDIES)
def test_a_korean_report_keeps_its_keys_and_figures(reports, purpose):
    with speaking("ko"):
        korean = task_report(planned(purpose))
    assert not re.search(
        "[a-z]{3} [a-z]{3}", korean.opening.answer + korean.methods.split("blindmark")[0]
    )
    assert [grid.key for grid in korean.grids] == [grid.key for grid in reports[purpose].grids]
    assert korean.raw() == reports[purpose].raw()


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en", ["−7.0 pp [−12.0 pp, 3.0 pp]", "5 pp", "n = 1,200 items", "n = 1 rater"]),
        ("ko", ["−7.0%p [−12.0%p, 3.0%p]", "5%p", "n = 항목 1,200개", "n = 평가자 1명"]),
    ],
)
def test_units_and_counts_are_in_the_readers_language(language, expected):
    gain = Figure(-0.07, 1200, ITEMS, (-0.12, 0.03), percent=True, points=True)
    with speaking(language):
        tick = Dots("gain", "", "", [("", gain)]).tick_text(0.05)
        assert [str(gain), tick, gain.n_text, Figure(3, 1, RATERS).n_text] == expected

import csv
import io
import json
import re
from collections import Counter
from dataclasses import replace

import krippendorff
import pytest
from sqlalchemy import select

from annotator.audit.log import latest_events
from annotator.core.json_columns import Variant
from annotator.demo.raters import build_heatmap_study, build_rubric_study
from annotator.jobs.tables import Job
from annotator.rating import progress
from annotator.rating.previews import preview_of
from annotator.rating.records import study_records
from annotator.rating.tables import Assignment, Trial
from assessment.analysis import Upload, analyse_ratings
from assessment.files.rating_export import raw_csv
from assessment.questions.choice import ChoiceQuestion
from assessment.report.ratings import rating_report
from tests.factories.analysis import rows_of, table_of
from tests.factories.classification import classifier_run
from tests.factories.rating import FEW, ClientRater, field_run, opened_study, small_map_run

SCALE = ["×", "✓", "✓✓"]


def item_of(session, sent):
    query = select(Trial, Assignment.repeat).join(Assignment)
    return session.execute(query.where(Assignment.token == sent["token"])).one()


def test_the_overviews_alpha_is_krippendorffs_on_main_items_only(session, client, join):
    study, tokens = opened_study(session, small_map_run(session), **FEW)

    def code(group, number):
        return (group + (group == number)) % 3

    for number, token in enumerate(tokens):

        def answer(sent, number=number):
            item, repeat = item_of(session, sent)
            counts = item.role == "main" and not repeat
            return {"score": SCALE[code(item.group, number) if counts else number]}

        ClientRater(join(token)).finish(answer)
    table = [[code(group, number) for group in range(6)] for number in range(3)]
    expected = f"{krippendorff.alpha(table, level_of_measurement='ordinal'):.3f}"
    page = client.get(f"/studies/{study.id}/rating").text
    assert expected in page
    assert "3 / 3" in page
    assert expected in client.get(f"/studies/{study.id}/report").text
    roles = Counter(rating.role for rating in rows_of(study_records(session, study).judgments))
    assert roles == {"main": 18, "repeat": 6, "practice": 3, "check": 3, "decoy": 3}
    practice = client.get(f"/studies/{study.id}/rating/practice").text
    assert re.findall(r"<td>(P\d)</td>", practice) == ["P1", "P2", "P3"]


def test_a_large_studys_overview_rests_on_some_of_its_items(session, monkeypatch):
    study = build_heatmap_study(session, small_map_run(session, pages=10))
    monkeypatch.setattr(progress, "_GLANCE", 40)
    [(_question, alpha)] = progress.glance_at(
        session, study, progress.progress_of(session, study)
    ).alphas
    assert alpha.n == 8


def test_the_last_revision_stands_with_all_of_its_time(session, join):
    study, tokens = opened_study(session, small_map_run(session), **FEW)
    rater = ClientRater(join(tokens[0]))
    rater.send(rater.submission({"score": "×"}, seconds=3))
    rater.send(rater.submission({"score": "✓"}, 0, seconds=1.5))
    [rating] = rows_of(study_records(session, study).judgments)
    assert (rating.rater, rating.group, rating.value, rating.seconds) == (
        "P1",
        "researcher",
        "✓",
        4.5,
    )


def test_not_asked_skipped_and_not_applicable_stay_apart(session, join):
    design = {"without_explanation": True, "items": 4, "practice": 0, "checks": 0, "decoys": 0}
    study, tokens = opened_study(session, field_run(session), repeats=0, **design)
    rater = ClientRater(join(tokens[0]))
    full = {"verdict": "right", "several": "no", "verifiability": "4"}
    skipped = next(item["token"] for item in rater.items.values() if item["slots"][0]["explained"])

    def answer(item):
        return (
            {}
            if item["token"] == skipped
            else full
            if item["slots"][0]["explained"]
            else {"verdict": "wrong"}
        )

    rater.finish(answer)
    records = replace(study_records(session, study), blind=False)
    again = analyse_ratings(Upload("raw.csv", raw_csv(records))).report()
    for report in rating_report(records), again:
        assert "Skips of main items, which count as missing: 1." in report.methods
        assert table_of(report, "raters")["P1"]["Main items"] == 3
    assert b"group: researcher; experience: " in raw_csv(records)
    ratings = rows_of(records.main)
    assert Counter((r.explained, r.question, r.value) for r in ratings) == {
        (True, "verdict", "right"): 1,
        (True, "several", "no"): 1,
        (True, "consistency", None): 1,
        (True, "verifiability", "4"): 1,
        (False, "verdict", "wrong"): 2,
    }
    for rating in ratings:
        assert bool(rating.method) == rating.explained
        # The metrics of a wrong prediction are the gold span's, whose explanation nobody saw.
        assert bool(rating.metrics) == (rating.explained and rating.correct)
        truth = "right" if rating.correct else "wrong"
        assert rating.expected == (truth if rating.question == "verdict" else None)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (None, None),
        ("check", "failed more than 0 of the attention checks"),
        ("skipped check", "failed more than 0 of the attention checks"),
        ("repeat", "gave the same answer on under 100% of the repeats"),
        ("haste", "took a median of under 1 s an item"),
        ("skipped main", "finished under 80% of the items"),
    ],
)
def test_each_exclusion_rule_catches_its_own_fault(session, join, fault, reason):
    rules = {"max_failed_checks": 0, "min_repeat_agreement": 1}
    rules |= {"min_median_seconds": 1, "min_completed": 0.8}
    study, tokens = opened_study(session, small_map_run(session), exclusions=rules, **FEW)

    def answer(sent):
        item, repeat = item_of(session, sent)
        role = "repeat" if repeat else item.role
        right = SCALE.index(item.expected or "✓")
        return {} if fault == f"skipped {role}" else {"score": SCALE[right - (fault == role)]}

    ClientRater(join(tokens[0])).finish(answer, seconds=0.5 if fault == "haste" else 2)
    records = study_records(session, study)
    assert records.excluded == ({"P1": reason} if fault else {})
    passed = table_of(rating_report(records), "raters")["P1"]["Checks passed"]
    assert passed.value == ("check" not in str(fault))


def test_a_blind_export_cannot_be_joined_to_the_preview(session, client, join):
    study, tokens = opened_study(session, field_run(session, pages=20), items=12)
    ClientRater(join(tokens[0])).finish(lambda _item: {})
    own = session.scalars(select(Assignment.item_id).order_by(Assignment.position)).all()
    previewed = [each.turn.id for each in preview_of(session, study)]
    assert own != previewed
    assert set(own) == set(previewed)
    export = client.get(f"/studies/{study.id}/report/download?format=raw.csv", buffered=True)
    rows = csv.DictReader(io.StringIO(export.text))
    telling = ("target", "correct", "expected", "condition", "model", "method", "layer")
    assert {row[key] for row in rows if row["role"] == "main" for key in telling} == {""}


def test_results_by_method_need_an_unblinding_which_is_logged_and_reported(
    session, client, organiser, blindmark
):
    run = small_map_run(session, pages=10, methods=("zqfirst", "zqsecond"))
    study = build_heatmap_study(session, run, [organiser])
    session.commit()
    report = f"/studies/{study.id}/report"
    assert "zqfirst" not in client.get(report).text
    assert client.post(f"/studies/{study.id}/rating/unblind").status_code == 302
    assert "zqfirst" in client.get(report).text
    assert "was unblinded on" in client.get(report).text
    assert ("organiser", "unblinded") in [(e.actor, e.action) for e in latest_events(session)]
    assert "still blind" in blindmark("rating", "unblind", study.id, "--yes", fails=True).output


def test_the_demos_rubric_study_is_simulated_counterbalanced_and_can_be_unblinded(
    session, blindmark
):
    study = build_rubric_study(session, field_run(session, pages=20))
    session.commit()
    records = study_records(session, study)
    assert {rating.rater for rating in rows_of(records.judgments)} == records.facts.simulated
    verdicts = [
        r for r in rows_of(records.judgments) if (r.role, r.question) == ("main", "verdict")
    ]
    assert set(Counter(r.item for r in verdicts).values()) == {3}
    assert set(Counter((r.rater, r.page, r.target) for r in verdicts).values()) == {1}
    assert records.blind
    assert records.facts.versions == {}
    blindmark("rating", "unblind", study.title, "--yes")
    status = json.loads(blindmark("rating", "status", study.id, "--json").output)
    assert not status["blind"]
    assert status["raters"][0]["background"].keys() == {"group", "experience"}
    assert [rater["done"] for rater in status["raters"]] == [38] * 6


@pytest.mark.parametrize(
    ("choices", "labels", "scores"),
    [
        (["low", "high"], ("low", "high"), (1, 2)),
        ([10, 5, 0], ("0", "5", "10"), (0, 5, 10)),
        ([{"value": "a", "score": 1}, {"value": "b", "score": 0}], ("b", "a"), (0, 1)),
    ],
)
def test_a_scale_is_reported_from_low_to_high(choices, labels, scores):
    scale = ChoiceQuestion(name="q", prompt="?", choices=choices).scale()
    assert (scale.labels, scale.scores) == (labels, scores)


def test_the_methods_say_that_a_run_was_stopped_early(session):
    study, _tokens = opened_study(session, run := small_map_run(session), **FEW)
    assert "stopped early" not in " ".join(study_records(session, study).facts.design)
    run.job = Job(kind="run", title="maps", params=Variant({}), state="cancelled")
    assert "stopped early" in " ".join(study_records(session, study).facts.design)


def test_someone_excluded_before_any_answer_is_listed_with_the_reason(session, join):
    rules = {"min_completed": 0.5}
    study, tokens = opened_study(session, small_map_run(session), exclusions=rules, **FEW)
    ClientRater(join(tokens[0]))
    ClientRater(join(tokens[1])).finish(lambda item: {"score": "✓"})
    report = rating_report(study_records(session, study))
    assert "Raters excluded from the main figures: 1 of 2." in report.methods
    listed = [(row["Main items"], row["Excluded"]) for row in table_of(report, "raters").values()]
    assert listed == [(0, "finished under 50% of the items"), (6, None)]


def test_an_arm_without_explanations_has_seen_no_decoy(session, join):
    trust = {"name": "trust", "prompt": "Trust?", "choices": [1, 2, 3], "about_explanation": False}
    protocol = {"title": "Judge", "instructions": "Look.", "questions": [trust]}
    design = FEW | {"protocol": protocol, "arms": "condition", "without_explanation": True}
    study, tokens = opened_study(session, classifier_run(session), people=2, **design)
    for token in tokens:
        rater = ClientRater(join(token))
        rater.finish(lambda item: {"trust": "1" if item["slots"][0]["explained"] else "3"})
    records = replace(study_records(session, study), blind=False)
    decoys = records.judgments.having(role="decoy")
    assert set(zip(decoys["value"], decoys["method"], strict=True)) == {("1", "random"), ("3", "")}
    report = rating_report(records)
    row = table_of(report, "controls-trust")["decoy"]
    assert (row["Judgments"], row["Mean score"].value) == (1, 1)
    means = [own["Mean score of decoys"] for own in table_of(report, "influence-trust").values()]
    assert [mean.value for mean in means if mean] == [1]

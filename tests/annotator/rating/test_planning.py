import hashlib
import json
import random

import pytest
from sqlalchemy import select, update

from annotator.core.errors import USER_ERRORS
from annotator.core.json_columns import Variant
from annotator.rating.designs import design_of, settings_of
from annotator.rating.records import study_records
from annotator.rating.tables import Slot, Trial
from annotator.runs.export import scores_csv
from annotator.runs.tables import Explanation, RunPage
from annotator.studies.opening import open_study
from annotator.studies.operations import close_study, create_study
from annotator.studies.tables import Study
from annotator.team.operations import add_organiser
from assessment.report.formats import render
from assessment.report.ratings import rating_report
from tests.factories.analysis import table_of
from tests.factories.forms import Form, press, words
from tests.factories.rating import NO_CONTROLS, ClientRater, field_run, opened_study, small_map_run

FOUR = ("deeplift", "gradcam", "lrp", "rise")
PAIRED = {"paired": True, "items": 24, "raters": 4, **NO_CONTROLS}


@pytest.fixture
def run(session):
    return small_map_run(session, pages=6, layers=("FL",))


def draft(session, organiser, title="Draft", **design):
    design = {"runs": ["maps"], "protocol": "heatmap", **PAIRED, **design}
    study = create_study(
        session, kind="rating", title=title, design=design, seed=3, owners=[organiser]
    )
    session.commit()
    return study


def plan_of(blindmark, study, *options):
    return json.loads(blindmark("study", "plan", study.id, "--json", *options).stdout)


def rated(session, run, join, **design):
    """A closed study, rated at random."""
    study, tokens = opened_study(session, run, people=4, title="Pilot", **PAIRED | design)
    rng = random.Random(0)
    for token in tokens:
        ClientRater(join(token)).finish(lambda _item: {"score": rng.choice(["×", "✓", "✓✓"])})
    close_study(session, study)
    session.commit()
    return study


def test_the_command_gives_the_power_the_smallest_effect_and_the_raters(
    session, organiser, run, blindmark
):
    study = draft(session, organiser)
    plan = plan_of(blindmark, study, "--effect", "0.25")
    assert list(plan["primary"].values()) == ["score", False, "method", "gradcam", "lrp"]
    assert plan["power"] < 0.8 < plan_of(blindmark, study, "--effect", "0.6")["power"]
    smallest = plan_of(blindmark, study, "--effect", plan["detectable_effect"])
    assert smallest["power"] == pytest.approx(0.8, abs=1e-3)
    enough = draft(
        session, organiser, "Enough", raters=plan["raters_for_80"], plan={"effect": 0.25}
    )
    assert plan_of(blindmark, enough)["power"] >= 0.8
    tiny = plan_of(blindmark, study, "--effect", "0.01")
    assert (tiny["raters_for_80"], "more items" in tiny["raters_for_80_reason"]) == (None, True)
    said = blindmark("study", "plan", "Draft").output
    assert "“Grad-CAM” against “LRP”" in said
    assert "from Blindmark's defaults" in said
    for effect in ("0", "-1", "nan", "10"):
        refusal = blindmark("study", "plan", "Draft", "--effect", effect, fails=True).output
        assert "above 0 and at most 1" in refusal


def test_the_overview_shows_the_commands_figures_and_tries_other_effects(
    session, organiser, run, client, blindmark
):
    study = draft(session, organiser)
    address, plan = f"/studies/{study.id}/rating", plan_of(blindmark, study, "--effect", "0.25")
    page = client.get(f"{address}?effect=0,25")
    assert f"Power{int(100 * plan['power'])}%" in words(page)
    assert f"Raters needed{plan['raters_for_80']}" in words(page)
    assert page.text.count("</title></circle>") == len(plan["curve"]) > 5
    refused = words(client.get(f"{address}?effect=lots"))
    assert "above 0 and at most 1" in refused
    assert "For a difference of 0.1;" in refused


@pytest.mark.parametrize(
    ("design", "warning"),
    [
        ({}, "α will be undefined. Plan 8 raters"),
        ({"raters": 8, "raters_per_item": 1}, "Give each item two or more"),
        ({"paired": False, "raters": 1}, "no interval: there are too few raters"),
        ({"items": 1, "raters": 8}, "no interval: there are too few pages"),
        ({"items": 1, "paired": False}, "no interval: the sample lacks one of the two"),
    ],
)
def test_a_design_that_cannot_give_its_figures_is_told_before_it_opens(
    session, organiser, client, blindmark, design, warning
):
    small_map_run(session, pages=6, layers=("FL",), methods=FOUR)
    study = draft(session, organiser, **design)
    page = client.get(f"/studies/{study.id}/rating").text
    assert page.count(warning) == 2  # The notice, and the question that the button asks.
    assert warning in " ".join(plan_of(blindmark, study)["obstacles"])
    output = blindmark("study", "open", study.id).output
    assert output.index(warning) < output.index("open.")


def test_a_sound_design_gets_no_warning_and_one_method_no_plan(
    session, organiser, run, client, blindmark
):
    assert plan_of(blindmark, draft(session, organiser, plan={"effect": 0.5}))["obstacles"] == []
    single = draft(session, organiser, "Single", methods=["lrp"])
    plan = plan_of(blindmark, single)
    assert [plan[key] for key in ("power", "raters_for_80", "detectable_effect")] == [None] * 3
    assert "no two methods" in plan["power_reason"]
    assert "no primary comparison" in client.get(f"/studies/{single.id}/rating").text
    open_study(session, single)
    assert "every comparison is exploratory" in blindmark("study", "preregister", single.id).stdout


def test_methods_with_layers_of_their_own_and_verdicts_without_truth_are_told(
    session, organiser, run, blindmark
):
    session.execute(update(Explanation).filter_by(method="lrp").values(layer="input"))
    session.execute(update(Explanation).values(correct=None))
    study = draft(session, organiser, paired=False, protocol="rubric")
    first, second, _power = plan_of(blindmark, study)["obstacles"]
    assert ("no ground truth" in first, "also differs in: layer" in second) == (True, True)
    assert "use runs that explain both sides alike" in second


def test_opening_freezes_the_drafts_very_preregistration(
    session, organiser, run, client, blindmark
):
    plan = {"contrast": ["LRP", "Grad-CAM"], "effect": 0.2}
    study = draft(session, organiser, "계획", plan=plan, completion_code="PAY-ME")
    address = f"/studies/{study.id}/rating"
    before = client.get(f"{address}/preregistration.txt", headers={"Accept-Language": "ko"}).data
    open_study(session, study)
    session.execute(update(Explanation).values(correct=None))
    session.commit()
    written, digest = (
        blindmark("study", "preregister", study.id),
        hashlib.sha256(before).hexdigest(),
    )
    assert written.stdout_bytes == client.get(f"{address}/preregistration.txt").data == before
    assert digest in written.stderr
    assert digest in client.get(address).text
    text = " ".join(before.decode().split())
    for part in ("“LRP” against “Grad-CAM”", "difference of 0.2", "seed = 3", "Satterthwaite"):
        assert part in text
    assert "PAY-ME" not in text
    assert "registration" not in blindmark("study", "design", study.id).stdout


def test_the_report_marks_the_plan_once_the_study_is_no_longer_blind(session, run, join, blindmark):
    study = rated(session, run, join, plan={"contrast": ["lrp", "gradcam"]})
    records = study_records(session, study)
    digest = hashlib.sha256(blindmark("study", "preregister", study.id).stdout_bytes).hexdigest()
    assert (records.plan.first, records.plan.second, records.plan.digest) == (
        "lrp",
        "gradcam",
        digest,
    )
    report = rating_report(records)
    assert table_of(report, "differences-method-score")["gradcam", "lrp"]["Analysis"] == "planned"
    assert digest in report.methods


def test_a_study_that_opened_without_a_plan_reports_whole(session, run, join, client, blindmark):
    study = rated(session, run, join)
    study.design = Variant(
        {key: value for key, value in settings_of(study).items() if key != "plan"}
    )
    blank = (Explanation.method == "gradcam") & (Explanation.target == "body")
    session.execute(update(Explanation).where(blank).values(ratable=False))
    session.commit()
    assert "favoured its method Grad-CAM: 6" in words(client.get(f"/studies/{study.id}/rating"))
    report = rating_report(study_records(session, study))
    assert [row["Explanations"] for row in table_of(report, "kept-out").values()] == [6]
    assert "Analysis" not in table_of(report, "differences-method-score")["gradcam", "lrp"]
    assert "pre-registration" not in client.get(f"/studies/{study.id}/rating").text
    assert "without a pre-reg" in blindmark("study", "preregister", study.id, fails=True).output


def test_a_pilot_gives_the_variances_and_can_then_be_deleted(
    session, organiser, run, join, client, blindmark
):
    pilot, study = rated(session, run, join), draft(session, organiser)
    tried = plan_of(blindmark, study, "--pilot", "pilot")
    # Answers at random have the standard deviation of 0, 0.6 and 1. Four raters rule out little.
    assert tried["sd"]["residual"] == pytest.approx(0.41, abs=0.06)
    assert min(tried["sd"].values()) > 0.05
    address = f"/studies/{study.id}/rating/design"
    page = press(client, address, "Save the design", **{"plan.pilot": "Pilot"})
    assert "from pilot study 1 (raters: 4)" in words(page)
    blindmark("study", "delete", pilot.id, "--yes")
    press(client, address, "Save the design")
    assert plan_of(blindmark, study) == tried
    edit = {"plan.sd.residual": "0.05"}
    assert "no longer the pilot's" in words(press(client, address, "Save the design", **edit))
    page = press(client, address, "Save the design", **edit | {"plan.source": "a guess"})
    assert "from a guess" in words(page)


def test_a_pilot_must_be_ones_own_on_view_and_on_the_same_scale(
    session, organiser, run, join, client
):
    pilot = rated(session, run, join)
    opened_study(session, run, title="Blind")
    with pytest.raises(USER_ERRORS, match="no closed or unblinded rating study “Blind”"):
        draft(session, organiser, plan={"pilot": "Blind"})
    question = {"name": "score", "prompt": "Good?", "choices": [1, 2, 3, 4, 5]}
    protocol = {"title": "Own", "instructions": "", "questions": [question]}
    with pytest.raises(USER_ERRORS, match="did not ask “score” on the same scale"):
        draft(session, organiser, plan={"pilot": "Pilot"}, protocol=protocol)
    study = draft(session, organiser)
    pilot.owners = [add_organiser(session, "another")]
    session.commit()
    form = Form(client, f"/studies/{study.id}/rating/design", "Save the design")
    refused = form.send(**{"plan.pilot": "Pilot"})
    assert (refused.status_code, "There are: none yet" in refused.text) == (404, True)


def test_the_form_and_a_file_set_the_plan_and_keep_it(
    session, organiser, run, client, blindmark, tmp_path
):
    (path := tmp_path / "study.toml").write_text(
        'kind = "rating"\ntitle = "T"\nruns = "maps"\nprotocol = "heatmap"\n'
        '[plan]\ncontrast = "LRP, Grad-CAM"\neffect = 0,3\n[plan.sd]\nrater_factor = 0.2\n'
    )
    blindmark("study", "create", path)
    study = session.scalar(select(Study))
    made, address = design_of(study).plan, f"/studies/{study.id}/rating/design"
    assert (made.contrast, made.effect, made.sd.rater_factor) == (("lrp", "gradcam"), 0.3, 0.2)
    assert "two different levels" in words(
        press(client, address, "Save", **{"plan.contrast.1": "lrp"})
    )
    assert "at most 1" in words(press(client, address, "Save", **{"plan.effect": "20"}))
    press(client, address, "Save", **{"plan.sd.page": "0"})
    session.refresh(study)
    assert design_of(study).plan.model_dump(exclude={"sd"}) == made.model_dump(exclude={"sd"})
    assert design_of(study).plan.sd.by_term() == {"rater:factor": 0.2, "page": 0}


def test_a_blank_map_stays_in_and_what_is_kept_out_is_counted(session, organiser, run, client):
    blank = (Explanation.method == "gradcam") & (Explanation.target == "body")
    session.execute(
        update(Explanation).where(blank | (Explanation.target == "gloss")).values(ratable=False)
    )
    session.execute(update(RunPage).values(summary=Variant({"flagged": ["gloss"]})))
    lone = select(Explanation).filter_by(method="gradcam", target="decoration").limit(1)
    session.delete(session.scalar(lone))
    study = draft(session, organiser, raters=2)
    address = f"/studies/{study.id}/rating"
    for _state in ("draft", "open"):
        page = words(client.get(address))
        assert "stay in the sample (Grad-CAM: 6)" in page
        assert "may be inverted Grad-CAM: 6 LRP: 6" in page
        assert "to pair it with LRP: 1" in page
        open_study(session, study)
    drawn = session.scalars(
        select(Explanation.method).join(Slot).join(Trial).filter(Explanation.target == "body")
    )
    assert sorted(drawn) == ["gradcam"] * 6 + ["lrp"] * 6
    assert b"Grad-CAM" not in render(rating_report(study_records(session, study)), "json")
    close_study(session, study)
    report = rating_report(study_records(session, study))
    counts = [row["Explanations"] for row in table_of(report, "kept-out").values()]
    assert counts == [6, 1, 6]
    assert "stay in the sample (Grad-CAM: 6)" in report.methods
    exported = scores_csv(session, run).decode().splitlines()
    assert {line.split(",")[1] for line in exported if line.split(",")[5] == "False"} == {"gloss"}


def test_a_field_without_a_prediction_is_kept_out_and_counted(session, organiser, blindmark):
    field_run(session, "maps")
    session.execute(update(Explanation).filter_by(target="total").values(ratable=False))
    plan = plan_of(blindmark, draft(session, organiser, protocol="rubric"))
    assert [tuple(row.values()) for row in plan["kept_out"]] == [
        (method, "the model predicted no value", 6) for method in ("occlusion", "rollout_span")
    ]

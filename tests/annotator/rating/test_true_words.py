"""What the pages say of a rating study is so."""

import csv
import io
import json
import shutil
from datetime import timedelta

import pytest
from PIL import Image
from sqlalchemy import select

from annotator.audit.tables import Event
from annotator.rating.tables import Assignment, Rater, Trial
from annotator.reports.operations import study_report
from annotator.studies.operations import close_study
from annotator.studies.places import set_places
from annotator.studies.tables import Study
from tests.factories.classification import classifier_run
from tests.factories.forms import Form, press, words
from tests.factories.questions import TRUST
from tests.factories.rating import NO_CONTROLS, ClientRater, field_run, opened_study, small_map_run

HIT = {"score": "✓"}
RELY = {"name": "rely", "prompt": "I would rely on it."}
NEW = "/studies/new/rating?run=maps"


@pytest.fixture
def run(session, organiser):
    return small_map_run(session)


def overview(client, study):
    return words(client.get(f"/studies/{study.id}/rating"))


def test_skipping_earns_no_code_and_is_not_counted_as_answering(client, session, run, join):
    study, tokens = opened_study(session, run, items=12, completion_code="C0DE", **NO_CONTROLS)
    rater = ClientRater(join(tokens[0]))
    rater.finish(lambda item: HIT if item["position"] == 5 else {})
    ending = rater.reply["ending"]
    assert (ending["completion"], ending["owed"], len(ending["skipped"])) == (None, 9, 11)
    assert "1 / 12 11" in overview(client, study)
    rater.items = {item["position"]: item for item in ending["skipped"]}
    for position in list(rater.items)[:9]:
        assert rater.reply["ending"]["completion"] is None
        rater.send(rater.submission(HIT, position))
    assert rater.reply["ending"]["completion"]["code"] == "C0DE"
    assert "10 / 12 2" in overview(client, study)
    close_study(session, study)
    session.commit()
    assert "C0DE" in rater.client.get(rater.address, follow_redirects=True).text


def test_uneven_parts_are_given_as_a_range(client, session, run, join):
    design = NO_CONTROLS | {"items": 10, "raters": 4, "raters_per_item": 3}
    study, tokens = opened_study(session, run, people=4, **design)
    for token in tokens:
        ClientRater(join(token))
    assert sorted(session.scalars(select(Rater.turns))) == [7, 7, 8, 8]
    assert "Items for a rater7–8" in overview(client, study)


def test_no_rule_is_stated_for_checks_that_were_cut(client, session, organiser):
    run = small_map_run(session, pages=1)
    study, _tokens = opened_study(session, run, checks=1, exclusions={"max_failed_checks": 0})
    text = overview(client, study)
    assert ("attention checks (0)" in text, "exclude a rater" in text) == (True, False)


@pytest.mark.parametrize(("allowed", "warned"), [(0, True), (1, False)])
def test_a_crowds_organiser_hears_of_prolifics_two_failures(client, session, run, allowed, warned):
    design = NO_CONTROLS | {"items": 28, "checks": 2, "once_per_prediction": False}
    study, _tokens = opened_study(session, run, **design, exclusions={"max_failed_checks": allowed})
    set_places(session, study, 5)
    session.commit()
    assert ("only after two failed attention checks" in overview(client, study)) == warned


@pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed")
def test_a_check_carries_its_whole_instruction_legibly_on_a_phone(session, run, join):
    import pytesseract

    _study, tokens = opened_study(session, run, **NO_CONTROLS | {"items": 1, "checks": 1})
    rater = ClientRater(join(tokens[0]))
    query = select(Assignment.position, Trial.expected).join(Trial).where(Trial.role == "check")
    position, expected = session.execute(query).one()
    image = Image.open(io.BytesIO(rater.image(position, "top").data)).convert("RGB")
    image.thumbnail((390, 390))
    middle = image.crop((10, 10, image.width - 10, image.height - 10))
    read = " ".join(pytesseract.image_to_string(middle, config="--psm 6").split())
    assert "This is an attention check" in read
    assert f"choose answer number {['×', '✓', '✓✓'].index(expected) + 1}" in read


def test_reopening_asks_first_and_is_dated_and_logged_as_itself(client, session, run):
    study, _tokens = opened_study(session, run)
    close_study(session, study)
    closed = study.closed_at = study.closed_at - timedelta(days=1)
    session.commit()
    assert (
        "the report will say that it was unblinded"
        in client.get(f"/studies/{study.id}/rating").text
    )
    press(client, f"/studies/{study.id}", "Reopen study")
    session.expire_all()
    assert study.unblinded_at > closed + timedelta(hours=23)
    assert (
        session.scalars(select(Event.action).order_by(Event.id.desc())).first() == "study reopened"
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"methods": None}, "methods: tick at least one"),
        ({"practice": ""}, "practice: this should be a whole number"),
        (
            {"protocol.questions.1.prompt": "Sharp?", "protocol.questions.1.choices.2.label": "No"},
            "“Sharp?”: Fill in “Answer” in row 3",
        ),
        ({"protocol.questions.1.choices.0.value": "yes"}, "Type the question"),
    ],
)
def test_what_is_emptied_or_half_filled_is_refused_in_the_forms_words(
    client, session, run, change, message
):
    refused = Form(client, NEW, "Create study").send(**change)
    assert (refused.status_code, message in words(refused)) == (400, True)
    assert session.scalar(select(Study)) is None


def test_a_report_counts_who_was_erased_and_when(client, session, run, join, blindmark):
    study, tokens = opened_study(session, run, items=2, **NO_CONTROLS)
    for token in tokens:
        ClientRater(join(token)).finish(lambda _item: HIT)
    blindmark("study", "erase", study.id, "P1", "--yes")
    blindmark("study", "close", study.id)
    blindmark("study", "erase", study.id, "P2", "--yes")
    report = words(client.get(f"/studies/{study.id}/report"))
    assert "in no figure: 2. Of those, erased after the study was closed or unblinded: 1." in report
    assert ("cannot be told apart" in report, "cannot be tested" in report) == (False, True)


def closed_methods(session, study):
    close_study(session, study)
    session.commit()
    return study_report(session, study).methods


@pytest.mark.parametrize(
    ("argument", "design", "is_beside"),
    [
        ("maps", {"protocol": "decision"}, True),
        ("maps", {"protocol": "decision", "without_explanation": False}, True),
        ("pictures", {"protocol": "simulation"}, True),
        ("scores", {"protocol": "decision"}, False),
        ("maps", {"protocol": "plausibility"}, False),
    ],
)
def test_the_methods_say_where_the_image_stood_beside_its_explanation(
    session, argument, design, is_beside
):
    run = classifier_run(session, argument=argument)
    study, _tokens = opened_study(session, run, items=6, raters=4, **design)
    assert ("Beside each explanation" in closed_methods(session, study)) == is_beside


def test_the_methods_count_no_skip_as_a_judgment_and_nothing_of_the_excluded(session, run, join):
    design = NO_CONTROLS | {"items": 4, "practice": 2, "exclusions": {"min_median_seconds": 1}}
    study, tokens = opened_study(session, run, **design)
    for token, seconds in zip(tokens, (2, 2, 0.5), strict=True):
        rater = ClientRater(join(token))
        rater.finish(lambda item: {} if item["position"] in (0, 2) else HIT, seconds=seconds)
    methods = closed_methods(session, study)
    assert "2 raters gave 6 judgments" in methods
    assert "which count as missing: 2." in methods
    assert "Judgments of controls (practice: 2)" in methods


@pytest.mark.parametrize("is_full", [True, False])
def test_the_methods_name_only_the_analyses_that_were_made(session, join, is_full):
    asked = TRUST if is_full else TRUST | {"when": "after", "questions": [RELY]}
    design = {"arms": "condition" if is_full else "none", "questionnaires": [asked]}
    protocol = {"preset": "decision", "first_answer": is_full}
    study, tokens = opened_study(
        session, classifier_run(session), people=4, protocol=protocol, items=2, raters=6, **design
    )
    for token in tokens:
        ClientRater(join(token)).finish(lambda item: dict.fromkeys(item["asked"], "1"))
    methods = closed_methods(session, study)
    for analysis in ("arms are compared", "paired t", "Cronbach", "leaves out the first answer"):
        assert (analysis in methods) == is_full


def test_a_blind_export_does_not_tell_the_conditions_apart(client, session, organiser, join):
    design = NO_CONTROLS | {"items": 4, "without_explanation": True, "raters": 2}
    study, tokens = opened_study(session, field_run(session), people=2, **design)
    rest = {"several": "no", "verifiability": "3"}
    for token in tokens:
        ClientRater(join(token)).finish(
            lambda item: {"verdict": "right"} | (rest if item["slots"][0]["explained"] else {})
        )
    raw = client.get(f"/studies/{study.id}/report/download?format=raw.csv").data.decode("utf-8-sig")
    rows = [(row["question"], row["seconds"]) for row in csv.DictReader(io.StringIO(raw))]
    assert rows == [("verdict", "")] * 8
    assert client.get(f"/studies/{study.id}/report").status_code == 200


def test_no_smallest_effect_is_larger_than_its_scale(session, run, blindmark):
    study, _tokens = opened_study(session, run, items=4, raters=2, **NO_CONTROLS)
    plan = json.loads(blindmark("study", "plan", study.id, "--json").stdout)
    assert (plan["detectable_effect"], plan["power"] < 0.2) == (None, True)

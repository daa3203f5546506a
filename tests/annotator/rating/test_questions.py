"""Every kind of question, and questionnaires, from a design to the exports."""

import csv
import io
import tomllib

import lxml.html
import openpyxl
import pytest
import tomlkit
from sqlalchemy import select

from annotator.core.errors import USER_ERRORS
from annotator.rating.designs import design_of, frozen_registration
from annotator.rating.progress import progress_of
from annotator.rating.records import study_records
from annotator.rating.tables import Assignment, Slot, Trial
from annotator.reports.operations import export_report
from annotator.studies.operations import close_study, create_study, find_study
from assessment import analyse_ratings
from assessment.analysis import Upload
from assessment.files.csv_export import restore
from assessment.report.questionnaires import questionnaire_section
from assessment.report.ratings import rating_report
from tests.factories.analysis import table_of
from tests.factories.classification import classifier_run
from tests.factories.forms import Form
from tests.factories.questions import CLOSING, EVERY_KIND, SLIDER, TRUST
from tests.factories.rating import FEW, NO_CONTROLS, ClientRater, opened_study, small_map_run

SAID = {"clarity": "10", "faults": "other\nnoisy", "remark": "Pale", "cover": "70", "size": "12.5"}
SAID |= {"rely": "3", "wary": "1", "helped": "A lot", "score": "✓", "preference": "left"}
WRITTEN = [
    "=HYPERLINK(1)",
    "<script>alert(1)</script> & <b>",
    "\\input{x} 100% $_^#~",
    'two\nlines, "quoted"\tand 한글 😀',
    "007",
    "N/A",
]


def answering(**changes):
    return lambda item: {name: (SAID | changes).get(name, "1") for name in item["asked"]}


def raw_rows(session, study):
    [raw] = export_report(session, study, ["raw.csv"])
    return list(csv.DictReader(io.StringIO(raw.decode("utf-8-sig"), newline="")))


def test_a_bad_answer_is_refused_with_its_limits(session, join):
    run = small_map_run(session)
    _study, tokens = opened_study(session, run, items=1, protocol=EVERY_KIND, **NO_CONTROLS)
    rater = ClientRater(join(tokens[0]))
    for name, values, rule in [
        ("clarity", ["11", ""], "How clear"),
        ("faults", ["other\nother", "other\nx", "other\n", "other\nnoisy\ntoo wide"], "up to 2"),
        ("remark", ["", " \n", "x" * 201, "a\0", "a\uffff"], "up to 200 characters"),
        ("cover", ["", "101", "-1", "0.5", "nan", "1e1", "٣", "3\n"], "whole number from 0 to 100"),
        ("size", ["0.25", "9" * 400], "from 0 to 2000, in steps of 0.5"),
    ]:
        for value in values:
            refused = rater.post(rater.submission(answering(**{name: value})(rater.items[0])))
            assert (refused.status_code, rule in refused.json["error"]) == (400, True), value


def test_what_was_said_before_the_items_stands_once_one_is_answered(session, join):
    design = NO_CONTROLS | {"items": 2, "questionnaires": [TRUST]}
    _study, tokens = opened_study(session, small_map_run(session), **design)
    rater = ClientRater(join(tokens[0]))
    for revision in (1, 2):
        said = rater.submission({"rely": "1", "wary": "1"}, 0, revision=revision)
        assert rater.send(said)["stale"] == []
    rater.send(rater.submission({"score": "✓"}))
    late = rater.submission({"rely": "3", "wary": "3"}, 0, revision=3)
    assert rater.send(late)["stale"] == [late["token"]]
    assert rater.send(said)["stale"] == []


def test_free_text_stays_text_and_is_withheld_while_blind(
    session, join, client, blindmark, tmp_path
):
    design = NO_CONTROLS | {"items": 3, "practice": 1, "questionnaires": [TRUST, CLOSING]}
    run, people = small_map_run(session), len(WRITTEN)
    study, tokens = opened_study(session, run, people=people, protocol=EVERY_KIND, **design)
    for number, (token, text) in enumerate(zip(tokens, WRITTEN, strict=True)):
        said = answering(remark=text, helped=text, cover=str(number), rely=str(1 + number % 3))
        ClientRater(join(token)).finish(said)
    pages = [f"/studies/{study.id}/rating", f"/studies/{study.id}/rating/practice"]
    shown = [client.get(page) for page in pages]
    assert [page.status_code for page in shown] == [200, 200]
    blind = [*export_report(session, study, ["html", "raw.csv"]), *(page.data for page in shown)]
    assert not [each for each in blind if b"HYPERLINK" in each]

    close_study(session, study)
    session.commit()
    rows = raw_rows(session, study)
    for question in ("remark", "helped"):
        cells = {row["value"] for row in rows if row["question"] == question}
        assert (set(map(restore, cells)), "'=HYPERLINK(1)" in cells) == (set(WRITTEN), True)
    assert {row["value"] for row in rows if row["question"] == "faults"} == {'["noisy", "other"]'}
    html, xlsx, tex, raw = export_report(session, study, ["html", "xlsx", "tex", "raw.csv"])
    for page in (html.decode(), client.get(pages[1]).text):
        assert set(WRITTEN) <= {cell.text for cell in lxml.html.fromstring(page).iter("td", "th")}
    cells = [c for sheet in openpyxl.load_workbook(io.BytesIO(xlsx)) for row in sheet for c in row]
    assert set(WRITTEN) <= {cell.value for cell in cells if cell.data_type == "s"}
    assert b"\\input{x}" not in tex
    assert b"100\\% \\$\\_" in tex
    (tmp_path / "raw.csv").write_bytes(raw)
    read_again = blindmark("agreement", "ratings", tmp_path / "raw.csv", "--json").stdout
    assert f"Answers: {people * 3 * 5}." in read_again


def test_questionnaires_move_no_item_and_count_as_none(session, join):
    run, orders = small_map_run(session), []
    design = FEW | {"break_every": 4, "completion_code": "C0DE", "completion_share": 0.1}
    for questionnaires in ([], [TRUST, CLOSING]):
        title = f"With {len(questionnaires)}"
        study, tokens = opened_study(
            session, run, title=title, questionnaires=questionnaires, **design
        )
        rater = ClientRater(join(tokens[0]))
        query = select(Trial.number, Assignment.pause == "break").join(Assignment)
        query = query.where(Trial.study_id == study.id, Trial.role != "questionnaire")
        orders.append(session.execute(query.order_by(Assignment.position)).all())
    assert orders[0] == orders[1]

    assert rater.post(rater.submission({})).status_code == 400
    rater.finish(lambda item: {} if item["slots"] else answering()(item))
    assert (rater.reply["ending"]["owed"], len(rater.reply["ending"]["skipped"])) == (2, 11)
    assert [(p.answered, p.turns) for p in progress_of(session, study)] == [(0, 11)]
    registration = " ".join(frozen_registration(study).text.split())
    assert "“Trust” is the sum of rely, wary (reversed: wary)" in registration


@pytest.mark.parametrize("protocol", ["pairwise", "distinction", "simulation", "decision"])
def test_every_task_has_questionnaires_and_the_baseline_none_on_explanations(
    session, join, protocol
):
    design = {"protocol": protocol, "items": 3, "questionnaires": [TRUST, CLOSING], **NO_CONTROLS}
    study, tokens = opened_study(session, classifier_run(session), **design)
    for token in tokens:
        ClientRater(join(token)).finish(answering())
    assert len({rater.turns for rater in progress_of(session, study)}) == 1
    close_study(session, study)
    rows = [row for row in raw_rows(session, study) if row["role"] == "questionnaire"]
    assert [row["when"] for row in rows if row["question"] == "wary"] == ["before", "after"] * 3
    records = study_records(session, study)
    arms = {arm.arm for arm in records.arms if arm.joined} or {None}
    asked = {row.get("arm") for row in rows if row["question"] == "helped"}
    assert asked == arms - {"no explanation"}
    assert b"Summed scales" in export_report(session, study, ["html"])[0]
    scale, _when, mean, *_rest = questionnaire_section(records).blocks[0].rows[0]
    assert (scale, mean.value) == ("Trust", 3 + (1 + 3 - 1))


def test_a_slider_can_be_primary_but_not_first_with_checks(session):
    run = small_map_run(session)
    protocol = EVERY_KIND | {"questions": [SLIDER]}
    design = {"runs": [run.name], "protocol": protocol, **FEW}
    with pytest.raises(USER_ERRORS, match="“cover” has none"):
        create_study(session, kind="rating", title="Checked", design=design, owners=[])
    study, _tokens = opened_study(session, run, protocol=protocol, checks=0, plan={"effect": 10})
    registration = frozen_registration(study)
    assert registration.primary.question == "cover"
    assert "the power to find a difference of 10 is" in " ".join(registration.text.split())


def test_a_check_names_the_key_and_the_point_alike_from_0_to_10(session):
    design = NO_CONTROLS | {"items": 2, "checks": 10, "protocol": EVERY_KIND}
    opened_study(session, small_map_run(session), **design)
    checks = session.execute(
        select(Trial.expected, Slot.look).join(Slot).where(Trial.role == "check")
    )
    assert {expected == str(look.root["numeral"]) for expected, look in checks} == {True}


def test_a_study_file_survives_the_form_and_the_registration(session, client, blindmark, tmp_path):
    small_map_run(session)
    settings = {"kind": "rating", "title": "Asked", "runs": ["maps"], "protocol": EVERY_KIND}
    (path := tmp_path / "study.toml").write_text(
        tomlkit.dumps(settings | {"questionnaires": [TRUST, CLOSING]}), encoding="utf-8"
    )
    blindmark("study", "create", path)
    study = find_study(session, "Asked", "rating")
    made = design_of(study)
    assert Form(client, f"/studies/{study.id}/rating/design", "Save").send().status_code == 302
    session.refresh(study)
    assert (design_of(study).protocol, design_of(study).questionnaires) == (
        made.protocol,
        made.questionnaires,
    )
    registered = blindmark("study", "preregister", study.id).stdout.partition("Study file\n")[2]
    again = made.model_validate(
        {k: v for k, v in tomllib.loads(registered).items() if k in dict(made)}
    )
    assert again.questionnaires == made.questionnaires


def test_the_preview_has_questionnaires_and_own_words_are_no_presets(session, client):
    design = NO_CONTROLS | {"items": 2, "questionnaires": [TRUST], "protocol": EVERY_KIND}
    study, _tokens = opened_study(session, small_map_run(session), **design)
    address = f"/studies/{study.id}/rating/preview/0"
    items = client.post(f"{address}/answers", json={}).json["items"]
    assert [len(item["slots"]) for item in items] == [0, 1, 1, 0]
    page = client.get(f"{address[:-2]}?consented", headers={"Accept-Language": "ko"}).text
    assert [word in page for word in ("Not at all", "Neither", "최대 200자")] == [True] * 3


def test_the_methods_name_a_questionnaire_by_its_heading_and_no_absent_control(session, client):
    questionnaire = TRUST | {"title": "You and the model"}
    design = NO_CONTROLS | {"items": 2, "practice": 1, "questionnaires": [questionnaire]}
    study, _tokens = opened_study(session, small_map_run(session), **design)
    page = client.get(f"/studies/{study.id}/rating").text
    assert "The controls for each rater were: practice items (1)." in page
    assert "the questionnaire “You and the model”" in page


def test_a_scale_that_mixes_numbers_and_words_needs_scores(session):
    run = small_map_run(session)

    def drafted(title, choices, **settings):
        question = {"name": "often", "prompt": "How often?", "choices": choices, **settings}
        design = {"runs": [run.name], "protocol": "heatmap"}
        design["questionnaires"] = [{"name": "end", "questions": [question]}]
        study = create_study(session, kind="rating", title=title, design=design)
        return design_of(study).every_question[-1].scale().scores

    with pytest.raises(USER_ERRORS, match="mix numbers and words"):
        drafted("Mixed", [0, 1, 2, "Don't know"])
    scored = [{"value": value, "score": score} for score, value in enumerate([0, 1, "2+"])]
    assert drafted("Scored", scored) == (0, 1, 2)
    assert not drafted("Unordered", [0, 1, "Don't know"], level="nominal")


def test_a_scale_whose_optional_question_all_left_blank_has_no_sum(session, join):
    rely, wary = TRUST["questions"]
    asked = [TRUST | {"when": "after", "questions": [rely, wary | {"optional": True}]}]
    design = {"items": 1, "questionnaires": asked, **NO_CONTROLS}
    study, tokens = opened_study(session, small_map_run(session), **design)
    ClientRater(join(tokens[0])).finish(answering(wary=""))
    close_study(session, study)
    [raw] = export_report(session, study, ["raw.csv"])
    again = analyse_ratings(Upload("raw.csv", raw)).report()
    for report in rating_report(study_records(session, study)), again:
        means = table_of(report, "questionnaire-means")
        assert [means[key, "after"]["Mean"].value for key in ("Trust", "rely")] == [None, 3]

"""Simulated participants in each task. A browser test looks for an effect planted in them."""

import pytest

from annotator.demo.colour_counter import build_counter_run
from annotator.demo.names import VISITOR
from annotator.demo.task_studies import build_task_studies
from annotator.rating.designs import design_of
from annotator.rating.records import study_records
from annotator.rating.seats import take_seat
from annotator.reports.operations import export_report
from annotator.runs.tables import Run
from annotator.studies.operations import close_study
from annotator.studies.participants import seat_of
from tests.factories.classification import classifier_run
from tests.factories.forms import words
from tests.factories.planted import ITEMS, PLANTED, planned_contrast, simulate_people
from tests.factories.rating import NO_CONTROLS, opened_study

COMPARED = {
    "pairwise": {},
    "distinction": {"arms": "method"},
    "simulation": {"methods": ["gradcam"]},
    "decision": {"methods": ["gradcam"]},
}


@pytest.mark.parametrize("task", PLANTED)
def test_with_no_effect_planted_the_report_finds_none(session, task):
    run = classifier_run(session, methods=("gradcam", "occlusion"))
    design = {"protocol": task, "items": ITEMS, **NO_CONTROLS, **COMPARED[task]}
    study, _tokens = opened_study(session, run, people=0, **design)
    simulate_people(session, study, 0)
    close_study(session, study)
    _contrast, estimate, low, high = planned_contrast(*export_report(session, study, ["csv"]))
    assert low < 0 < high
    assert estimate == pytest.approx(0, abs=PLANTED[task][1])


def test_the_demo_has_each_task_without_torch_and_seats_its_visitor_with_explanations(
    home, session, organiser, client
):
    run = session.get_one(Run, build_counter_run(home, pages=32))
    studies = build_task_studies(session, maps=run, answers=run, sorter=run, owners=[organiser])
    organiser.name = VISITOR
    session.commit()
    assert [design_of(study).protocol.task for study in studies] == list(PLANTED)
    for study in studies:
        about = {question.name: question.numbered()[0] for question in design_of(study).background}
        assert take_seat(session, seat_of(session, study, organiser), about).arm != "no explanation"
    session.commit()
    said = words(client.get(f"/studies/{studies[2].id}/rating"))
    assert "goes by the seal" in said
    assert "Occlusion +0.3, Gradient × Input +0.2." in said


def test_simulated_people_answer_every_kind_of_question(session):
    questions = [
        {"kind": "slider", "name": "share", "prompt": "How much?", "max": 1, "step": 0.1},
        {"kind": "several", "name": "faults", "prompt": "Which?", "choices": ["a", "b"]},
        {"kind": "text", "name": "why", "prompt": "Why?"},
    ]
    after = {"name": "end", "questions": [{"name": "ease", "prompt": "Easy?", "choices": [1, 2]}]}
    design = {"protocol": {"preset": "pairwise", "questions": questions}, "questionnaires": [after]}
    study, _tokens = opened_study(session, classifier_run(session, pages=8), people=0, **design)
    simulate_people(session, study, 0, count=1)
    asked = set(study_records(session, study).judgments["question"])
    assert asked == {"preference", "share", "faults", "why", "ease"}

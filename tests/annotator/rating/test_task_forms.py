"""Choosing a task and its runs, its design form, and its overview."""

import re
from typing import Literal

import lxml.html
import pytest
from pydantic import Field
from sqlalchemy import select

from annotator.rating.designs import design_of
from annotator.rating.tables import Assignment, Rater
from annotator.studies.copies import copy_study
from annotator.studies.operations import close_study, create_study, find_study
from annotator.studies.tables import Study
from assessment.tasks.task import TASKS, Task
from tests.factories.classification import classifier_run
from tests.factories.forms import Form, press, words
from tests.factories.kie import rival_run
from tests.factories.rating import ClientRater, field_run, opened_study, small_map_run

NEW = "/studies/new/rating"
LEVELS = {"methods", "layers", "targets"}


class Glimpse(Task):
    """It has settings of its own, and no template."""

    task: str = "glimpse"
    seconds: float = Field(default=1.5, ge=0.1, title="Seconds in view")
    masked: bool = True
    side: Literal["left", "right"] = "right"
    captions: tuple[str, ...] = ("early", "late")

    @classmethod
    def presets(cls):
        questions = [{"name": "seen", "prompt": "Seen?", "choices": ["no", "yes"]}]
        return {"glimpse": cls(title="Catch a glimpse", instructions="", questions=questions)}


def draft(session, organiser, run, **design):
    design = {"runs": [run.name], **design}
    study = create_study(session, kind="rating", title="File", design=design, owners=[organiser])
    session.commit()
    return study


@pytest.mark.parametrize(
    ("task", "make"),
    [
        ("pairwise", small_map_run),
        ("decision", small_map_run),
        ("distinction", rival_run),
        ("simulation", classifier_run),
        ("decision", classifier_run),
        ("pairwise", lambda session: classifier_run(session, argument="scores")),
        ("glimpse", small_map_run),
    ],
)
def test_the_untouched_form_gives_what_the_tasks_name_does(
    session, organiser, client, monkeypatch, task, make
):
    monkeypatch.setitem(TASKS, "glimpse", f"{__name__}:Glimpse")
    run = make(session)
    form = Form(client, f"{NEW}?task={task}&run={run.name}", "Create study")
    assert not set(form.fields) & set(TASKS.load(task).unused)
    assert form.send().status_code == 302
    made = design_of(session.scalar(select(Study))).model_dump(exclude=LEVELS)
    named = draft(session, organiser, run, protocol=task)
    assert made == design_of(named).model_dump(exclude=LEVELS)


@pytest.mark.parametrize(
    "design",
    [
        {
            "protocol": {"preset": "pairwise", "prompt": "Clearer?", "top_words": 9},
            "plan": {"effect": 0.7, "factor": "method", "sd": {"page_factor": 0.2, "item": 1}},
            "once_per_prediction": False,
        },
        {
            "protocol": {"preset": "distinction", "candidates": 3, "show_names": True},
            "arms": "method",
        },
        {
            "protocol": {"preset": "simulation", "sessions": 2, "examples": 3},
            "without_explanation": False,
            "exclusions": {"min_repeat_agreement": 0.5},
        },
        {
            "protocol": {"preset": "decision", "first_answer": False, "region": "none"},
            "arms": "condition",
            "repeats": 2,
        },
    ],
    ids=lambda design: design["protocol"]["preset"],
)
def test_editing_a_draft_keeps_everything(session, organiser, client, design):
    study = draft(session, organiser, classifier_run(session), **design)
    before = design_of(study).model_dump(exclude=LEVELS)
    press(client, f"/studies/{study.id}/rating/design", "Save the design", items="6")
    session.refresh(study)
    assert design_of(study).model_dump(exclude=LEVELS) == before | {"items": 6}


def test_a_task_without_a_template_is_offered_with_its_settings(session, client, monkeypatch):
    monkeypatch.setitem(TASKS, "glimpse", f"{__name__}:Glimpse")
    small_map_run(session)
    assert "Catch a glimpse" in words(client.get(NEW))
    address = f"{NEW}?task=glimpse&run=maps"
    assert "Seconds in view" in words(client.get(address))
    changes = {"protocol.seconds": "0.5", "protocol.masked": None, "protocol.side": "left"}
    press(client, address, "Create study", **changes)
    task = design_of(session.scalar(select(Study))).protocol
    assert (task.seconds, task.masked, task.side) == (0.5, False, "left")
    assert client.get(f"{NEW}?task=unheard-of").status_code == 404


def test_what_a_run_lacks_is_said_beside_it_and_when_it_is_chosen(session, client):
    classifier_run(session, "whole")
    classifier_run(session, "no-rivals", rivals=0)
    small_map_run(session)
    page = client.get(f"{NEW}?task=distinction")
    whole, maps, no_rivals = (
        part.partition("</label>")[0] for part in page.text.split('"run"')[1:]
    )
    assert ("checked" in whole, "This task needs" in whole) == (True, False)
    assert "answers that the model chose among" in maps
    assert "explanations of rival answers" in no_rivals
    refused = client.get(f"{NEW}?task=distinction&run=maps&chosen=")
    assert (refused.status_code, "Create study" in refused.text) == (400, False)
    field_run(session, methods=("occlusion",))
    assert words(client.get(f"{NEW}?task=pairwise")).count("no such pair") == 1


def test_the_plan_speaks_in_the_tasks_units(session, client):
    classifier_run(session)
    address = f"{NEW}?task=pairwise&run=classes"
    spreads = {name for name in Form(client, address, "Create").fields if ".sd." in name}
    assert spreads == {"plan.sd.rater_factor", "plan.sd.page_factor"}
    assert "difference of log strengths" in words(client.get(address))
    said = words(press(client, address, "Create", **{"plan.sd.page_factor": "0.25"}))
    assert "raters' tastes 0.4, pages by level 0.25" in said
    assert "difference of accuracies" in words(client.get(f"{NEW}?task=decision&run=classes"))


def test_the_overview_tells_nobodys_arm_until_the_study_is_closed(session, client, join):
    design = {"protocol": "decision", "items": 4}
    study, tokens = opened_study(session, classifier_run(session), people=1, **design)
    ClientRater(join(tokens[0]))
    rater, address, pages = session.scalar(select(Rater)), f"/studies/{study.id}/rating", set()
    for rater.arm in ("gradcam", "no explanation"):
        session.commit()
        pages.add(words(client.get(address)))
    [blind] = pages
    assert "Without explanation Preview" in blind
    close_study(session, study)
    session.commit()
    assert "Without explanation Joined: 1" in words(client.get(address))


@pytest.mark.parametrize(
    ("protocol", "every", "has_break"),
    [
        ("decision", 9, True),
        ("decision", 10, False),
        ("simulation", 3, True),
        ("simulation", 4, False),
    ],
)
def test_a_break_is_stated_only_if_one_comes(session, client, join, protocol, every, has_break):
    settings = {"preset": protocol} | ({"examples": 2} if protocol == "simulation" else {})
    design = {"protocol": settings, "items": 9, "checks": 1, "break_every": every}
    study, tokens = opened_study(session, classifier_run(session), people=1, **design)
    ClientRater(join(tokens[0]))
    assert ("break" in session.scalars(select(Assignment.pause)).all()) == has_break
    assert ("A break came" in words(client.get(f"/studies/{study.id}/rating"))) == has_break


def test_the_preview_of_a_study_with_arms_begins_at_once_and_offers_each(session, client):
    run = classifier_run(session, pages=8, methods=["gradcam"])
    study, _tokens = opened_study(session, run, protocol="decision", items=3)
    overview = client.get(f"/studies/{study.id}/rating").text
    [address] = re.findall(r'href="([^"]*)">Preview as a rater', overview)
    links = lxml.html.fromstring(client.get(address).text).findall(".//nav/a")
    assert [(link.get("href"), link.get("aria-current"), link.text) for link in links] == [
        (address, "page", "Grad-CAM"),
        (f"{address}/1", None, "Without explanation"),
    ]


def test_a_default_title_names_the_task_rather_than_pile_up_numbers(session, client):
    run = classifier_run(session, "arr (5)", pages=8)
    address = f"/studies/new/rating?task=pairwise&run={run.id}"
    for _ in range(3):
        press(client, address, "Create study")
    copy_study(session, find_study(session, "arr (5): Compare explanations (2)"))
    assert session.scalars(select(Study.title).order_by(Study.id)).all() == [
        "arr (5)",
        *(f"arr (5): Compare explanations{number}" for number in ("", " (2)", " (3)")),
    ]

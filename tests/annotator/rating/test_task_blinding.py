"""What a browser gets tells neither a check from a trial, nor that there are other arms."""

import json
import re
from typing import ClassVar

import pytest
from sqlalchemy import select

from annotator.core.json_columns import Variant
from annotator.rating.designs import design_of, settings_of, translate_preset
from annotator.rating.records import study_records
from annotator.rating.tables import Assignment, Rater, Trial
from annotator.stimuli.top_layer import top_layer
from annotator.studies.operations import create_study, revise_study
from annotator.translations import speaking
from assessment.statistics.conduct import conduct_of
from assessment.tasks.rating import RUBRIC
from assessment.tasks.task import TASKS, Task
from tests.annotator.rating.test_tasks import first_option
from tests.factories.classification import METHODS, classifier_run
from tests.factories.rating import NO_CONTROLS, ClientRater, field_run, opened_study


class OneByOne(Task):
    """It has one step, and seals its third turn."""

    task: str = "one-by-one"
    defaults: ClassVar = NO_CONTROLS

    @classmethod
    def presets(cls):
        questions = [{"name": "seen", "prompt": "Seen?", "choices": ["no", "yes"]}]
        return {"one-by-one": cls(title="One by one", instructions="", questions=questions)}

    def arrange(self, order, seat, rng):
        return [turn._replace(sealed=place == 2) for place, turn in enumerate(order)]


def test_a_decisions_check_has_the_steps_and_sizes_of_any_trial_and_counts_once(session, join):
    design = {"protocol": "decision", "items": 3, "practice": 0, "checks": 2}
    study, [token] = opened_study(session, classifier_run(session, pages=6), people=1, **design)
    rater = ClientRater(join(token))
    query = select(Assignment.position, Trial.expected).join(Trial).filter_by(role="check")
    told = {position: said for position, said in session.execute(query) if said}

    def answer(item):
        """Only the first check is obeyed, and only at its first question."""
        if (position := item["position"]) not in told:
            return first_option(item)
        number = item["options"].index(told[position]) + (position != min(told))
        return {"first": str(number % 5 + 1)}

    rater.finish(answer)
    steps = [(item["step"], item["asked"], item["sealed"]) for item in rater.items.values()]
    assert steps == [("first", ["first"], False), ("", ["final"], True)] * 5
    layers = [rater.image(position, "top").data for position in range(10)]
    assert layers[::2] == layers[1::2]
    assert {place for place in range(0, 10, 2) if layers[place] != top_layer(None)} == set(told)
    judgments = study_records(session, study).judgments
    [conduct] = conduct_of(judgments, judgments["rater"].present)
    assert sorted(conduct.checks) == [False, True]


def test_the_seal_of_a_task_with_one_step_holds_whatever_the_browser_claims(
    session, join, monkeypatch
):
    monkeypatch.setitem(TASKS, "one-by-one", f"{__name__}:OneByOne")
    run = classifier_run(session, pages=6)
    _study, [token] = opened_study(session, run, people=1, protocol="one-by-one", items=6)
    rater = ClientRater(join(token))
    for have in range(2, 6):
        reply = rater.client.post(f"{rater.address}/answers", json={"have": have}).json
        assert reply["items"] == []


@pytest.mark.parametrize(("task", "kind"), [("decision", "maps"), ("simulation", "scores")])
def test_nothing_on_the_page_tells_the_baseline_arm_of_explanations(session, join, task, kind):
    run = classifier_run(session, methods=METHODS[:1], argument=kind)
    _study, tokens = opened_study(session, run, people=2, protocol=task, items=3)
    signs = ("relied", "Opposes", "Blended", "Change the opacity", "see the page alone", "shade")
    pages = []
    for client in map(join, tokens):
        assert not [sign for sign in signs if sign in client.get(client.work).text]
        ClientRater(client)
        pages.append(client.get(client.work).text)
    arms = session.scalars(select(Rater.arm).order_by(Rater.participant_id))
    seen = {arm: {s for s in signs if s in page} for arm, page in zip(arms, pages, strict=True)}
    assert seen["no explanation"] == set()
    assert seen["gradcam"] >= set(signs[:5])
    assert not [page for page in pages if "Negative" in page], "It could be a class's name."


@pytest.mark.parametrize("preset", ["rubric", "plausibility"])
def test_a_rating_tells_only_the_explained_arm_of_explanations(session, join, preset):
    run, protocol = field_run(session), {"preset": preset}
    if preset == "plausibility":
        run = classifier_run(session, pages=6)
        own = {"name": "agree", "prompt": "Agreed?", "choices": ["no", "yes"]}
        protocol["questions"] = [own | {"about_explanation": False}]
    asked = {"name": "liked", "prompt": "Liked the highlights?", "about_explanation": True}
    after = {"name": "end", "title": "The highlights", "choices": ["no", "yes"]}
    design = {"arms": "condition", "questionnaires": [after | {"questions": [asked]}]}
    _study, tokens = opened_study(session, run, people=2, protocol=protocol, items=3, **design)
    signs = re.compile("highlight|explanations|marked|relied", re.IGNORECASE)
    pages = []
    for client in map(join, tokens):
        assert not signs.findall(client.get(client.work).text)
        ClientRater(client)
        pages.append(client.get(client.work).text)
    arms = session.scalars(select(Rater.arm).order_by(Rater.participant_id))
    seen = {arm: signs.findall(page) for arm, page in zip(arms, pages, strict=True)}
    assert seen["no explanation"] == []
    assert "relied" in seen["explanation"]


def test_the_practice_discussion_asks_no_arm_of_explanations_even_unblinded(session, client):
    design = {"arms": "condition", "protocol": "rubric", "items": 2, "practice": 1, "decoys": 0}
    study, _tokens = opened_study(session, field_run(session), **design)
    client.post(f"/studies/{study.id}/rating/unblind")
    page = client.get(f"/studies/{study.id}/rating/practice").text
    assert ("Is the prediction right?" in page, "highlights" in page) == (True, False)


def test_a_presets_wording_follows_its_arms_and_an_organisers_stays(session):
    design = {"runs": [field_run(session).name], "protocol": "rubric"}
    study = create_study(session, kind="rating", title="Arms", design=design)

    def revised(arms, **protocol):
        settings = settings_of(study) | {"arms": arms}
        settings["protocol"] = settings["protocol"] | protocol
        revise_study(session, study, title="Arms", design=settings)
        return design_of(study).protocol

    assert design_of(study).protocol == RUBRIC
    with speaking("ko"):
        in_korean = translate_preset(RUBRIC.instructions)
    silent = revised("condition", instructions=in_korean)
    assert silent.instructions in translate_preset
    assert silent.instructions.endswith("answer any further questions.")
    assert revised("none") == RUBRIC
    reworded = revised("condition", instructions="See highlights.")
    assert (reworded.title, reworded.instructions) == ("Judge a model", "See highlights.")
    assert revised("condition", title="Mine").title == "Mine"


def test_a_stored_study_keeps_its_words_in_every_language(session, join):
    study, [token] = opened_study(session, field_run(session), people=1, arms="condition")
    stored = json.loads(
        json.dumps(study.design.root).replace("this kind of material", "such documents")
    )
    stored["protocol"]["instructions"] = RUBRIC.instructions
    study.design = Variant(stored)
    session.commit()
    client = join(token)
    assert "then judge the highlights" in client.get(client.work).text
    assert "이런 문서를" in client.get(client.work, headers={"Accept-Language": "ko"}).text

"""What a browser gets tells neither a check from a trial, nor that there are other arms."""

import io
from typing import ClassVar

import pytest
from PIL import Image
from sqlalchemy import select

from annotator.rating.records import study_records
from annotator.rating.tables import Assignment, Rater, Trial
from assessment.statistics.conduct import conduct_of
from assessment.tasks.task import TASKS, Task
from tests.annotator.rating.test_tasks import first_option
from tests.factories.classification import METHODS, classifier_run
from tests.factories.rating import NO_CONTROLS, ClientRater, opened_study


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
    pictures = [rater.image(position, "page").data for position in range(10)]
    assert pictures[::2] == pictures[1::2]
    assert len({Image.open(io.BytesIO(picture)).size for picture in pictures}) == 1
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

"""Arms differ in their explanations and in nothing else, and none is shown another's."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from sqlalchemy import select

from annotator.rating.tables import Trial
from tests.factories.classification import METHODS, classifier_run
from tests.factories.kie import rival_run
from tests.factories.pace import READY
from tests.factories.rating import NO_CONTROLS, opened_study

ADVICE = {"preset": "decision", "first_answer": False}
MARKS = ".layer-positive, .layer-negative, .layer-finished, .layer-words rect"


@pytest.fixture
def preview(session, organiser_page):
    """preview(study, arm) is the organiser's tab at that arm's first item."""

    def show(study, arm):
        organiser_page.goto(f"/studies/{study.id}/rating/preview/{arm}?consented")
        organiser_page.wait_for_selector(READY)
        return organiser_page

    return show


def one_item(session, argument, *, name):
    run = classifier_run(session, name, pages=2, methods=METHODS[:1], argument=argument)
    design = {"protocol": ADVICE, "items": 1, "practice": 0, "checks": 0}
    return opened_study(session, run, title=name, **design)[0]


def input_on_screen(page):
    shot = page.locator(".layer-page").first.screenshot()
    return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB"), float)


def test_the_arm_with_explanations_sees_the_input_as_the_baseline_does(session, preview):
    for argument in ("pictures", "maps"):
        study = one_item(session, argument, name=argument)
        page = preview(study, 0)
        expect(page.locator(MARKS).first).to_be_visible()
        explained = input_on_screen(page)
        expect(preview(study, 1).locator(MARKS)).to_have_count(0)
        alone = input_on_screen(page)
        assert explained.shape[:2] == pytest.approx(alone.shape[:2], abs=1)
        for seen in (explained, alone):
            assert np.ptp(seen, axis=2).mean() > 50, "The input is noise in strong colours."
        assert np.abs(explained[:200, :200] - alone[:200, :200]).mean() < 8

    # Release 0.1.0 stored no layout, and made the page pale in both conditions.
    study = one_item(session, "maps", name="released")
    for trial in session.scalars(select(Trial)):
        stored = trial.shown.model_dump(exclude={"slots": {0: {"layout"}}})
        trial.shown = trial.shown.model_validate(stored)
    session.commit()
    for arm in (0, 1):
        expect(preview(study, arm).locator(".layer-page")).to_have_class("layer-page pale")


def test_every_arm_has_the_same_room_for_the_input_when_upright(session, organiser_page, preview):
    page = organiser_page
    design = {"items": 1, "raters": 4, "arms": "condition", **NO_CONTROLS}
    rubric, _tokens = opened_study(session, rival_run(session, pages=2), **design)
    for study in (rubric, *(one_item(session, kind, name=kind) for kind in ("maps", "scores"))):
        for width, height in ((390, 844), (390, 664), (768, 1024)):
            page.set_viewport_size({"width": width, "height": height})
            without = preview(study, 1).locator(".stage").bounding_box()
            assert preview(study, 0).locator(".stage").bounding_box() == without
            for needed in page.locator(".current button, .reading").all():
                expect(needed).to_be_in_viewport(ratio=0.99)


def test_the_practice_discussion_shows_no_arm_what_another_sees(
    session, organiser_page, assert_accessible
):
    runs = [classifier_run(session, a, pages=4, argument=a) for a in ("maps", "pictures", "scores")]
    tasks = ["distinction", "decision", "decision", "rubric"]
    for run, task in zip([*runs, rival_run(session, pages=2)], tasks, strict=True):
        design = {"protocol": task, "arms": "method", "items": 2, "practice": 1, "checks": 0}
        study, _tokens = opened_study(session, run, title=run.name, raters=4, decoys=0, **design)
        organiser_page.goto(f"/studies/{study.id}/rating/practice")
        last = organiser_page.locator(".specimen").last
        expect(last.locator(".layer-page, .layer-text").first).to_be_visible()
        expect(organiser_page.locator(MARKS)).to_have_count(0)
    assert_accessible(organiser_page)

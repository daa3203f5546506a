"""Each task from its form to its report, which must find what was planted in simulated answers."""

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from annotator.studies.tables import Study
from tests.factories.classification import classifier_run
from tests.factories.pace import READY, look
from tests.factories.planted import ITEMS, PLANTED, SEED, planned_contrast, simulate_people
from tests.factories.rater import press

AIMS = {
    "pairwise": "Which method do people prefer?",
    "distinction": "Do explanations tell a true answer from a false one?",
    "simulation": "Do explanations teach how the model behaves?",
    "decision": "Do people decide better with explanations?",
}


def fill_in(page, task):
    """Grad-CAM against occlusion, or against no explanation, in as few keys as the task allows."""
    page.get_by_label("Main items", exact=True).fill(str(ITEMS))
    if task == "distinction":
        page.get_by_label("Arms").select_option(label="One for each method")
        page.get_by_label("Ask how sure they are").uncheck()
    elif task != "pairwise":
        page.get_by_role("checkbox", name="Occlusion").uncheck()
    if task == "simulation":
        page.get_by_label("Examples in each session").fill("1")
    for fold in ("Sample", "Controls for each rater"):
        page.get_by_role("heading", name=fold).click()
    page.get_by_label("Seed").fill(str(SEED))
    for control in page.locator("[name=practice], [name=repeats], [name=checks]").all():
        control.fill("0")


def work_by_keys(page):
    for fieldset in page.locator(".consent fieldset").all():
        fieldset.get_by_role("radio").first.press("Space")
    page.keyboard.press("Enter")
    turns = int(page.locator("#work").get_attribute("data-turns"))
    pause = page.locator("[data-resume]:visible")
    for number in range(1, turns + 1):
        expect(page.locator("#number")).to_have_text(str(number))
        page.locator(READY).or_(pause).first.wait_for()
        if pause.count():
            look(page)
            page.keyboard.press("Enter")
        press(page, "1")
    expect(page.get_by_text("All of your answers are saved")).to_be_visible()


@pytest.mark.parametrize("task", AIMS)
def test_the_report_finds_the_planted_effect(session, organiser_page, task):
    classifier_run(session, methods=("gradcam", "occlusion"))
    (page := organiser_page).on("dialog", lambda dialog: dialog.accept())
    page.goto("/studies/new/rating")
    page.get_by_role("link", name=AIMS[task]).click()
    page.get_by_role("button", name="Continue").click()
    fill_in(page, task)
    for button in ("Create study", "Open study", "Take part"):
        look(page)
        page.get_by_role("button", name=button).click()
    page.locator(".consent").wait_for()
    work_by_keys(page)

    effect, nearness = PLANTED[task]
    simulate_people(session, session.scalar(select(Study)), effect)
    page.get_by_role("link", name="Back to the study").last.click()
    page.get_by_role("button", name="Close study").click()
    page.get_by_role("link", name="Report", exact=True).click()
    with page.expect_download(timeout=60_000) as download:
        page.get_by_role("button", name="CSV", exact=True).click()
    contrast, estimate, low, high = planned_contrast(download.value.path().read_bytes())
    assert contrast.startswith(("gradcam", "With explanation"))
    assert 0 < low < effect < high
    assert estimate == pytest.approx(effect, abs=nearness)


def test_the_steps_are_accessible_and_a_refusal_unfolds_its_field(
    session, organiser_page, assert_accessible
):
    classifier_run(session, "lacking", rivals=0, truth=False)
    classifier_run(session)
    (page := organiser_page).set_viewport_size({"width": 360, "height": 740})

    def press_and_check(role, name):
        assert_accessible(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.get_by_role(role, name=name).click()

    page.goto("/studies/new/rating")
    press_and_check("link", AIMS["decision"])
    expect(page.get_by_text("the runs have no truth")).to_be_visible()
    press_and_check("button", "Continue")
    repeats, controls = page.get_by_label("Hidden repeats"), page.get_by_text("Controls for each")
    # The browser refuses the first, and the server the second.
    for refused in ("-1", "2"):
        page.locator("[data-fold]").evaluate_all("folds => folds.forEach(f => f.open = false)")
        controls.click()
        repeats.fill(refused)
        controls.click()
        page.get_by_role("button", name="Create study").click()
        expect(repeats).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("Hidden repeats: this task has no use")
    expect(page.get_by_label("Seed")).to_be_hidden()
    repeats.fill("0")
    press_and_check("button", "Create study")
    press_and_check("link", "Preview: Without explanation")
    expect(page.get_by_text("This is a preview")).to_be_visible()

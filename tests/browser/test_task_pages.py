"""The rater's page under the tasks that show several slots or steps."""

import pytest
from playwright.sync_api import expect

from tests.factories.classification import classifier_run
from tests.factories.kie import rival_run
from tests.factories.pace import READY, look, look_at_item
from tests.factories.rater import press, saved

PLAIN = {"items": 4, "practice": 0, "repeats": 0, "checks": 0}
PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "locale": "ko"}


def pages_in_frames(page):
    """Where each picture lies in its frame, and how wide it is."""
    return page.eval_on_selector_all(
        ".layer-page",
        """(images) => images.map((image) => {
          const own = image.getBoundingClientRect();
          const frame = image.closest(".viewport").getBoundingClientRect();
          return [own.x - frame.x, own.y - frame.y, own.width].map(Math.round);
        })""",
    )


def test_four_maps_zoom_and_pan_together(session, begin, assert_accessible):
    page = begin(classifier_run(session, pages=8), protocol="distinction", **PLAIN)
    assert_accessible(page)
    fitted = pages_in_frames(page)
    assert fitted == [fitted[0]] * 4
    page.keyboard.press("Equal")
    last = page.locator(".viewport").nth(3).bounding_box()
    page.mouse.move(last["x"] + 100, last["y"] + 100)
    page.mouse.down()
    page.mouse.move(last["x"] + 60, last["y"] + 70)
    page.mouse.up()
    moved = pages_in_frames(page)
    assert moved == [moved[0]] * 4
    assert moved[0][2] > 1.3 * fitted[0][2]
    press(page, "3", "4")
    assert saved(page, session) == [(0, "3", "4")]
    page.wait_for_selector(READY)
    assert pages_in_frames(page) == fitted


@pytest.mark.parametrize("task", ["pairwise", "distinction", "decision"])
def test_a_phone_shows_every_slot_and_answer(session, begin, task):
    page = begin(rival_run(session, pages=4), browser=PHONE, protocol=task, **PLAIN)
    for part in page.locator(".layer-page, fieldset.current button").all():
        expect(part).to_be_in_viewport(ratio=0.99)
    assert page.locator("fieldset.current legend").inner_text().endswith("요?")
    # A check's instruction has the whole stage, however small the pages are.
    assert page.locator(".layer-top").bounding_box() == page.locator(".stage").bounding_box()


def test_advice_waits_for_the_network_and_the_first_answer_cannot_be_taken_back(session, begin):
    design = {"protocol": "decision", "without_explanation": False, **PLAIN}
    page = begin(classifier_run(session, pages=8), **design)
    for idle in ("#skip", ".legend", "[data-show=positive]", "#opacity"):
        expect(page.locator(idle)).to_be_hidden()
    whole = pages_in_frames(page)
    page.context.set_offline(True)
    press(page, "2")
    expect(page.locator("#trouble")).to_be_visible()
    expect(page.locator("#back")).to_be_disabled()
    page.context.set_offline(False)
    expect(page.locator("#value")).not_to_be_empty()
    expect(page.get_by_text("The marks show what the model relied on")).to_be_visible()
    page.reload()
    page.wait_for_selector(READY)
    look(page)
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_text("What is your final answer?")).to_be_visible()
    assert len(pages_in_frames(page)) == 2
    press(page, "1")
    assert saved(page, session) == [(0, "2"), (1, "1")]
    look_at_item(page)
    assert pages_in_frames(page) == whole


def test_the_practice_discussion_names_each_candidate(session, begin, organiser_page):
    rater = begin(rival_run(session, pages=4), protocol="distinction", **PLAIN | {"practice": 1})
    names = rater.locator("figcaption > strong").all_inner_texts()
    organiser_page.goto(f"/studies/{rater.study.id}/rating/practice")
    expect(organiser_page.locator(".specimen > strong")).to_have_text(names)
    assert len(names) == 4
    assert organiser_page.locator("h3").inner_text() in ("1. title", "1. total")


def test_enter_confirms_an_example_and_chooses_nothing_in_a_test(session, begin):
    protocol = {"preset": "simulation", "sessions": 1, "examples": 1}
    page = begin(classifier_run(session, pages=8), protocol=protocol, **PLAIN | {"practice": 1})
    press(page, "Enter", "2")
    for state in ("practised", "ready", "test"):
        page.wait_for_selector(f"#work[data-state={state}]")
        expect(page.locator("#frames")).to_be_visible(visible=state == "ready")
        look(page)
        page.keyboard.press("Enter")
    page.wait_for_selector(READY)
    assert saved(page, session) == [(0, "2"), (1, "1")]

"""A classifier's text and finished pictures, as a rater meets them."""

from playwright.sync_api import expect

from annotator.classification import from_memory
from annotator.classification.bringing import bring_run
from tests.factories.classification import classifier_run
from tests.factories.rater import press, saved
from tests.factories.rating import NO_CONTROLS

TOKENS = ["<b>WOW</b>", "정말", "좋은", "WONDERFUL", "MOMENTUM"] * 60


def test_a_long_text_stays_text_fits_its_box_and_is_shaded_by_sign(session, begin):
    scores = {"lime": [[-1, 0.5, *[0] * 298]]}
    given = from_memory.Arguments("scores", scores, ["praise"])
    cases = from_memory.cases_from(from_memory.text_inputs([TOKENS], None), given)
    page = begin(bring_run(session, cases, name="reviews"), **NO_CONTROLS)

    expect(page.locator(".layer-text")).to_have_text(" ".join(TOKENS))
    expect(page.locator("#value")).to_have_text("praise")
    expect(page.locator(".layer-negative .shaded")).to_have_text(["<b>WOW</b>"])
    expect(page.locator(".layer-positive .shaded")).to_have_text(["정말"])
    last, paper = (
        page.locator(s).last.bounding_box() for s in (".layer-text span", ".layer-paper")
    )
    assert last["y"] + last["height"] < paper["y"] + paper["height"]
    press(page, "w")
    expect(page.locator(".layer-negative")).to_be_hidden()
    press(page, "3")
    assert saved(page, session) == [(0, "✓✓")]


def test_a_finished_picture_lifts_to_show_its_input(session, begin, organiser_page):
    page = begin(classifier_run(session, pages=2, argument="pictures"), **NO_CONTROLS)
    expect(page.locator(".layer-finished")).to_be_visible()
    page.keyboard.down("Space")
    expect(page.locator(".layer-finished")).to_be_hidden()
    expect(page.locator(".layer-page")).to_be_visible()
    page.keyboard.up("Space")
    press(page, "3")
    assert saved(page, session) == [(0, "✓✓")]

    for address in "/studies/1", "/studies/1/report":
        organiser_page.goto(address)
        assert "only as blind as their look" in organiser_page.content()

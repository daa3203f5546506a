"""One gesture is one act.

A second press is made in the page, 100 ms after the next thing appears, so that a busy machine
cannot make it late.
"""

import time

import pytest
from playwright.sync_api import expect
from sqlalchemy import func, select

from annotator.annotation import tables as annotation
from annotator.annotation.guidelines import reopen, revise_guideline
from annotator.studies.participants import participants_of
from tests.factories.annotation import (
    RIGHT,
    RULED_FIELDS,
    annotation_study,
    annotators,
    answer_next,
    ok,
)
from tests.factories.editor import Editor
from tests.factories.pace import READY, look, look_at_item
from tests.factories.rater import press, saved
from tests.factories.rating import NO_CONTROLS, field_run, small_map_run

AGAIN = """async ([selector, key]) => {
  const act = (detail, time) => {
    const event = key
      ? new KeyboardEvent("keydown", { key, code: key, bubbles: true, cancelable: true })
      : new MouseEvent("click", { detail, bubbles: true, cancelable: true });
    if (time) Object.defineProperty(event, "timeStamp", { value: time });
    (key ? document.activeElement : document.querySelector(selector)).dispatchEvent(event);
  };
  const state = () => UNTIL;
  const before = state();
  let unchanged = performance.now();
  act(1);
  while ([before, false].includes(state())) {
    unchanged = performance.now();
    await new Promise(requestAnimationFrame);
  }
  act(2, unchanged + 100);
}"""


def twice(page, *, click=None, key=None, until):
    """`until` is an expression that changes, and is not false, once the next thing is there."""
    look(page)
    page.evaluate(AGAIN.replace("UNTIL", until), [click, key])
    expect(page.locator("#hasty")).not_to_have_attribute("hidden", "")


NEXT_PAGE = "editor.ariaBusy === 'false' && editor.dataset.page"
NEXT_QUESTION = """work.dataset.state === 'ready' &&
  number.textContent + document.querySelector('.current').dataset.question"""


@pytest.mark.parametrize("gesture", [{"click": "#save"}, {"key": "Enter"}])
def test_saving_twice_saves_one_page(session, join_page, gesture):
    study = annotation_study(session, fields=RULED_FIELDS)
    editor = Editor(join_page(annotators(session, study, 1)[0][1]))
    twice(editor.page, **gesture, until=NEXT_PAGE)
    editor.wait()
    assert session.scalar(select(func.count()).select_from(annotation.Judgment)) == 1
    editor.save()
    assert session.scalar(select(func.count()).select_from(annotation.Judgment)) == 2


def test_a_double_click_on_a_rival_answer_settles_one_dispute(session, join_page):
    study = annotation_study(session)
    for (person, _link), title in zip(annotators(session, study), (ok(1), ok(2)), strict=True):
        for _page in range(3):
            answer_next(session, person, RIGHT | {"title": title})
    editor = Editor(join_page(annotators(session, study, 1, role="adjudicator")[0][1]))
    twice(editor.page, click="#candidates button", until=NEXT_PAGE)
    editor.wait()
    assert session.scalar(select(func.count()).select_from(annotation.Gold)) == 1


@pytest.mark.parametrize("gesture", [{"click": ".current button"}, {"key": "Digit1"}])
def test_an_answer_given_twice_answers_one_question(session, begin, gesture):
    page = begin(field_run(session), items=3, **NO_CONTROLS)
    twice(page, **gesture, until=NEXT_QUESTION)
    expect(page.locator(".current")).to_have_attribute("data-question", "several")
    look(page)
    press(page, "2", "4")
    assert saved(page, session) == [(0, "right", "no", "4")]


def test_a_double_click_on_skip_skips_one_item(session, begin):
    page = begin(small_map_run(session), items=3, **NO_CONTROLS)
    twice(page, click="#skip", until=NEXT_QUESTION)
    assert saved(page, session) == [(0,)]


def test_a_quick_rater_loses_nothing(session, begin):
    page = begin(small_map_run(session), items=8, **NO_CONTROLS)
    press(page, *"33333333")
    assert saved(page, session) == [(position, "✓✓") for position in range(8)]
    expect(page.locator("#hasty")).to_be_hidden()


def test_reload_and_back_repeat_no_form(session, organiser, organiser_page):
    study, page = annotation_study(session, organiser), organiser_page
    page.goto(f"/studies/{study.id}/people")
    page.get_by_label("Names, one a line").fill("one")
    page.get_by_role("button", name="Make links").dblclick()
    link = page.get_by_label("Link for one").input_value()
    page.reload()
    expect(page.get_by_label("Link for one")).to_have_value(link)

    page.get_by_label("Names, one a line").fill("one")
    page.get_by_role("button", name="Make links").click()
    expect(page.get_by_role("alert")).to_contain_text("already")
    page.get_by_role("link", name="Log", exact=True).click()
    page.go_back()
    expect(page.get_by_label("Link for one")).to_have_value(link)
    assert len(participants_of(session, study)) == 1


def test_an_out_of_date_page_can_be_opened_again(session, new_page):
    [(_person, token)] = annotators(session, annotation_study(session), 1)
    page = new_page()
    page.goto(f"/join/{token}")
    page.context.clear_cookies()
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_text("out of date")).to_be_visible()
    page.wait_for_load_state()
    page.reload()
    look(page)
    page.get_by_role("button", name="Start").click()
    assert not Editor(page).finished


def test_the_pause_after_practice_outlives_a_reload_and_a_look_back(session, begin):
    page = begin(small_map_run(session), **NO_CONTROLS | {"items": 2, "practice": 1})
    press(page, "1")
    saved(page, session)
    page.reload()
    expect(page.get_by_text("wait for that")).to_be_visible()
    page.keyboard.press("ArrowLeft")
    press(page, "ArrowRight")
    expect(page.get_by_text("wait for that")).to_be_visible()


@pytest.mark.parametrize(
    ("command", "cause"), [("close", "is closed"), ("revoke", "ended your part")]
)
def test_a_rater_is_stopped_and_promised_nothing(session, begin, blindmark, command, cause):
    page = begin(small_map_run(session), items=4, **NO_CONTROLS)
    blindmark("study", command, page.study.id, *["P1"] * (command == "revoke"))
    look_at_item(page)
    page.keyboard.press("1")
    expect(page.locator("#refusal")).to_contain_text(cause)
    expect(page.locator("#unsaved")).to_have_text("Answers that were not saved: 1")
    page.keyboard.press("ArrowLeft")
    for hidden in ("#trouble", READY):
        expect(page.locator(hidden)).to_be_hidden()


def test_an_annotator_who_has_finished_gets_back_to_a_skipped_page(
    session, join_page, assert_accessible
):
    editor = Editor(join_page(annotators(session, annotation_study(session, pages=1), 1)[0][1]))
    page = editor.page
    editor.click(1)
    editor.press("KeyX")
    editor.turn("Enter")
    page.reload()
    expect(page.locator("#finished").get_by_role("link", name="Withdraw")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="Your answers").click()
    assert_accessible(page)
    page.get_by_role("link", name="1", exact=True).click()
    expect(editor.value(1)).to_have_text("Page")


def press_twice_at(page, locator, between):
    """Two presses in one place, stamped 200 ms apart however long `between` takes."""
    box, browser = locator.bounding_box(), page.context.new_cdp_session(page)
    where = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
    start = time.time()
    for stamp, then in [(start, between), (start + 0.2, lambda: look(page))]:
        for kind in ("mousePressed", "mouseReleased"):
            press = {"type": kind, "button": "left", "clickCount": 1, "timestamp": stamp}
            browser.send("Input.dispatchMouseEvent", where | press)
        then()


def test_the_second_half_of_a_double_tap_does_nothing_on_the_next_page(session, begin):
    page = begin(small_map_run(session), items=2, **NO_CONTROLS)
    page.goto(f"/you/{page.study.id}/P1")
    look(page)
    under_the_finger = """() => Object.assign(document.querySelector("button.danger").style,
      { position: "fixed", inset: 0, width: "100%", height: "100%" })"""

    def arrive():
        page.wait_for_url("**/withdraw")
        page.evaluate(under_the_finger)

    press_twice_at(page, page.get_by_role("link", name="Withdraw"), arrive)
    assert page.url.endswith("/withdraw")
    assert len(participants_of(session, page.study)) == 1


def test_a_second_press_reaches_nothing_behind_a_dialog_or_in_the_next_field(session, join_page):
    study = annotation_study(session, fields=["title", "total", "date"])
    editor = Editor(join_page(annotators(session, study, 1)[0][1]))
    page = editor.page
    twice(page, key="KeyA", until="document.querySelectorAll('.undecided').length")
    expect(editor.value(2)).to_have_text("Not decided")
    editor.press("KeyF")
    page.evaluate(
        "() => { document.querySelector('.viewport').onpointerdown = () => window.reached = 1 }"
    )
    flag = page.get_by_role("button", name="Flag this page")
    press_twice_at(
        page, flag, lambda: expect(page.locator("#flag")).to_have_attribute("aria-pressed", "true")
    )
    assert page.evaluate("window.reached") is None


def test_a_skip_cannot_replace_an_answer(session, begin):
    page = begin(small_map_run(session), items=3, **NO_CONTROLS)
    press(page, "1", "ArrowLeft", "s")
    assert saved(page, session) == [(0, "×")]


def test_a_reopened_page_comes_with_the_new_guideline(session, join_page):
    study = annotation_study(session, pages=1, fields=RULED_FIELDS, guideline="Old.")
    editor = Editor(join_page(annotators(session, study, 1)[0][1]))
    editor.save()
    revise_guideline(session, study, "Keep the currency.")
    reopen(session, study, "total", None)
    session.commit()
    editor.turn("KeyR")
    expect(editor.page.locator("#guideline")).to_contain_text("Keep the currency.")


def test_going_back_does_not_drop_a_save_that_waits(session, join_page):
    study = annotation_study(session, fields=RULED_FIELDS)
    editor = Editor(join_page(annotators(session, study, 1)[0][1]))
    editor.save()
    editor.page.context.set_offline(True)
    editor.press("Enter")
    expect(editor.page.get_by_role("alert")).to_contain_text("Trying again")
    editor.page.wait_for_selector("#editor[aria-busy=false]")
    editor.press("BracketLeft")
    editor.page.context.set_offline(False)
    expect(editor.page.locator("#count")).to_have_text("2 / 3", timeout=15_000)


def test_a_save_that_waits_does_not_turn_the_page_under_a_note(session, join_page):
    study = annotation_study(session, fields=RULED_FIELDS)
    editor = Editor(join_page(annotators(session, study, 1)[0][1]))
    page = editor.page
    page.context.set_offline(True)
    editor.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Trying again")
    editor.press("KeyF")
    page.context.set_offline(False)
    page.wait_for_timeout(4000)
    page.keyboard.type("Torn\n")
    expect(page.locator("#flag")).to_have_attribute("aria-pressed", "true")
    editor.wait()
    editor.save()
    assert session.scalars(select(annotation.Judgment.note)).all() == ["Torn"]


def test_an_erased_annotators_browser_keeps_nothing(session, join_page, blindmark):
    study = annotation_study(session, fields=RULED_FIELDS)
    editor = Editor(join_page(annotators(session, study, 1)[0][1]))
    blindmark("study", "erase", study.id, "P1", "--yes")
    editor.press("Enter")
    expect(editor.page.get_by_text("has withdrawn or was erased")).to_be_visible()
    assert editor.page.evaluate("localStorage.length") == 0

"""Each kind of question and the questionnaires, as a rater and an organiser meet them."""

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from annotator.rating.designs import design_of
from annotator.studies.tables import Study
from tests.factories.pace import look, look_at_item
from tests.factories.questions import CLOSING, EVERY_KIND, TRUST
from tests.factories.rater import press, saved
from tests.factories.rating import NO_CONTROLS, small_map_run

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
RAISE_KEYBOARD = """(height) => {
  Object.defineProperty(visualViewport, "height", { value: height, configurable: true });
  visualViewport.dispatchEvent(new Event("resize"));
}"""


def compose_hangul(page):
    """As an input method types 한, with an Enter that only ends the composition."""
    keyboard = page.context.new_cdp_session(page)
    for text in ("ㅎ", "하", "한"):
        keyboard.send(
            "Input.imeSetComposition", {"text": text, "selectionStart": 1, "selectionEnd": 1}
        )
    enter = {"type": "rawKeyDown", "key": "Enter", "code": "Enter", "windowsVirtualKeyCode": 229}
    keyboard.send("Input.dispatchKeyEvent", enter)
    keyboard.send("Input.insertText", {"text": "한"})


def test_every_kind_by_keys_and_nothing_typed_is_lost(session, begin, assert_accessible):
    page = begin(small_map_run(session), items=2, protocol=EVERY_KIND, **NO_CONTROLS)
    fault, field = page.locator(".current .fault"), page.locator(".current .typed")
    assert_accessible(page)
    press(page, "x", "4", "1", "2", "Enter")
    expect(fault).to_be_visible()
    assert_accessible(page)
    press(page, "2", "Enter", "Enter")
    expect(fault).to_be_visible()

    page.keyboard.type("is 1 ?")
    page.keyboard.press("Shift+Enter")
    compose_hangul(page)
    assert_accessible(page)
    press(page, "Escape", "s", "ArrowRight", "ArrowLeft")
    page.reload()
    press(page, "ArrowRight", "ArrowRight")
    expect(field).to_have_value("is 1 ?\n한")
    page.keyboard.insert_text("\x01" + "😀" * 193)
    press(page, "Enter")
    expect(page.locator(".current .length")).to_have_text("201 / 200")
    press(page, "Backspace", "Enter")

    expect(page.locator(".current .slider")).to_contain_class("unset")
    assert_accessible(page)
    press(page, "Enter")
    expect(fault).to_be_visible()
    press(page, "7", "0", "Enter")
    look_at_item(page)
    for refused in ("1,000", "2.2", "2001", "1e3", "-"):
        field.fill(refused)
        page.keyboard.press("Enter")
        expect(fault).to_be_visible()
    assert_accessible(page)
    field.fill("１２,5")
    press(page, "Enter", "0", "Enter")
    look_at_item(page)
    page.locator(".slider").click()
    press(page, "ArrowRight", "Enter", "3", "Enter")
    assert saved(page, session) == [
        (0, "10", "noisy\nother", "is 1 ?\n한" + "😀" * 192, "70", "12.5"),
        (1, "0", "", "51", "3.0"),
    ]


def test_on_a_phone_the_scale_and_the_field_stay_in_view(session, begin):
    page = begin(small_map_run(session), PHONE, items=1, protocol=EVERY_KIND, **NO_CONTROLS)

    def tap(name):
        look(page)
        page.locator(".current").get_by_role("button", name=name).tap()

    for point in page.locator(".points button").all():
        expect(point).to_be_in_viewport(ratio=1)
        assert point.bounding_box()["width"] >= 24
    for name in ("7", "other", "Next"):
        tap(name)
    look(page)
    page.locator("textarea").tap()
    page.evaluate(RAISE_KEYBOARD, 340)
    page.keyboard.type("two\nlines")
    for part in ("textarea", ".current .confirmation button"):
        box = page.locator(part).bounding_box()
        assert box["y"] > 0
        assert box["y"] + box["height"] <= 340
    tap("Next")
    page.evaluate(RAISE_KEYBOARD, 640)
    look(page)
    page.locator(".slider").tap(position={"x": 2, "y": 20})
    tap("Next")
    page.locator(".current .typed").fill("4")
    tap("Next")
    assert saved(page, session) == [(0, "7", "other", "two\nlines", "0", "4.0")]


def test_questionnaires_come_around_the_items_also_offline(session, begin, assert_accessible):
    page = begin(small_map_run(session), items=1, questionnaires=[TRUST, CLOSING], **NO_CONTROLS)
    expect(page.locator(".stage")).to_be_hidden()
    assert_accessible(page)
    press(page, "s", "1")
    page.reload()
    expect(page.locator(".questionnaire:visible .count")).to_have_text("2 / 2")
    page.wait_for_load_state("networkidle")
    page.context.set_offline(True)
    press(page, "3")
    expect(page.get_by_text("The items come next")).to_be_visible()
    look(page)
    page.keyboard.press("Enter")
    look_at_item(page)
    expect(page.locator(".topbar .count")).to_have_text("1 / 1")
    expect(page.locator(".layer-page")).to_be_in_viewport(ratio=0.99)
    expect(page.locator("#back")).to_be_disabled()
    press(page, "2", "2", "ArrowLeft", "3", "1", "Enter")
    expect(page.get_by_text("That was the last question")).to_be_visible()
    page.context.set_offline(False)
    assert saved(page, session) == [(0, "1", "3"), (1, "✓"), (2, "3", "1"), (3, "")]
    assert page.evaluate("Object.keys(sessionStorage).filter(key => /unfinished/.test(key))") == []


@pytest.mark.parametrize("where", ["this tab", "another device"])
def test_a_withdrawal_leaves_no_text_in_the_browser(session, begin, join_page, where):
    page = begin(small_map_run(session), items=1, questionnaires=[CLOSING], **NO_CONTROLS)
    kept = "JSON.stringify([{...localStorage}, {...sessionStorage}])"
    page.evaluate("localStorage['blindmark:rating:another:1'] = 'theirs'")
    press(page, "1")
    page.locator(".current textarea").fill("my address")
    assert "my address" in page.evaluate(kept)
    leaving = page if where == "this tab" else join_page(page.token)
    leaving.get_by_role("link", name="Withdraw").click()
    look(leaving)
    leaving.get_by_role("button", name="Erase my data").click()
    expect(leaving.get_by_role("heading", name="You have withdrawn")).to_be_visible()
    if leaving is not page:
        page.evaluate("dispatchEvent(new Event('online'))")
        expect(page.get_by_text("You cannot go on")).to_be_visible()
    assert "my address" not in page.evaluate(kept)
    assert "theirs" in page.evaluate(kept)


def test_the_form_shows_one_kinds_fields_and_keeps_added_rows_when_refused(
    session, organiser_page, assert_accessible
):
    small_map_run(session)
    (page := organiser_page).goto("/studies/new/rating?run=maps")

    def add(at, **fields):
        row = page.locator(f"details[data-at='{at}']")
        row.evaluate(
            "row => { while (row = row.parentElement.closest('details')) row.open = true }"
        )
        row.locator("> summary").click()
        for name, value in fields.items():
            row.locator(f"[name='{at}{name}']").fill(value)
        return row

    add("questionnaires.0.", title="Afterwards")
    first = add("questionnaires.0.questions.0.", prompt="Sure?", summed="Ease")
    first.get_by_role("button", name="0–10").click()
    second = add("questionnaires.0.questions.1.", prompt="Lost?", summed="Ease")
    second.get_by_role("button", name="as in the question above").click()
    second.get_by_label("It is reversed").check()
    third = add("questionnaires.0.questions.2.", prompt="Age?")
    third.get_by_label("Answered with").select_option("number")
    expect(third.locator(".choices")).to_have_count(0)
    assert_accessible(page)
    page.get_by_role("button", name="Create study").click()
    expect(page.get_by_role("alert")).to_contain_text("“Age?”: max: this is required")
    expect(page.locator("[aria-invalid]")).to_have_value("Age?")
    expect(page.get_by_label("Heading for raters")).to_be_hidden()
    third.get_by_label("Maximum").fill("120")
    look(page)
    page.get_by_role("button", name="Create study").click()
    page.wait_for_url("**/studies/*/rating")

    [made] = design_of(session.scalar(select(Study))).questionnaires
    assert [(s.title, s.bounds, s.summed, s.is_reversed) for s in made.scales()] == [
        ("Sure?", (0, 10), "Ease", False),
        ("Lost?", (0, 10), "Ease", True),
        ("Age?", (0, 120), "", False),
    ]


def test_the_form_leaves_a_verdict_unranked(session, organiser_page):
    small_map_run(session)
    (page := organiser_page).goto("/studies/new/rating?run=maps")
    row = page.locator("details.spare[data-at^='protocol.questions.']").first
    row = page.locator(f"details[data-at='{(at := row.get_attribute('data-at'))}']")
    row.evaluate("row => { while (row = row.parentElement.closest('details')) row.open = true }")
    row.locator("> summary").click()
    typed = {"prompt": "Is it?", "choices.0.value": "right", "choices.1.value": "wrong"}
    for name, value in typed.items():
        row.locator(f"[name='{at}{name}']").fill(value)
    row.locator(f"[name='{at}use']").select_option("verdict")
    page.get_by_role("button", name="Create study").click()
    page.wait_for_url("**/studies/*/rating")

    verdict = design_of(session.scalar(select(Study))).protocol.questions[-1]
    assert (verdict.scale().level, verdict.about_explanation) == ("nominal", False)


def add_question(page, at, **fields):
    row = page.locator(f"details[data-at='{at}']")
    row.evaluate("row => { while (row = row.parentElement.closest('details')) row.open = true }")
    row.locator("> summary").click()
    for name, value in fields.items():
        for number, choice in enumerate(value if name == "choices" else ()):
            row.locator(f"[name='{at}choices.{number}.value']").fill(choice)
        if name != "choices":
            row.locator(f"[name='{at}{name}']").fill(value)
    return row


def test_a_use_that_the_form_shows_is_the_use_that_it_has(session, organiser_page):
    small_map_run(session)
    (page := organiser_page).goto("/studies/new/rating?run=maps")
    job = add_question(page, "background.2.", prompt="Job?", choices=["doctor", "nurse"])
    job.get_by_label("Use").select_option("group")
    at = "protocol.questions.1."
    verdict = add_question(page, at, prompt="Is it?", name="verdict", choices=["yes", "no"])
    preset = page.locator("details[data-at='protocol.questions.0.']")
    preset.locator("> summary").click()
    preset.get_by_role("button", name="1–5").click()
    page.get_by_role("button", name="Create study").click()
    expect(page.get_by_role("alert")).to_contain_text("needs the answers “right” and “wrong”")
    verdict.get_by_label("Answer 1", exact=True).fill("right")
    verdict.get_by_label("Answer 2", exact=True).fill("wrong")
    look(page)
    page.get_by_role("button", name="Create study").click()
    page.wait_for_url("**/studies/*/rating")

    design = design_of(session.scalar(select(Study)))
    assert [each.prompt for each in design.background if each.use == "group"] == ["Job?"]
    score, made = design.protocol.questions
    assert score.scale().scores == (1, 2, 3, 4, 5)
    assert (made.has_right_answer, made.about_explanation) == (True, False)


def test_after_back_a_question_has_the_fields_of_its_kind(session, organiser_page):
    small_map_run(session)
    (page := organiser_page).goto("/studies/new/rating?run=maps")
    row = add_question(page, "protocol.questions.1.", prompt="How good?")
    row.get_by_label("Answered with").select_option("slider")
    page.get_by_role("link", name="Choose other runs").click()
    page.wait_for_url("**ticked*")
    page.go_back()
    expect(row.get_by_label("Answered with")).to_have_value("slider")
    expect(row.get_by_label("Words at the maximum")).to_have_count(1)
    expect(row.locator("> summary")).to_have_text("How good?")

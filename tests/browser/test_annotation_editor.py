"""The editor in Chromium. Words of a page: 0 Title, 1 Page, 2 N / 3 Total, 4 :, 5 9.50."""

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from annotator.annotation.guidelines import reopen, revise_guideline
from annotator.annotation.tables import Judgment
from tests.factories.annotation import RULED_FIELDS, annotation_study, annotators, plain
from tests.factories.editor import Editor
from tests.factories.pace import look


@pytest.fixture
def sit(session, join_page):
    def open_editor(window=None, **design):
        study = annotation_study(session, **design)
        editor = Editor(join_page(annotators(session, study, 1)[0][1], **window or {}))
        editor.study = study
        return editor

    return open_editor


def saved(session):
    return session.scalars(select(Judgment).order_by(Judgment.id)).all()


def words(spans):
    return [span["words"] for span in spans]


def held(editor, key, action):
    editor.page.keyboard.down(key)
    action()
    editor.page.keyboard.up(key)


def test_selecting_by_mouse_and_keyboard(sit, session, assert_accessible):
    editor = sit(pages=2, fields=[{"name": "title", "multiple": True}, "constructor"])
    page, title = editor.page, editor.value(1)
    editor.click(0)
    held(editor, "Shift", lambda: editor.click(4))
    expect(title).to_have_text(f"Title Page {editor.sheet['words'][2]['text']} Total")
    held(editor, "Alt", lambda: editor.drag(1, 2))
    editor.click(3)
    expect(title).to_have_text("Title")
    upper_edge = editor.sheet["words"][3]["box"][1] + 1
    editor.drag_between((editor.middle(3)[0], upper_edge), (editor.middle(5)[0], upper_edge))
    expect(title).to_have_text("Title · Total : 9.50")
    editor.press("Control+KeyZ")
    expect(title).to_have_text("Title")
    editor.press("Control+Shift+KeyZ", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("Select the words of constructor")
    assert_accessible(page)
    editor.press("KeyU")
    editor.save()

    editor.press("ArrowRight", "ArrowRight", "Shift+ArrowRight", "KeyS", "ArrowDown", "Space")
    # A Korean layout gives the A key another character, and none at all while composing.
    press = "init => document.activeElement.dispatchEvent(new KeyboardEvent('keydown', init))"
    korean = {"key": "ㅁ", "code": "KeyA", "bubbles": True}
    page.evaluate(press, korean | {"isComposing": True})
    editor.press("KeyW")
    look(page)
    page.evaluate(press, korean)
    editor.save()
    assert editor.finished
    expect(page.locator("#finished .card")).to_be_focused()
    editor.turn("BracketLeft")
    first, second = (plain(judgment.answer) for judgment in saved(session))
    assert words(first["title"]["spans"]) == [[0], [3, 4, 5]]
    assert [first["constructor"], second["constructor"]] == [
        {"status": "string_na"},
        {"status": "absent"},
    ]
    assert (words(second["title"]["spans"]), words(second["title"]["secondary"])) == (
        [[1, 2]],
        [[5]],
    )


def test_a_box_is_drawn_moved_resized_and_typed_on_a_zoomed_page(sit, session):
    editor = sit(fields=RULED_FIELDS)
    page, before = editor.page, editor.on_screen(200, 100)
    page.mouse.move(*before)
    held(editor, "Control", lambda: page.mouse.wheel(0, -100))
    page.wait_for_function(
        "() => document.querySelector('.viewport-content').getBoundingClientRect().width > 1000"
    )
    assert editor.on_screen(200, 100) == pytest.approx(before, abs=1)
    held(editor, "Space", lambda: editor.drag_between((200, 150), (230, 150)))
    assert editor.on_screen(170, 100) == pytest.approx(before, abs=1)
    editor.press("Digit2", "KeyB")
    editor.drag_between((150, 100), (190, 120))
    expect(page.get_by_label("Text in the drawn box")).to_be_focused()
    page.keyboard.type("USD")
    expect(editor.value(2)).to_have_text("USD")
    editor.press("Enter", "Escape")
    editor.drag(4, 5)
    expect(editor.value(2)).to_have_text("9.50")
    editor.press("KeyB")
    held(editor, "Shift", lambda: editor.drag_between((150, 100), (190, 120)))
    expect(page.get_by_label("Text in the drawn box")).to_be_focused()
    page.keyboard.type("AUD 2")
    ime = page.context.new_cdp_session(page)
    for text in ("ㅇ", "우", "워", "원"):
        ime.send("Input.imeSetComposition", {"text": text, "selectionStart": 1, "selectionEnd": 1})
    # The Enter that ends a composition belongs to it, whether it comes during it or just after.
    enter = {"type": "rawKeyDown", "key": "Enter", "code": "Enter", "windowsVirtualKeyCode": 229}
    ime.send("Input.dispatchKeyEvent", enter)
    ime.send("Input.insertText", {"text": "원"})
    ime.send("Input.dispatchKeyEvent", enter)
    expect(page.get_by_label("Text in the drawn box")).to_be_focused()
    editor.press("Enter")
    editor.drag_between((170, 110), (160, 50))
    editor.drag_between((180, 60), (200, 62))
    expect(editor.value(2)).to_have_text("9.50 AUD 2원")
    editor.save()
    [drawn] = plain(saved(session)[0].answer)["total"]["spans"][0]["boxes"]
    assert drawn == {"box": pytest.approx([140, 40, 200, 62], abs=1), "text": "AUD 2원"}


def test_going_back_and_reloading_lose_nothing(sit, session):
    editor = sit(fields=RULED_FIELDS, guideline="A long guideline.\n" * 60)
    page = editor.page
    page.get_by_role("region", name="The field in hand").press("PageDown")
    page.wait_for_function("() => document.activeElement.scrollTop > 0")
    editor.press("Digit2", "KeyS")
    editor.click(3)
    editor.press("KeyF")
    page.keyboard.type("A torn page\n")
    expect(page.locator("#flag")).to_have_attribute("aria-pressed", "true")
    editor.save()
    editor.click(0)
    page.reload()
    editor.wait()
    expect(editor.value(1)).to_contain_text("Title Page")
    editor.turn("BracketLeft")
    expect(page.locator("#state")).to_have_text("Saved")
    editor.click(2)
    editor.press("BracketRight")
    expect(page.get_by_role("alert")).to_contain_text("Save or discard")
    editor.save()
    expect(editor.value(1)).to_contain_text("Title Page")
    editor.press("KeyX")
    page.keyboard.type("Blurred")
    editor.save()
    first, again, skip = saved(session)
    assert words(plain(again.answer)["title"]["spans"]) == [[1]]
    assert words(plain(again.answer)["total"]["secondary"]) == [[3]]
    assert (again.flagged, again.note, skip.skipped, skip.note) == (
        True,
        "A torn page",
        True,
        "Blurred",
    )
    assert first.seconds > 0


def test_work_outlasts_a_dead_server_and_a_stale_tab_cannot_overwrite(sit, session, server):
    editor = sit(fields=RULED_FIELDS)
    page = editor.page
    full = {"status": 503, "json": {"error": "The disk is full."}}
    page.route(f"**/work/{editor.token}", lambda route: route.fulfill(**full))
    other = page.context.new_page()
    other.goto(page.url)
    stale = Editor(other)
    editor.click(0)
    editor.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("The disk is full. Your work")
    server.kill()
    page.unroute_all()
    editor.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(page.get_by_role("alert")).to_contain_text("It is kept in this browser")
    assert saved(session) == []
    server.start()
    expect(page.locator("#count")).to_have_text("1 / 3", timeout=20_000)

    stale.press("KeyA", "Enter")
    expect(other.get_by_role("alert")).to_contain_text("changed elsewhere")
    expect(stale.value(1)).to_contain_text("Title Page")
    assert [words(plain(judgment.answer)["title"]["spans"]) for judgment in saved(session)] == [
        [[0, 1, 2]]
    ]
    other.get_by_role("button", name="Use my changes").click()
    stale.save()
    assert plain(saved(session)[1].answer)["title"] == {"status": "absent"}


def test_evidence_then_a_reopened_field_on_a_tablet(sit, session, assert_accessible):
    tablet = {"viewport": {"width": 768, "height": 1024}, "has_touch": True, "color_scheme": "dark"}
    editor = sit(tablet, fields=RULED_FIELDS, evidence=True, pages=2, double_share=0)
    page = editor.page
    expect(page.locator("#save")).to_be_in_viewport(ratio=1)
    touch = page.context.new_cdp_session(page)
    for kind, spread in (("touchStart", 40), ("touchMove", 20), ("touchEnd", None)):
        points = [{"x": 384 + side * spread, "y": 300} for side in (-1, 1) if spread]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert page.locator(".viewport-content").bounding_box()["width"] == pytest.approx(372, abs=2)
    expect(page.locator("#state")).to_have_text("Drafts to check")
    editor.press("Enter", "Enter")
    page.touchscreen.tap(*editor.on_screen(*editor.middle(3)))
    expect(page.locator("#cited")).to_have_text("Total")
    assert_accessible(page)
    editor.save()
    assert [entry["evidence"] for entry in plain(saved(session)[0].answer).values()] == [[], [3]]

    revise_guideline(session, editor.study, "New text", change="Sums keep their label")
    reopen(session, editor.study, "total", None)
    session.commit()
    with page.expect_event("load"):
        editor.press("Enter", "Enter", "Enter")
    editor.wait()
    expect(page.locator("#guideline")).to_contain_text("Sums keep their label")
    expect(editor.value(1)).to_be_hidden()
    editor.drag(3, 5)
    editor.save()
    assert [judgment.guideline for judgment in saved(session)] == [1, 1, 2]
    assert words(plain(saved(session)[2].answer)["total"]["spans"]) == [[3, 4, 5]]

from playwright.sync_api import expect

from annotator.studies.opening import open_study
from annotator.studies.operations import close_study
from tests.factories.annotation import annotation_study, annotators
from tests.factories.editor import Editor
from tests.factories.rater import press, saved
from tests.factories.rating import NO_CONTROLS, small_map_run
from tests.factories.structure import invoice_study


def test_a_rater_whom_the_closing_stops_is_led_to_their_code(session, begin, assert_accessible):
    page = begin(small_map_run(session), items=5, completion_code="C0DE", **NO_CONTROLS)
    press(page, "1", "1", "1", "1")
    assert len(saved(page, session)) == 4
    page.wait_for_load_state("networkidle")
    close_study(session, page.study)
    session.commit()
    press(page, "1")
    expect(page.locator("#refusal")).to_contain_text("You answered enough")
    page.keyboard.press("Shift+O")
    expect(page.locator("#code")).to_have_text("C0DE")
    page.reload()
    expect(page.locator("#code")).to_have_text("C0DE")
    assert_accessible(page)


def test_an_annotator_is_led_to_their_code_and_keeps_the_unsaved_page(
    session, join_page, assert_accessible
):
    study = annotation_study(session, pages_each=2, completion_share=0.5, completion_code="C0DE")
    editor = Editor(page := join_page(annotators(session, study, 1)[0][1]))
    editor.press("KeyA", "KeyA")
    editor.save()
    editor.press("ArrowRight", "Space", "KeyW", "KeyA")
    close_study(session, study)
    session.commit()
    editor.press("Enter")
    expect(page.locator("#problem")).to_contain_text("You answered enough")
    assert_accessible(page)
    editor.press("Shift+KeyO")
    expect(page.locator("#code")).to_have_text("C0DE")

    open_study(session, study)
    session.commit()
    page.reload()
    page.get_by_role("link", name="Go to your work").click()
    editor.wait()
    editor.press("Control+KeyZ")
    expect(editor.value(1)).to_have_text("Title")
    editor.save()
    expect(page.locator("#code")).to_have_text("C0DE")


def test_turning_a_documents_page_tells_of_the_closing(session, new_page):
    study = invoice_study(session)
    page = new_page()
    # As for a page further on, which is not loaded ahead.
    page.route("**/image?place=1", lambda route: route.abort())
    page.goto(f"/join/{annotators(session, study, 1)[0][1]}")
    with page.expect_event("requestfailed"):
        page.locator("button.primary").click()
    editor = Editor(page)
    close_study(session, study)
    session.commit()
    page.unroute_all()
    editor.press("Period")
    expect(page.locator("#problem")).to_contain_text("This study is closed.")
    expect(page.locator("#reload")).to_be_visible()

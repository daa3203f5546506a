from playwright.sync_api import expect
from sqlalchemy import select

from annotator.studies.tables import Study
from tests.factories.annotation import ABSENT, RIGHT, annotators, answer_next, current_gold, ok
from tests.factories.editor import Editor
from tests.factories.pages import small_collection


def test_from_the_form_to_adjudicated_gold(organiser_page, session, assert_accessible):
    page = organiser_page
    small_collection(session, count=2)
    page.goto("/annotation/new")
    page.get_by_role("link", name="My own fields").click()
    page.get_by_label("Field name").fill("title")
    for name in ("unwanted", "total"):
        page.get_by_role("button", name="Add a field").click()
        page.keyboard.type(name)
    page.get_by_role("button", name="Remove").nth(1).click()
    page.get_by_text("Label rule", exact=True).last.click()
    page.get_by_label("Label words").last.fill("Sum | Total")
    page.get_by_label("Annotated more than once").fill("100")
    assert_accessible(page)
    page.get_by_role("button", name="Create study").click()
    expect(page.get_by_role("cell", name="9.50")).to_have_count(2)
    page.on("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Open study").click()
    expect(page.get_by_text("Nobody annotates yet")).to_be_visible()

    study = session.scalars(select(Study)).one()
    (first, _), (second, _) = annotators(session, study)
    items = [answer_next(session, first).item for _ in range(2)]
    answer_next(session, second, RIGHT | {"total": ABSENT})
    answer_next(session, second, {"title": ok(1), "total": ABSENT})
    for part in ("/import", "/guideline", ""):
        page.goto(f"/annotation/{study.id}{part}")
        assert_accessible(page)
    page.get_by_role("link", name="Adjudicate").click()
    editor = Editor(page)
    expect(editor.value(1)).to_be_hidden()
    assert_accessible(page)
    editor.turn(
        "Key" + page.locator("#candidates button", has_text="9.50").locator("kbd").inner_text()
    )
    editor.drag(0, 1)
    editor.press("Digit2", "KeyA")
    editor.save()
    assert editor.finished
    gold = current_gold(session, study)
    assert [[entry.words for entry in gold[item.page_id].values()] for item in items] == [
        [(1, 2), (5,)],
        [(0, 1), ()],
    ]

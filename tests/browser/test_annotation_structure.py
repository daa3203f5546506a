"""Line items, links, corrections and a document's pages in the editor, in Chromium."""

import json
import shutil

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from annotator.annotation.content import contents_of
from annotator.annotation.design import design_of
from annotator.annotation.spans import span_text
from annotator.annotation.structure import linked_spans, rows_of
from annotator.annotation.tables import Judgment
from tests.factories.annotation import annotation_study, annotators, answer_next, current_gold
from tests.factories.editor import Editor
from tests.factories.structure import (
    COLUMNS,
    LABELS,
    PENS,
    STAPLER,
    TAPE,
    WHOLE,
    at,
    invoice_study,
    links,
    table,
    values,
)

PAPER = ("12", "Copy paper, recycled in white", "120.00")
FOLDERS = ("5", "Red folders", "11.00")


@pytest.fixture
def sit(session, join_page):
    def open_editor(window=None, **design):
        study = invoice_study(session, **design)
        editor = Editor(join_page(annotators(session, study, 1)[0][1], **window or {}))
        editor.study = study
        return editor

    return open_editor


def mark(editor, text):
    first, *others = at(text)
    if others:
        editor.drag(first, others[-1])
    else:
        editor.click(first)


def turn_page(editor, key, place):
    editor.press(key)
    expect(editor.page.locator("#editor")).to_have_attribute("data-place", str(place))


def read(session, study, answer=None):
    """The rows and the links of the answer, or else of the only judgment, as their texts."""
    design = design_of(study)
    answer = answer or session.scalars(select(Judgment)).one().answer
    [content] = contents_of(session, design)

    def text(field, index):
        return span_text(answer[field].spans[index], content)

    rows = [
        tuple(span_text(span, content) for cells in row.values() for span in cells)
        for row in rows_of(answer, design.groups.get("items", []))
    ]
    return rows, [(text(*a), text(*b)) for a, b in linked_spans(answer, "pairs")]


def test_one_marked_row_gives_the_rest_on_every_page(sit, session, assert_accessible):
    editor = sit(fields=COLUMNS, links=[])
    page = editor.page
    for number, text in enumerate(PENS, 1):
        editor.press(f"Digit{number}")
        mark(editor, text)
    # The total is set like a row, but it is the sum of those above it.
    proposed = [" │ ".join(row) for row in (PAPER, STAPLER)]
    expect(page.locator("#offers .value")).to_have_text(proposed)
    assert_accessible(page)
    editor.press("KeyP", "Control+KeyZ")
    expect(page.locator("#rows button")).to_have_count(1)
    editor.press("Shift+KeyQ", "KeyP")
    expect(page.locator("#rows button")).to_have_count(2)
    page.locator("#offers button").click()
    expect(page.locator("#accept")).to_be_disabled()
    turn_page(editor, "Period", 1)
    editor.press("KeyP")
    page.reload()
    editor.wait()
    editor.save()
    assert read(session, editor.study)[0] == [PENS, PAPER, STAPLER, TAPE, FOLDERS]


def test_cells_find_their_rows_and_rows_can_be_deleted(sit, session):
    editor = sit(fields=COLUMNS, links=[])
    for number, texts in enumerate([("1", "2", "12"), ("Blue pens", "Stapler"), ("9.50",)], 1):
        editor.press(f"Digit{number}")
        for text in texts:
            mark(editor, text)
    rows = editor.page.locator("#rows .value")
    expect(rows).to_have_text(["2 │ Blue pens │ 9.50", "12", "1 │ Stapler"])
    editor.press("Alt+ArrowDown", "KeyD")
    expect(rows).to_have_count(2)
    turn_page(editor, "Period", 1)
    mark(editor, "4.20")
    turn_page(editor, "Comma", 0)
    turn_page(editor, "Control+KeyZ", 1)
    editor.press("Control+KeyY")
    editor.save()
    assert read(session, editor.study)[0] == [PENS, ("1", "Stapler"), ("4.20",)]


def test_links_follow_their_spans_and_text_is_corrected(sit, session, assert_accessible):
    editor = sit(fields=LABELS)
    page = editor.page
    for key, texts in [("Digit1", ("Invoice", "Date")), ("Digit2", ("4711", "2O24-05-01"))]:
        for text in texts:
            editor.press(key, "KeyN")
            mark(editor, text)
    editor.press("KeyT")
    page.keyboard.type("2024-05-01")
    page.keyboard.press("Enter")
    expect(page.locator("#spans small")).to_have_text("OCR: 2O24-05-01")
    editor.press("Control+KeyZ")
    expect(page.locator("#spans small")).to_have_count(0)
    editor.press("Control+KeyY")
    turn_page(editor, "Period", 1)
    editor.press("KeyN")
    mark(editor, "Kim")
    editor.press("Digit3")
    mark(editor, "Kim")
    turn_page(editor, "Comma", 0)
    mark(editor, "Invoice")
    editor.drag(*at("Date 2O24-05-01"))
    editor.press("ArrowRight", "Space", "ArrowRight", "Space")
    shown = page.locator("#links .value")
    expect(shown).to_have_text(["Invoice → Kim", "Date → 2024-05-01", "Invoice → 4711"])
    assert_accessible(page)
    editor.press("Digit2")
    mark(editor, "4711")
    editor.press("Digit1")
    editor.click(at("4711")[0])
    editor.click(at("Invoice")[0])
    editor.save()
    assert read(session, editor.study)[1] == [("4711", "Kim"), ("Date", "2024-05-01")]


def test_a_link_goes_with_the_last_cell_of_a_column(sit, session):
    editor = sit(fields=COLUMNS, links=[{"name": "pairs"}])
    for key, text in [("Digit1", "2"), ("Digit1", "12"), ("Digit2", "Blue pens")]:
        editor.press(key)
        mark(editor, text)
    editor.press("Digit4")
    editor.drag(*at("12"), at("Blue")[0])
    expect(editor.value(4)).to_have_text("Links: 1")
    editor.press("Digit2", "KeyD")
    expect(editor.value(4)).to_have_text("Not decided")
    editor.press("Digit4", "KeyA")
    editor.save()
    assert read(session, editor.study) == ([("12",)], [])


def test_no_row_is_deleted_out_of_sight_or_begun_by_a_reload(sit, session):
    editor = sit(fields=COLUMNS, links=[])
    mark(editor, "2")
    turn_page(editor, "Period", 1)
    mark(editor, "3")
    turn_page(editor, "Comma", 0)
    editor.press("KeyD", "Alt+ArrowUp", "KeyD", "KeyD")
    editor.page.reload()
    editor.wait()
    expect(editor.value(1)).to_have_text("3")
    editor.save()
    assert read(session, editor.study)[0] == [("3",)]


def test_an_adjudicators_kept_work_does_not_settle_a_newer_dispute(
    session, organiser, organiser_page
):
    study = invoice_study(session, organiser, fields=LABELS, links=[])
    (first, _), (second, _) = annotators(session, study)
    answer_next(session, first, {"key": values("Date"), "value": values("4711")})
    own = answer_next(session, second, {"key": values("Invoice"), "value": values("4711")})
    organiser_page.goto(f"/annotation/{study.id}/adjudicate")
    editor = Editor(organiser_page)
    mark(editor, "Total")
    revised = {"key": values("Invoice"), "value": values("Kim")}
    answer_next(session, second, revised, token=own.token)
    editor.press("Enter")
    organiser_page.get_by_role("button", name="Use my changes").click()
    expect(editor.value(1)).to_have_text("Total")
    expect(editor.value(2)).to_have_text("Not decided")


def test_an_adjudicator_takes_single_rows_and_links(session, organiser, organiser_page):
    study = invoice_study(session, organiser)
    (first, _), (second, _) = annotators(session, study)
    answer_next(session, first, WHOLE)
    other = table(PENS, ("1", "Stapler", None), FOLDERS) | {"key": values("Invoice 4711", "Date")}
    answer_next(session, second, WHOLE | other | {"pairs": links(("Invoice 4711", "Kim"))})
    organiser_page.goto(f"/annotation/{study.id}/adjudicate")
    editor, offers = Editor(organiser_page), organiser_page.locator("#offers button")
    expect(offers).to_have_count(4)
    expect(organiser_page.locator("#candidates button").first).to_be_in_viewport(ratio=1)
    mark(editor, "12")
    expect(organiser_page.locator("#rows .value")).to_have_text([" │ ".join(PENS), "12"])
    editor.press("Control+KeyZ", "Control+KeyZ")
    for text in ("14.25", "Red folders"):
        offers.filter(has_text=text).click()
    editor.press("Digit4")
    key = organiser_page.locator("#candidates button", has_text="Signed").get_attribute("data-key")
    editor.press(key)
    for text in ("Invoice → Kim", "Date →"):
        offers.filter(has_text=text).click()
    editor.save()
    [gold] = current_gold(session, study).values()
    assert read(session, study, gold) == (
        [PENS, STAPLER, FOLDERS],
        [("Invoice", "Kim"), ("Date", "2O24-05-01")],
    )


def test_an_adjudicator_reaches_single_rows_and_links_by_keys(session, organiser, organiser_page):
    study = invoice_study(session, organiser)
    (first, _), (second, _) = annotators(session, study)
    answer_next(session, first, WHOLE)
    other = table(PENS, FOLDERS) | {"pairs": links(("Invoice", "4711"))}
    answer_next(session, second, WHOLE | other)
    organiser_page.goto(f"/annotation/{study.id}/adjudicate")
    editor = Editor(organiser_page)
    editor.press("KeyP")
    turn_page(editor, "Shift+KeyQ", 1)
    editor.press("KeyP", "Shift+KeyQ", "KeyP", "KeyP", "Digit6", "Shift+KeyW", "KeyP")
    editor.save()
    [gold] = current_gold(session, study).values()
    assert read(session, study, gold) == (
        [PENS, STAPLER, FOLDERS],
        [("Invoice", "4711"), ("Signed", "Kim")],
    )


def test_a_phone_has_every_tool_for_rows_in_view(sit, session):
    phone = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
    editor = sit(phone, fields=COLUMNS, links=[])
    page = editor.page
    for number, text in enumerate(STAPLER):
        page.locator(f"[data-field='{number}']").tap()
        page.touchscreen.tap(*editor.on_screen(*editor.middle(at(text)[0])))
    for tool in ("#accept", "#new-row", "#delete-row", "#correct", "#page-after", "#save"):
        expect(page.locator(tool)).to_be_in_viewport(ratio=1)
    page.locator("#accept").tap()
    expect(page.locator("#rows .value").first).to_have_text(" │ ".join(PENS))


def test_the_40_cells_of_docile_take_under_20_actions(
    shared, session, blindmark, join_page, tmp_path
):
    for name, copy in (("document.pdf", "invoice.pdf"), ("ocr.json", "invoice.json")):
        shutil.copy(shared / "docile" / name, tmp_path / copy)
    blindmark("import", *tmp_path.glob("invoice.*"), "--collection", "docile")
    cells = json.loads((shared / "docile/annotation.json").read_text())["line_item_extractions"]
    names = list(dict.fromkeys(cell["fieldtype"] for cell in cells))
    fields = [{"name": name, "group": "items", "multiple": True} for name in names]
    study = annotation_study(session, collection="docile", fields=fields)
    editor = Editor(join_page(annotators(session, study, 1)[0][1]))
    [size] = editor.sheet["pages"]

    def words_in(cell):
        left, top, right, bottom = cell["bbox"]
        middles = enumerate(map(editor.middle, range(size["end"])))
        shares = ((word, x / size["width"], y / size["height"]) for word, (x, y) in middles)
        return tuple(word for word, x, y in shares if left < x < right and top < y < bottom)

    editor.page.evaluate(
        """() => {
          window.actions = 0;
          onpointerdown = onkeydown = () => void actions++;
        }"""
    )
    for number, name in enumerate(names, 1):
        if number > 1:
            editor.press(f"Digit{number}")
        for cell in cells:
            if (cell["line_item_id"], cell["fieldtype"]) == (1, name):
                left, top, right, bottom = cell["bbox"]
                y = (top + bottom) / 2 * size["height"]
                editor.drag_between((left * size["width"], y), (right * size["width"], y))
    editor.press("KeyP")
    editor.save()
    answer = session.scalars(select(Judgment)).one().answer
    marked = {(span.row, name, span.words) for name in names for span in answer[name].spans}
    assert marked == {(cell["line_item_id"], cell["fieldtype"], words_in(cell)) for cell in cells}
    assert (len(marked), editor.page.evaluate("actions")) == (40, 13)

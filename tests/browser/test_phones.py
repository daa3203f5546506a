"""On a phone, all that a judgment needs is in view, and nothing lies over the page."""

import pytest
from playwright.sync_api import expect

from annotator.annotation.design import preset_settings
from tests.factories.annotation import annotation_study, annotators
from tests.factories.editor import Editor
from tests.factories.pace import READY, look
from tests.factories.rating import NO_CONTROLS, field_run, small_map_run

UPRIGHT, SIDEWAYS = (390, 720), (720, 390)
LONG = [
    {
        "value": str(point),
        "label": "A rather long label for this point",
        "anchor": "And what it means",
    }
    for point in range(1, 6)
]
BROKEN_WORDS = """(element) => {
  const broken = [];
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    for (const word of texts.currentNode.data.matchAll(/\\w+/g)) {
      const range = new Range();
      range.setStart(texts.currentNode, word.index);
      range.setEnd(texts.currentNode, word.index + word[0].length);
      if (range.getClientRects().length > 1) broken.push(word[0]);
    }
  }
  return broken;
}"""


def phone(size=UPRIGHT):
    viewport = dict(zip(("width", "height"), size, strict=True))
    return {"viewport": viewport, "has_touch": True, "is_mobile": True}


def assert_in_view(page, selector):
    assert page.locator(selector).count()
    for one in page.locator(selector).all():
        expect(one).to_be_in_viewport(ratio=1)


def assert_apart(page, notice):
    a, b = (page.locator(selector).bounding_box() for selector in (notice, ".stage"))
    sides = [("x", "width"), ("y", "height")]
    assert any(a[at] + 1 >= b[at] + b[size] or b[at] + 1 >= a[at] + a[size] for at, size in sides)
    page.locator(notice).get_by_role("button", name="Dismiss").click()
    expect(page.locator(notice)).to_be_hidden()


@pytest.mark.parametrize("size", [UPRIGHT, SIDEWAYS])
@pytest.mark.parametrize("locale", ["en", "ko"])
def test_every_scale_of_the_rubric_is_whole(session, begin, size, locale):
    page = begin(field_run(session), phone(size) | {"locale": locale}, items=2, **NO_CONTROLS)
    for choice in (0, 0, 4, 4, 0):
        page.wait_for_selector(READY)
        look(page)
        assert_in_view(page, ".current legend, .current button, #target, #value, #skip")
        assert page.locator(".stage").bounding_box()["height"] > 0.35 * size[1]
        colours = (
            "buttons => new Set(buttons.map(one => getComputedStyle(one).backgroundColor)).size"
        )
        assert page.locator(".current button").evaluate_all(colours) == 1
        page.locator(".current button").nth(choice).tap()


@pytest.mark.parametrize("choices", [LONG, list("123456789")])
def test_long_labels_and_long_scales_are_whole_even_offline(session, begin, choices):
    question = {"name": "q", "prompt": "How good is it?", "choices": choices}
    protocol = {"title": "Maps", "instructions": "", "questions": [question]}
    page = begin(small_map_run(session), phone(), items=3, protocol=protocol, **NO_CONTROLS)
    page.wait_for_load_state("networkidle")
    look(page)
    page.context.set_offline(True)
    page.locator(".current button").first.tap()
    expect(page.locator("#trouble")).to_be_visible()
    assert_in_view(page, ".current button")
    assert page.locator(".current button").first.bounding_box()["height"] < 50
    assert_apart(page, "#trouble")
    page.get_by_role("button", name="View").tap()
    assert_in_view(page, "#opacity")


@pytest.mark.parametrize("options", [phone(), phone(SIDEWAYS), {}])
def test_the_editor_shows_five_fields_and_its_notice_covers_no_word(session, join_page, options):
    names = [
        "issuing organisation",
        *(f["name"] for f in preset_settings("dispatch")["fields"][1:]),
    ]
    study = annotation_study(session, fields=names)
    editor = Editor(join_page(annotators(session, study, 1)[0][1], **options))
    page = editor.page
    assert_in_view(page, ".fields button, #save, #skip")
    assert page.locator(".fields strong").first.evaluate(
        "name => name.scrollWidth <= name.clientWidth"
    )
    editor.click(1)
    editor.press("Enter")
    expect(page.locator("#problem")).to_be_visible()
    assert_apart(page, "#problem")


def test_a_spans_tag_covers_no_other_word(session, join_page):
    editor = Editor(join_page(annotators(session, annotation_study(session), 1)[0][1], **phone()))
    editor.click(0)
    editor.page.mouse.move(0, 0)
    look(editor.page)
    left, top, right, bottom = editor.sheet["words"][1]["box"]
    painted = """([[x0, y0], [x1, y1]]) => {
      const canvas = document.querySelector(".viewport > canvas:last-child");
      const { x, y } = canvas.getBoundingClientRect();
      const pen = canvas.getContext("2d");
      return pen.getImageData(x0 - x + 1, y0 - y, x1 - x0, y1 - y0).data.some(Boolean);
    }"""
    assert not editor.page.evaluate(
        painted, [editor.on_screen(left, top), editor.on_screen(right, bottom)]
    )


def test_an_organisers_lists_keep_their_buttons_and_whole_words(session, organiser, organiser_page):
    study, page = (
        annotation_study(session, organiser, title="Dispatch forms: five fields"),
        organiser_page,
    )
    annotators(session, study)
    page.set_viewport_size({"width": 390, "height": 720})
    for path in (
        "/",
        f"/studies/{study.id}/people",
        f"/studies/{study.id}/settings",
        "/organisers",
    ):
        page.goto(path)
        assert page.locator("main").evaluate(BROKEN_WORDS) == []
        rights = "all => all.map(one => one.getBoundingClientRect().right)"
        assert max(page.locator("main :is(button, .button, .tabs a)").evaluate_all(rights)) <= 390


def test_the_guideline_is_one_tap_away(session, join_page):
    study = annotation_study(session, **preset_settings("dispatch"))
    page = Editor(join_page(annotators(session, study, 1)[0][1], **phone())).page
    page.get_by_role("button", name="Guideline", exact=True).tap()
    expect(page.locator("#guideline p").last).to_be_in_viewport(ratio=0.7)


def test_the_design_form_shows_each_answers_score(session, organiser_page):
    small_map_run(session)
    session.commit()
    page = organiser_page
    page.set_viewport_size({"width": 390, "height": 720})
    page.goto("/studies/new/rating?run=maps")
    page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
    score = page.get_by_label("Score 2").first
    expect(score).to_have_value("0.6")
    assert score.evaluate("input => input.scrollWidth <= input.clientWidth")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

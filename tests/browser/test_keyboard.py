"""An organiser's work with no pointer."""

import unicodedata

from playwright.sync_api import expect

from tests.conftest import PASSWORD
from tests.factories.editor import Editor
from tests.factories.pages import funsd, image_bytes, write

# Whether the focus is on `target`, and a fault if its ring is missing or something covers it.
FOCUS = """target => {
  const focused = document.activeElement;
  if (focused === document.body) return [false, ""];
  const { x, y, width, height } = focused.getClientRects()[0];
  const top = document.elementFromPoint(x + width / 2, Math.max(y, 0) + Math.min(height / 2, 12));
  const seen = focused.contains(top) && getComputedStyle(focused).outlineStyle !== "none";
  return [focused === target, seen ? "" : focused.outerHTML];
}"""


def reach(control):
    """Press Tab until `control` has the focus, which must be in sight at every stop."""
    control.wait_for(timeout=30_000)
    control.page.wait_for_load_state()
    for _ in range(60):
        control.page.keyboard.press("Tab")
        arrived, unseen = control.evaluate(FOCUS)
        assert not unseen
        if arrived:
            return
    raise AssertionError(f"Tab never reaches {control}")


def follow(page, role, name):
    reach(page.get_by_role(role, name=name, exact=True))
    with page.expect_navigation():
        page.keyboard.press("Enter")


def test_from_files_with_decomposed_names_to_a_report(new_page, organiser, tmp_path):
    name = unicodedata.normalize("NFD", "공문")
    files = [
        write(tmp_path / f"{name}.png", image_bytes()),
        write(tmp_path / "공문.json", funsd("제목 보완 요청")),
    ]
    page = new_page()
    page.on("dialog", lambda question: question.accept())
    page.goto("/")
    expect(page.get_by_label("Name")).to_be_focused()
    page.keyboard.type(organiser.name)
    reach(page.get_by_label("Password"))
    page.keyboard.type(PASSWORD)
    follow(page, "button", "Sign in")

    follow(page, "link", "Import pages")
    reach(page.get_by_role("button", name="Choose files"))
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Space")
    chooser.value.set_files(files)
    expect(page.get_by_role("status")).to_have_text("Files ready: 2.")
    assert page.get_by_label("Collection").input_value() == "공문"
    follow(page, "button", "Preview")
    follow(page, "button", "Import")
    follow(page, "link", "Annotate these pages")

    reach(page.get_by_label("Field name"))
    page.keyboard.type("제목")
    follow(page, "button", "Create study")
    follow(page, "button", "Open study")
    follow(page, "button", "Take part")
    editor = Editor(page)
    editor.press("ArrowRight", "ArrowRight", "Shift+ArrowRight")
    expect(editor.value(1)).to_have_text("보완 요청")
    editor.save()
    reach(page.locator("#finished").get_by_role("link", name="Back to the study"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="공문", exact=True)).to_be_visible()
    follow(page, "link", "Report")
    expect(page.get_by_role("heading", name="Findings")).to_be_visible()
    reach(page.get_by_role("button", name="CSV", exact=True))
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert "제목" in download.value.path().read_text("utf-8-sig")

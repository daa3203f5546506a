import json

from playwright.sync_api import expect

from tests.factories.pages import funsd, image_bytes, write

DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def test_a_folder_and_a_dropped_file_are_previewed_then_imported(
    organiser_page, assert_accessible, tmp_path
):
    write(tmp_path / "공문" / "images" / "a.png", image_bytes())
    write(tmp_path / "공문" / "images" / "b.png", image_bytes(shade=200))
    write(tmp_path / "공문" / "words" / "a.json", funsd("<i>one</i> two"))
    write(tmp_path / "공문" / "cut.pdf", b"%PDF-")
    page = organiser_page
    page.get_by_role("link", name="Pages", exact=True).click()
    assert_accessible(page)
    page.get_by_role("link", name="Import pages").click()
    page.locator("[data-picker=folder]").set_input_files(tmp_path / "공문")
    page.evaluate(DROP, ["b.json", json.dumps(funsd("three"))])
    expect(page.get_by_role("status")).to_have_text("Files ready: 5.")
    expect(page.get_by_label("Collection")).to_have_value("공문")
    assert_accessible(page)

    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_text("2 pages were found")).to_be_visible(timeout=30_000)
    assert_accessible(page)
    page.get_by_role("button", name="Import").click()
    expect(page.locator(".stat strong")).to_have_text(["2", "3", "0", "0", "1"], timeout=30_000)
    expect(page.get_by_text("공문/cut.pdf is a damaged PDF")).to_be_visible()
    assert_accessible(page)

    page.get_by_role("link", name="Open the collection").click()
    assert_accessible(page)
    page.get_by_role("link", name="a 2 words").click()
    expect(page.locator("dd", has_text="<i>one</i> two")).to_be_visible()
    assert_accessible(page)
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_role("heading", level=1)).to_have_text("b")

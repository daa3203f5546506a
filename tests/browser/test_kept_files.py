from playwright.sync_api import expect

from tests.factories.runs import masked_collection, write_maps

PATIENCE = 60_000


def test_a_bad_table_is_replaced_after_a_failed_import(
    organiser_page, session, assert_accessible, tmp_path
):
    masked_collection(session, tmp_path / "blocks")
    table = write_maps(tmp_path / "maps")
    corrected = tmp_path / "corrected.csv"
    corrected.write_text(table.read_text())
    table.write_text(f"{table.read_text()}\n0.npy,p9,text,exact")
    page = organiser_page
    page.goto("/segmentation/maps")
    page.locator("[data-picker=folder]").set_input_files(table.parent)
    expect(page.get_by_role("status")).to_have_text("Files ready: 5.")
    page.locator("main button.primary").click()
    page.get_by_role("button", name="Back to the form").click(timeout=PATIENCE)

    expect(page.get_by_role("list", name="Files").get_by_role("listitem")).to_have_count(5)
    assert_accessible(page)
    page.get_by_role("button", name="Remove maps/maps.csv").dblclick(delay=100)
    expect(page.get_by_role("status")).to_have_text("Files ready: 4.")
    page.locator("[data-picker=files]").set_input_files(corrected)
    expect(page.get_by_role("status")).to_have_text("Files ready: 5.")
    page.locator("main button.primary").click()
    expect(page.get_by_role("link", name="maps", exact=True)).to_be_visible(timeout=PATIENCE)
    expect(page.get_by_role("button", name="Resume")).to_have_count(0)


def test_a_file_over_the_limit_is_not_sent(organiser_page, home, tmp_path):
    with (tmp_path / "huge.zip").open("wb") as file:
        file.truncate(2**31 + 1)
    page, sent = organiser_page, []
    page.goto("/pages/import")
    page.on("request", lambda request: sent.append(request.method))
    page.locator("[data-picker=files]").set_input_files(tmp_path / "huge.zip")
    expect(page.get_by_role("alert")).to_contain_text("more than the limit of 2048 MB")
    assert "POST" not in sent
    page.goto("/studies/new")
    page.get_by_label("TOML file").set_input_files(tmp_path / "huge.zip")
    assert "2048 MB" in page.get_by_label("TOML file").evaluate("field => field.validationMessage")

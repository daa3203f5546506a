"""From dropped folders to a run's grid and tables, with the real server and its worker."""

import re

from playwright.sync_api import expect

from annotator.pages.operations import holdings
from tests.factories.runs import write_dataset, write_maps

# The worker has to load torch.
PATIENCE = 120_000


def drop(page, link, folder):
    page.get_by_role("link", name=link).click()
    page.locator("[data-picker=folder]").set_input_files(folder)
    expect(page.get_by_role("status")).to_contain_text("Files ready")


def test_import_train_run_and_look(organiser_page, assert_accessible, tmp_path):
    page = organiser_page
    page.goto("/runs")
    drop(page, "Import images with masks", write_dataset(tmp_path / "blocks"))
    assert_accessible(page)
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_role("cell", name="background, text, seal").wait_for(timeout=PATIENCE)

    page.get_by_role("link", name="Train a U-Net").click()
    page.get_by_label("Steps").fill("40")
    page.get_by_label("Crops in a step").fill("4")
    assert_accessible(page)
    page.get_by_role("button", name="Train").click()
    page.get_by_role("link", name="New run").click(timeout=PATIENCE)
    assert_accessible(page)
    page.get_by_role("button", name="Start the run").click()
    page.get_by_role("link", name="Have it rated").wait_for(timeout=PATIENCE)
    maps = page.get_by_role("region", name="Maps").get_by_role("img")
    expect(maps).to_have_count(20)
    expect(maps.last).to_have_js_property("naturalHeight", 48)
    assert_accessible(page)

    first = maps.first.get_attribute("src")
    page.keyboard.press("j")
    expect(maps.first).not_to_have_attribute("src", first)
    page.get_by_label("View").select_option("negative")
    expect(maps.first).to_have_attribute("src", re.compile("view=negative"))
    page.reload()
    expect(page.locator("#choice option:checked")).to_have_text(
        ["p1", "text", "Negative", "Blue and red"]
    )

    page.get_by_label("Draws").fill("1")
    page.get_by_role("button", name="Analyse").click()
    page.get_by_role("rowheader", name="64 × 64").wait_for(timeout=PATIENCE)

    page.goto("/runs")
    drop(page, "Import maps", write_maps(tmp_path / "elsewhere").parent)
    assert_accessible(page)
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_role("link", name="elsewhere").click(timeout=PATIENCE)
    expect(page.get_by_role("row", name="exact 3 3")).to_contain_text("1.000")
    page.goto("/runs")
    assert_accessible(page)


def test_a_failed_import_goes_back_to_its_form_with_its_files(organiser_page, shared):
    page = organiser_page
    page.goto("/runs")
    drop(page, "Import images with masks", shared / "segmentation" / "camvid")
    page.get_by_label("Values to ignore").fill("11")
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_role("button", name="Back to the form").click(timeout=PATIENCE)
    expect(page.get_by_role("alert")).to_contain_text("class list")
    expect(page.get_by_label("Values to ignore")).to_have_value("11")

    names = ["하늘", *"abcdefghij"]
    page.get_by_role("textbox", name=re.compile("^Classes")).fill("\n".join(names))
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_role("cell", name=", ".join(names)).wait_for(timeout=PATIENCE)


def test_masks_chosen_after_images_of_the_same_names_store_nothing(
    organiser_page, session, tmp_path
):
    page, folder = organiser_page, write_dataset(tmp_path / "blocks")
    page.goto("/runs")
    page.get_by_role("link", name="Import images with masks").click()
    for part in ("images", "masks"):
        page.locator("[data-picker=files]").set_input_files(sorted((folder / part).iterdir()))
        expect(page.get_by_role("button", name="Import", exact=True)).to_be_enabled()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("No masks were found", timeout=PATIENCE)
    assert holdings(session) == []

from playwright.sync_api import expect

from annotator.studies.operations import create_study
from tests.factories.rating import NO_CONTROLS, small_map_run


def test_a_draft_is_planned_warned_and_frozen(
    session, organiser, organiser_page, assert_accessible
):
    small_map_run(session, pages=12, layers=("FL",), methods=("deeplift", "gradcam", "lrp", "rise"))
    design = {"runs": ["maps"], "protocol": "heatmap", "paired": True, "raters": 4, "items": 48}
    study = create_study(
        session, kind="rating", title="Four", design=design | NO_CONTROLS, owners=[organiser]
    )
    session.commit()
    page = organiser_page
    page.goto(f"/studies/{study.id}/rating")
    page.get_by_label("Try another difference").fill("0.2")
    page.get_by_role("button", name="Show the power").click()
    expect(page.locator(".plan")).to_contain_text("For a difference of 0.2; raters: 4")
    assert_accessible(page)
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    page.get_by_role("link", name="Edit the design").click()
    page.get_by_role("heading", name="Plan", exact=True).click()
    page.get_by_label("Compare").select_option(label="Method: RISE")
    page.get_by_role("combobox", name="Against").select_option(label="Method: LRP")
    page.get_by_role("button", name="Save the design").click()
    expect(page.locator(".plan")).to_contain_text("“RISE” against “LRP”")
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.accept()))
    page.get_by_role("button", name="Open study").click()
    expect(page.locator(".plan")).to_contain_text("Frozen when the study opened")
    assert "α will be undefined" in asked[0]
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]

from playwright.sync_api import expect

from tests.factories.kie import rival_run, score_table, small_study


def test_import_scores_and_walk_the_evidence_by_keyboard(
    session, organiser, organiser_page, assert_accessible
):
    small_study(session, owners=[organiser])
    page = organiser_page
    page.get_by_role("link", name="Runs", exact=True).click()
    for link in ("Add your model", "Explain", "Train a model", "Import word scores"):
        page.get_by_role("link", name=link).first.click()
        assert_accessible(page)
    file = {"name": "scores.csv", "mimeType": "text/csv", "buffer": score_table().encode()}
    page.get_by_label("Table of scores").set_input_files(file)
    page.get_by_role("button", name="Import").click()
    expect(page.locator("[data-table=plausibility] tbody tr").first).to_contain_text(
        "good 1.000", use_inner_text=True
    )
    assert_accessible(page)

    page.get_by_role("link", name="9.50").first.click()
    expect(page.locator(".best li").first).to_contain_text("9.50")
    assert_accessible(page)
    image, mark = (
        page.locator(each).bounding_box() for each in (".viewport img", "rect.score >> nth=0")
    )
    assert abs((mark["x"] - image["x"]) / image["width"] - 90 / 400) < 0.01
    assert image["height"] > 300
    with page.expect_navigation():
        page.keyboard.press("m")
    expect(page.locator(".best li").first).to_contain_text("Title")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".predictions")).to_contain_text("Wrong")


def test_a_key_steps_through_the_rivals(session, organiser_page, assert_accessible):
    rival_run(session, pages=2)
    page = organiser_page
    page.get_by_role("link", name="Runs", exact=True).click()
    page.get_by_role("link", name="rivals", exact=True).click()
    page.get_by_role("link", name="Total", exact=True).first.click()
    expect(page.locator(".best li").first).to_contain_text("Total")
    page.wait_for_load_state()
    with page.expect_navigation():
        page.keyboard.press("c")
    expect(page.locator(".legend")).to_contain_text("Rival")
    expect(page.locator(".best li").first).to_have_text("1 1.25")
    assert_accessible(page)

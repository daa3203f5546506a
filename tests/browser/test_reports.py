import os
import time

from playwright.sync_api import expect

from annotator.demo.raters import build_heatmap_study
from annotator.studies.operations import close_study
from tests.factories.rating import small_map_run


def test_a_report_is_accessible_and_can_be_saved(
    organiser_page, organiser, session, assert_accessible
):
    study = build_heatmap_study(session, small_map_run(session, pages=10), [organiser])
    close_study(session, study)
    session.commit()
    page = organiser_page
    page.goto(f"/studies/{study.id}/report")
    expect(page.get_by_text("Simulated participants: 4 of 4").first).to_be_visible()
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Report (HTML)").click()
    assert download.value.suggested_filename == "Manuscript heatmaps.html"
    assert "Metrics against people" in download.value.path().read_text()


def test_a_refused_table_is_mended_without_choosing_it_again(organiser_page, assert_accessible):
    page = organiser_page
    page.get_by_role("link", name="Agreement").click()
    table = "항목;김;이\n1;좋음;좋음\n2;나쁨;좋음\n3;나쁨;나쁨\n".encode("cp949")
    page.get_by_label("File").set_input_files({"name": "t.csv", "mimeType": "", "buffer": table})
    expect(page.get_by_label("Role of 김")).to_have_value("answers")
    page.get_by_label("Level of measurement").select_option("ordinal")
    page.get_by_role("button", name="Analyse").click()
    expect(page.get_by_role("alert")).to_contain_text("no known order")
    expect(page.locator("main")).not_to_contain_text("--")
    page.get_by_label("Scale, lowest first").fill("나쁨,좋음")
    page.keyboard.press("Enter")
    expect(page.locator(".report-findings")).to_contain_text("ordinal α is 0.444")
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV", exact=True).click()
    assert "0.444" in download.value.path().read_text()


def test_a_file_that_is_mended_on_disk_is_no_dead_end(organiser_page, tmp_path):
    page, file = organiser_page, tmp_path / "t.csv"
    file.write_text("item,kim,lee,x\n1,good,good\n2,poor,good\n3,poor,poor\n")
    page.goto("/agreement")
    page.get_by_label("File").set_input_files(file)
    page.get_by_label("Role of x").select_option("ignore")
    page.get_by_label("Scale, lowest first").fill("poor,good")
    page.get_by_role("button", name="Analyse").click()
    expect(page.locator(".report-findings")).to_contain_text("ordinal α is 0.444")

    file.write_text("item,kim,lee,x\n1,good,good\n2,poor,poor\n3,poor,poor\n")
    os.utime(file, (0, time.time() + 60))
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV", exact=True).click()
    assert "0.444" in download.value.path().read_text()

    page.get_by_role("button", name="Analyse").click()
    expect(page.get_by_role("alert")).to_contain_text("changed on disk")
    with page.expect_response("**/agreement/columns"):
        page.get_by_label("File").set_input_files(file)
    expect(page.get_by_text("Computing…")).to_be_hidden()
    expect(page.get_by_label("Role of x")).to_have_value("ignore")
    page.get_by_role("button", name="Analyse").click()
    expect(page.locator(".report-findings")).to_contain_text("ordinal α is 1.000")


def test_no_figure_appears_before_the_columns_are_confirmed(organiser_page, assert_accessible):
    page = organiser_page
    page.goto("/agreement")
    table = b"name,age,map 1,map 2,map 3\nkim,31,1,2,3\nlee,45,1,3,3\n"
    page.get_by_label("File").set_input_files({"name": "t.csv", "mimeType": "", "buffer": table})
    expect(page.locator("#doubt")).to_contain_text("each row seems to be a rater")
    page.get_by_role("button", name="Analyse").click()
    expect(page.get_by_role("alert")).to_contain_text("each row seems to be a rater")

    page.get_by_label("Layout").select_option("raters-in-rows")
    expect(page.get_by_label("Role of age")).to_have_value("")
    assert_accessible(page)
    page.get_by_role("button", name="Analyse").click()
    expect(page.get_by_label("Role of age")).to_be_focused()
    expect(page.locator(".report")).to_have_count(0)

    page.get_by_label("Role of age").select_option("ignore")
    page.get_by_role("button", name="Analyse").click()
    expect(page.locator(".report-reading")).to_contain_text("Raters: 2 (“kim”, “lee”).")
    page.get_by_label("Role of map 3").select_option("ignore")
    expect(page.locator(".report")).to_have_count(0)


def test_a_table_may_have_more_columns_than_a_form_has_fields(organiser_page):
    page, columns = organiser_page, range(1100)
    rows = [
        ["rater", *(f"q{n}" for n in columns)],
        *([r, *(str(n % 3) for n in columns)] for r in "ab"),
    ]
    table = "\n".join(map(",".join, rows)).encode()
    page.goto("/agreement")
    page.get_by_label("File").set_input_files({"name": "t.csv", "mimeType": "", "buffer": table})
    expect(page.locator("#doubt")).to_be_visible()
    page.locator("[name=layout]").select_option("raters-in-rows")
    expect(page.get_by_label("Role of q99 and 900 more")).to_have_value("answers")
    expect(page.locator("[name=role]")).to_have_count(201)
    page.locator("#analyse").click()
    expect(page.locator(".report-reading")).to_contain_text("Items: 1100.")

    page.get_by_label("Role of q1099").select_option("ignore")
    page.get_by_label("Columns to show on their own").fill("Q500, q60*")
    page.keyboard.press("Enter")
    expect(page.locator("[name=role]")).to_have_count(212)
    expect(page.get_by_label("Columns to show on their own")).to_be_focused()
    page.get_by_label("Role of q500").select_option("ignore")
    page.locator("#analyse").click()
    expect(page.locator(".report-reading")).to_contain_text("Items: 1098.")
    expect(page.locator(".report-reading")).to_contain_text("the columns “q500”, “q1099”.")

from dataclasses import replace

import pypdfium2
from playwright.sync_api import expect

from assessment.records import KeptOut
from assessment.report.formats import render
from assessment.report.ratings import rating_report
from benchmarks.simulated_ratings import SCALE, simulated_study
from tests.factories.analysis import columns_of, rows_of
from tests.factories.runs import imported_run


def printed(page):
    with pypdfium2.PdfDocument(page.pdf(format="Letter")) as document:
        return [sheet.get_textpage().get_text_range() for sheet in document]


def test_the_opening_of_a_sprawling_study_prints_on_two_pages(new_page):
    base = simulated_study(6, 14, 12)
    questions = [replace(SCALE, key=f"q{n}", title=f"{'Is it good? ' * 6}{n}") for n in range(7)]
    items = list(dict.fromkeys(r.item for r in rows_of(base.judgments)))
    ratings = [
        r._replace(
            question=q.key, method=f"method {items.index(r.item) % 14}", layer="", metrics={}
        )
        for r in rows_of(base.judgments)
        for q in questions
    ]
    study = replace(
        base,
        facts=replace(base.facts, design=["The draw aimed at balance by method and layer."] * 16),
        questions=questions,
        judgments=columns_of(ratings),
        excluded={f"R{n}": "failed more than 0 of the attention checks" for n in range(4, 13)},
        kept_out=[KeptOut(f"method {n}", "flagged", 3) for n in range(14)],
    )
    page = new_page()
    page.set_content(render(rating_report(study), "html").decode())
    assert len(printed(page)) == 2
    page.get_by_role("heading", name="Appendix").click()
    sheets = printed(page)
    assert "Appendix" in sheets[2][:20]
    assert "Each rater" in "".join(sheets[2:])


def test_one_table_of_a_run_is_downloaded(organiser_page, session, tmp_path, assert_accessible):
    page = organiser_page
    page.goto(f"/runs/{imported_run(session, tmp_path).id}")
    table = page.locator("[data-table=scores-predicted]")
    expect(table).to_contain_text("ACS fA")
    assert_accessible(page)
    with page.expect_download() as download:
        table.get_by_role("button", name="LaTeX").click()
    assert download.value.path().read_text().count(r"\label{") == 1

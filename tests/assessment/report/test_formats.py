import csv
import io
import json
import shutil
import subprocess
import zipfile
from dataclasses import replace

import pypdfium2
import pytest
from lxml import etree, html
from openpyxl import load_workbook

from assessment.analysis import Upload, analyse_ratings
from assessment.errors import AssessmentError
from assessment.files.csv_export import write_csv
from assessment.report.formats import render, save
from assessment.report.html import fragment
from assessment.report.ratings import rating_report
from benchmarks.simulated_ratings import simulated_study
from tests.factories.analysis import columns_of, rows_of, table_of

HOSTILE = r'=1+1<img src=x>\input{a}$_%&#^~"[*'


def report_with(name):
    study = simulated_study(6, 2, 2)
    renamed = {"gradcam": name, "lrp": HOSTILE}
    ratings = [
        r._replace(method=renamed.get(r.method, "ig"), layer="", target="", metrics={})
        for r in rows_of(study.judgments)
    ]
    return rating_report(
        replace(study, facts=replace(study.facts, title=HOSTILE), judgments=columns_of(ratings))
    )


@pytest.fixture(scope="module")
def report():
    return report_with("발신명의")


@pytest.fixture(scope="module")
def figure(report):
    return table_of(report, "scores-method-score")[HOSTILE]["Mean"]


def test_html_is_self_contained_and_text_stays_text(report, figure):
    page = html.fromstring(render(report, "html"))
    assert page.xpath("//script | //img | //link | //*[@src]") == []
    assert page.findtext(".//h1") == HOSTILE
    [row] = page.xpath("//*[@data-table='scores-method-score']//tr[th=$name]", name=HOSTILE)
    assert row[1].text_content() == f"{figure} n = 6 judgments"
    assert "발신명의" in page.text_content()
    assert html.fromstring(fragment(report)).xpath("//style | //*[@style]") == []


def test_xlsx_holds_numbers_as_numbers_and_no_formula(report, figure):
    book = load_workbook(io.BytesIO(render(report, "xlsx")))
    assert len(book.worksheets) == len(report.grids) + 1
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)
    [sheet] = [sheet for sheet in book if sheet.title.endswith("scores method score")]
    row = next(row for row in sheet.values if row and row[0] == HOSTILE)
    assert row[1:6] == pytest.approx((figure.value, *figure.interval, 6, "judgments"))


def test_csv_and_json_hold_the_same_figures(report, figure):
    rows = csv.DictReader(io.StringIO(render(report, "csv").decode("utf-8-sig")))
    [row] = [r for r in rows if (r["row"], r["column"]) == ("'" + HOSTILE, "Mean")]
    table = json.loads(render(report, "json"))["tables"]["scores-method-score"]
    [cell] = [cells[1] for cells in table["rows"] if cells[0] == HOSTILE]
    expected = [figure.value, *figure.interval, 6]
    for found in row, cell:
        assert [float(found[key]) for key in ("value", "low", "high", "n")] == expected


def test_latex_holds_no_markup_from_names(report):
    text = render(report, "tex").decode()
    assert r"\input" not in text
    assert r"\textbackslash{}input\{a\}\$\_\%\&\#" in text


def of_labels(*labels):
    rows = [[n, label, labels[n // 2]] for n, label in enumerate(labels)]
    return analyse_ratings(
        Upload("t.csv", write_csv(["item", "A", "B"], rows)), raters="A,B"
    ).report()


def compiled(report, folder):
    """The text of the PDF that the engine which the first line names makes of the report."""
    save(report, [source := folder / "report.tex"])
    engine = source.read_text(encoding="utf-8").splitlines()[0].split()[-1]
    command = [engine, "-no-shell-escape", "-halt-on-error", source.name]
    subprocess.run(command, cwd=folder, check=True, stdin=subprocess.DEVNULL, timeout=120)
    with pypdfium2.PdfDocument(folder / "report.pdf") as document:
        return "".join(page.get_textpage().get_text_range() for page in document)


needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


@needs_latex
def test_latex_compiles(tmp_path):
    assert "Grad-CAM" in compiled(report_with("Grad-CAM"), tmp_path)


@needs_latex
@pytest.mark.parametrize("more", [[], ["좋음", "ㅇㅋ"]])
def test_latex_compiles_with_any_label(tmp_path, more):
    labels = ["○△", "да Ґә", "«oui» þę €", "λΩο", "好", "👍", "نعم", "a\uffff\x9b", "q\u0323?`"]
    text = compiled(of_labels(*labels, *more), tmp_path)
    assert all(spelled in text for spelled in ("[U+597D]", "[U+1F44D]", "«oui»"))


@needs_latex
def test_latex_compiles_with_long_labels(tmp_path):
    assert "Raw agreement" in compiled(
        of_labels(*(f"x{n}" + "好W" * 300 for n in range(12))), tmp_path
    )


def test_characters_that_xml_forbids_leave_labels_apart():
    report = of_labels("a\uffff", "a\x01", "a")
    book = load_workbook(io.BytesIO(render(report, "xlsx")))
    cells = {cell for sheet in book for row in sheet.values for cell in row}
    assert {"a[U+FFFF]", "a[U+0001]", "a"} <= cells
    assert etree.fromstring(render(report, "svg")) is not None


def test_every_format_opens_with_how_the_table_was_read():
    report, said = of_labels("a", "b", "?"), "Raters: 2"
    for extension in "html", "csv", "json", "tex":
        text = render(report, extension).decode()
        assert 0 < text.index(said) < text.index("Taken as missing") < text.index("Raw agreement")
    assert load_workbook(io.BytesIO(render(report, "xlsx"))).active["A2"].value.startswith(said)


def test_a_plot_or_a_chosen_table_counts_the_raters_and_names_none():
    table = b"item,kim@example.org,A3XWORKER,spare@example.org\n1,1,1,1\n2,2,3,1\n3,3,3,2\n"
    report = analyse_ratings(Upload("t.csv", table), raters="kim@example.org,A3XWORKER").report()
    archive, key = zipfile.ZipFile(io.BytesIO(render(report, "zip"))), report.plots[0].key
    texts = [render(report, "svg").decode(), archive.read(f"plots/1-{key}.svg").decode()]
    with pypdfium2.PdfDocument(render(report, "pdf")) as document:
        texts.append(document[0].get_textpage().get_text_range())
    assert all("Raters: 2." in text for text in texts)
    texts.append(render(report.only([key]), "tex").decode())
    assert not any("example.org" in text or "A3XWORKER" in text for text in texts)


def test_plots_keep_hangul_and_say_that_raters_are_simulated(report):
    with pypdfium2.PdfDocument(render(report, "pdf")) as document:
        texts = [page.get_textpage().get_text_range() for page in document]
    assert len(texts) == len(report.plots)
    assert "발신명의" in texts[0]
    assert all("Simulated participants" in text for text in texts)
    assert b"NanumGothic" in etree.tostring(etree.fromstring(render(report, "svg")))


def test_the_archive_holds_each_plot_by_itself(report):
    brief = replace(report, sections=report.sections[:1])
    names = zipfile.ZipFile(io.BytesIO(render(brief, "zip"))).namelist()
    assert {"report.html", "report.raw.csv", "report.R", "plots/2-agreement-score.pdf"} <= set(
        names
    )


def test_the_name_gives_the_format_and_a_wrong_one_writes_nothing(report, tmp_path):
    with pytest.raises(AssessmentError, match=r"report\.doc: the name must end in"):
        save(report, [tmp_path / "report.html", tmp_path / "report.doc"])
    assert list(tmp_path.iterdir()) == []
    save(report, [tmp_path / "raw.csv", tmp_path / "draw.CSV"])
    assert (tmp_path / "raw.csv").read_bytes() == report.raw()
    assert (tmp_path / "draw.CSV").read_bytes() == render(report, "csv")

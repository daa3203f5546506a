"""What people read, after rounding and wrapping, says what the unrounded figures say."""

import io
from dataclasses import replace

import numpy as np
import pypdfium2
import pytest
from openpyxl import load_workbook

from assessment.analysis import Upload, analyse_ratings
from assessment.files.csv_export import write_csv
from assessment.report.charts import Bars, Dots, Lines, Panels
from assessment.report.claims import claim
from assessment.report.formats import render
from assessment.report.model import Grid, Report, Section
from assessment.report.ratings import rating_report
from assessment.statistics.figures import ITEMS, Figure
from assessment.statistics.inference.contrasts import Contrast
from benchmarks.simulated_ratings import simulated_study


def report_of(block):
    sections = [Section("Section", [block])]
    return Report(title="", notices=[], findings=[], sections=sections, methods="", raw=bytes)


@pytest.mark.parametrize(
    ("value", "interval", "percent", "text"),
    [
        (0.12, (-0.0004, 0.2404), False, "0.120 [−0.0004, 0.240]"),
        (0.00052, (0.00031, 0.00073), False, "0.0005 [0.0003, 0.0007]"),
        (1.5, (1.0004, 2.2), False, "1.500 [1.0004, 2.200]"),
        (-1e-17, (-0.001, 0.999), False, "0.000 [−0.001, 0.999]"),
        (2499 / 2500, (0.9978, 1), True, "99.96% [99.8%, 100.0%]"),
        (1 / 2500, (0, 0.001), True, "0.04% [0.0%, 0.1%]"),
    ],
)
def test_rounding_puts_nothing_on_zero_or_one(value, interval, percent, text):
    assert str(Figure(value, 9, ITEMS, interval, percent=percent)) == text


def test_a_clear_difference_has_an_interval_without_zero():
    contrast = Contrast("a", "b", 9, 0.12, interval=(0.0002, 0.2398), p=0.0497)
    said = claim(contrast, {"a": "A", "b": "B"}, planned=True)
    assert said == "A is above B, by 0.120 [0.0002, 0.240] (p = 0.0497)."


def test_the_workbook_shows_the_same_decimals():
    grid = Grid("key", "Title", ["", "Value"], [["a", Figure(0.12, 9, ITEMS, (0.0002, 0.24))]])
    sheet = load_workbook(io.BytesIO(render(report_of(grid), "xlsx"))).worksheets[1]
    assert [cell.number_format for cell in sheet[4][1:4]] == ["0.000", "0.0000", "0.000"]


def test_an_alpha_of_two_thirds_is_seen_to_be_below_its_threshold():
    # Of 36 values, 15 and 21 are of each kind, and 3 items are in dispute: 1 - 35 * 3 / (15 * 21).
    rows = [[n, *pair] for n, pair in enumerate(["xx"] * 6 + ["yy"] * 9 + ["xy"] * 3)]
    table = Upload("t.csv", write_csv(["item", "A", "B"], rows))
    finding = analyse_ratings(table, raters="A,B").report().findings[0]
    assert "α is 0.6667 " in finding
    assert "α is below 0.667" in finding


def test_a_plot_tells_long_names_apart():
    stem = "Integrated gradients with a blurred baseline and steps of "
    rows = [(f"{stem}{steps}", Figure(0.5, 9, ITEMS)) for steps in ("sixteen", "ninety")]
    [page] = pypdfium2.PdfDocument(render(report_of(Dots("key", "", "", rows)), "pdf"))
    assert {"sixteen", "ninety"} <= set(page.get_textpage().get_text_range().split())


ANSWERS = [f"The explanation shows the reasons so clearly that I trust it, {n}" for n in range(5)]
HALF = Figure(0.5, 9, ITEMS)


@pytest.mark.parametrize(
    "plot",
    [
        Bars("key", "", ANSWERS, [("_first", [1, 2, 3, 4, 5])]),
        Lines("key", "", "", "", [(answer, [0, 1]) for answer in ANSWERS]),
        Panels("key", "", "", ANSWERS, {"": [("a", [HALF] * 5)]}),
    ],
)
def test_a_legend_of_long_names_stays_on_the_page(plot):
    [page] = pypdfium2.PdfDocument(render(report_of(plot), "pdf"))
    visible = page.get_textpage().get_text_bounded(0, 0, *page.get_size())
    assert (visible.count("The explanation"), visible.count("trust it, ")) == (5, 5)


def test_a_pdf_hatches_bars_for_print_in_grey():
    plot = Panels("key", "", "", ["plain", "hatched"], {"": [("a", [HALF, HALF])]})
    [page] = pypdfium2.PdfDocument(render(report_of(plot), "pdf"))
    pixels = np.asarray(page.render(4).to_pil().convert("RGB"))
    is_orange = (pixels == (230, 159, 0)).all(axis=2)
    assert np.diff(is_orange[is_orange.sum(axis=1).argmax()]).sum() > 50


def test_an_mse_says_when_it_is_not_in_the_scales_own_units():
    def notes(study):
        return " ".join(grid.note for grid in rating_report(study).grids)

    study = simulated_study(6, 2, 2)
    assert "mapped linearly" not in notes(study)
    wide = replace(study.questions[0], scores=(1, 3, 5))
    assert "from 1 to 5 is mapped linearly" in notes(replace(study, questions=[wide]))

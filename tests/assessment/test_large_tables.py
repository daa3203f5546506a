"""What only large tables reach, held to independent implementations."""

import csv
import io
import tracemalloc

import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from assessment import analyse_ratings
from assessment.analysis import Upload
from assessment.errors import AssessmentError
from assessment.files import delimited, grids
from assessment.report.data import write_json
from assessment.statistics import kappa
from tests.factories.analysis import table_of
from tests.factories.rating_tables import alpha_of


def table(codes, per_page=1):
    rows = (
        f"{item},p{item // per_page},R{rater},{code:.0f}\n"
        for (item, rater), code in np.ndenumerate(codes)
        if not np.isnan(code)
    )
    return Upload("t.csv", ("item,page,rater,value\n" + "".join(rows)).encode())


def noisy(items, raters, labels):
    rng = np.random.default_rng(0)
    truth, other = rng.integers(labels, size=(items, 1)), rng.integers(labels, size=(items, raters))
    return np.where(rng.random((items, raters)) < 0.7, truth, other).astype(float)


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval", "ratio"])
def test_alpha_of_many_items_is_the_reference_librarys(level):
    codes = noisy(3000, 3, 12)
    codes[::7, 0] = codes[::5, 1] = np.nan
    found = analyse_ratings(table(codes), level=level).figures["alpha"]
    assert found == pytest.approx(
        krippendorff.alpha(codes.T, level_of_measurement=level), abs=1e-12
    )


@pytest.mark.parametrize("per_page", [1, 2])
def test_many_labels_need_no_table_of_items_by_labels(per_page):
    codes = noisy(22_000, 2, 200)
    upload = table(codes, per_page)
    tracemalloc.start()
    try:
        figures = analyse_ratings(upload, level="nominal").figures
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert figures["pairs"][0]["kappa"] == pytest.approx(cohen_kappa_score(*codes.T))
    assert peak < codes.size * 200 * 8


@pytest.mark.parametrize(("per_page", "labels"), [(1, 3), (4, 3), (4, 30)])
def test_alpha_without_a_rater_is_that_of_the_table_without_them(per_page, labels):
    codes = noisy(60, 4, labels)
    codes[:8, :2] = codes[::3, 3] = np.nan
    rows = table_of(analyse_ratings(table(codes, per_page)).report(), "influence-Rating")
    for rater in range(4):
        others, figure = np.delete(codes, rater, axis=1), rows[f"R{rater}"]["α without them"]
        alone = analyse_ratings(table(others, per_page)).figures
        assert figure.value == pytest.approx(alpha_of(others, alone["level"]))
        assert figure.interval == pytest.approx(alone["alpha_ci"])


@given(st.lists(st.lists(st.sampled_from(["a", "b\nc", "d\n\ne,"]), min_size=2), min_size=1))
def test_lines_are_counted_across_batches(rows):
    csv.writer(out := io.StringIO()).writerows([["x", "y"]] * 9 + rows)
    reader = csv.reader(io.StringIO(out.getvalue()))
    ends = [0, *(reader.line_num for _row in reader)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BATCH", 2)
        patch.setattr(delimited, "_LONGEST", 0)
        patch.setattr(grids, "_DELIMITERS", ",")
        read = grids.read_grid(out.getvalue().encode(), name="t")
    assert [row.line - 1 for row in read] == ends[:-1]


CELLS = st.text("ab 한'", max_size=24) | st.text('a,;\r\n "', max_size=14).map(
    lambda text: '"' + text.replace('"', '""') + '"'
)
STRAYS = st.sampled_from(['5"', ' "a,b"', '"a"b', '"a" ', 'a"",b'])


@given(
    st.lists(st.lists(CELLS | CELLS | CELLS | STRAYS, max_size=4), max_size=8),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([5, 40, 2**19]),
)
def test_cells_and_lines_are_those_of_the_csv_module(rows, end, piece):
    text = end.join(map(",".join, [["x", "y"], *rows]))
    reader, expected, line = csv.reader(io.StringIO(text, None), skipinitialspace=True), [], 1
    for cells in reader:
        expected += [(line, cells)] if any(cells) else []
        line = reader.line_num + 1
    assume(not any(cells[-1].endswith("\n") for _line, cells in expected))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_PIECE", piece)
        grid = delimited.read_delimited(delimited.prepared(text), ",", name="t", tidy=list)
    assert [row for row in zip(grid.lines.tolist(), grid, strict=True) if any(row[1])] == expected


@pytest.mark.parametrize(("rest", "end"), [(2, b""), (2, b"1,2"), (40_000, b"")])
def test_an_unclosed_quotation_mark_far_down_names_its_line(rest, end):
    data = b"a,b\n" + b"1,2\n" * 1500 + b'1,"2\n' + b"1,2\n" * rest + end
    with pytest.raises(AssessmentError, match="line 1502: a quotation mark"):
        grids.read_grid(data, name="t")


@pytest.mark.parametrize(("many", "missing"), [(10, 0.3), (1000, 0.3), (1000, 0)])
def test_a_crowds_pairs_are_those_that_share_most_items(monkeypatch, many, missing):
    monkeypatch.setattr(kappa, "MAX_PAIRS", 20)
    monkeypatch.setattr(kappa, "_MANY_RATERS", many)
    codes = noisy(40, 70, 3)
    codes[np.random.default_rng(1).random(codes.shape) < missing] = np.nan
    rated = (~np.isnan(codes)).astype(int)
    shared = (rated.T @ rated)[np.triu_indices(70, 1)]
    pairs = analyse_ratings(table(codes)).figures["pairs"]
    assert sorted(pair["n"] for pair in pairs) == sorted(shared)[-20:]


def test_the_brief_report_is_the_same_after_the_full_one():
    upload = table(noisy(30, 3, 3))
    analysis = analyse_ratings(upload)
    full = write_json(analysis.report())
    brief = write_json(analyse_ratings(upload).report(brief=True))
    assert (write_json(analysis.report(brief=True)), write_json(analysis.report())) == (brief, full)

"""Workbooks, JSON Lines and DataFrames give the cells that their plain text would."""

import io
import json
import sys
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from assessment import analyse_ratings, compare_pairs
from assessment.analysis import Upload
from assessment.errors import AssessmentError
from assessment.files import json_tables, limits
from assessment.files.grids import read_file, read_grid
from assessment.files.tables import is_missing, read_table


def saved(**cells):
    book = Workbook()
    for place, value in cells.items():
        book.active[place] = value
    hidden = book.create_sheet("Old")
    hidden.sheet_state = "hidden"
    for row in range(3):
        hidden.append([row, row])
    book.save(out := io.BytesIO())
    return out.getvalue()


def test_a_workbook_keeps_its_lines_errors_truths_dates_and_ids():
    day = datetime.fromisoformat("2026-05-01")
    first = {"B3": 1, "C3": True, "D3": "#REF!", "E3": 0.1 + 0.5}
    second = {"B5": day, "C5": day.replace(hour=9), "D5": 1234567890123456, "E5": " a\nb"}
    assert read_grid(saved(**first, **second), name="t") == [
        (3, ["1", "True", "#REF!", "0.6"]),
        (5, ["2026-05-01", "2026-05-01 09:00:00", "1234567890123456", "a b"]),
    ]


def test_a_merged_cell_counts_in_each_row_below_the_header():
    cells = pd.MultiIndex.from_product([["p", "q"], ["a", "b"]], names=["page", "item"])
    frame = pd.DataFrame({"Ann": [1, 2, 3, 4], "Bo": [1, None, None, 4]}, index=cells, dtype=object)
    with pd.ExcelWriter(out := io.BytesIO(), engine="openpyxl") as writer:
        frame.to_excel(writer, startrow=2, startcol=1)
        for merged in "B1:E1", "E3:E4", "A4:A5", "H4:H5":
            writer.book.active.merge_cells(merged)
    assert list(read_table(out.getvalue()).rows) == [
        ["p", "a", "1", ""],
        ["p", "b", "2", ""],
        ["q", "a", "3", ""],
        ["q", "b", "4", "4"],
    ]


def test_a_workbook_is_read_with_a_path_object_among_the_import_folders(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "path", [*sys.path, tmp_path])
    assert read_grid(saved(A1="a"), name="t") == [(1, ["a"])]


@pytest.mark.parametrize("column", ["item", "rater"])
def test_ids_that_rounding_may_have_merged_are_refused(column):
    exact = pd.DataFrame({"item": [0, 0, 1, 1, 2, 2], "rater": range(6), "value": [*"aabbcc"]})
    exact[column] += 1234567890123456789
    assert analyse_ratings(exact).figures["alpha"] == 1
    rounded = exact.astype({column: float})
    exact.to_excel(book := io.BytesIO(), index=False)
    from_excel = rounded.to_csv(index=False, float_format="%.5E").encode()
    for source in rounded, Upload("t", book.getvalue()), Upload("t", from_excel):
        with pytest.raises(AssessmentError, match=f"line 2: the ids under “{column}”.* rounded"):
            analyse_ratings(source)


def test_rounded_ids_are_refused_in_a_table_of_pairs():
    pairs = pd.DataFrame({"left": "a", "right": "b", "choice": ["a", "b"], "rater": 2.0**60})
    with pytest.raises(AssessmentError, match="the ids under “rater”"):
        compare_pairs(pairs)


def test_rounded_ids_that_all_differ_name_their_items():
    wide = b"item,rater 1,rater 2\n1.23457E+18,a,a\n1.23458E+18,b,b\n"
    assert analyse_ratings(Upload("t", wide)).figures["alpha"] == 1


@pytest.mark.parametrize(
    ("cells", "cause"), [({}, "is empty"), ({"A1": 1, "XFD1048576": 2}, "too large.*stray cell")]
)
def test_an_empty_or_a_vast_sheet_is_refused(cells, cause):
    with pytest.raises(AssessmentError, match=cause):
        read_table(saved(**cells))


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (path := tmp_path / "t.csv").open("wb") as file:
        file.truncate(10 * limits.MAX_BYTES)
    for read in read_table, analyse_ratings:
        with pytest.raises(AssessmentError, match="a table may have 100 MB"):
            read(path)


def test_objects_with_ever_new_keys_and_large_frames_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 99)
    for source in b"".join(b'{"k%d": 1}\n' % n for n in range(10)), pd.DataFrame(np.eye(10)):
        with pytest.raises(AssessmentError, match="too large"):
            read_table(source)


CELLS = {"x": "x", "1": 1, "True": True, "0.5": 0.5, '["a"]': ["a"]}
RECORDS = st.dictionaries(st.sampled_from("abc"), st.sampled_from(list(CELLS)), min_size=1)


@given(st.lists(st.tuples(RECORDS, st.sampled_from(["\n", "\r\n", "\n\n", " "])), min_size=1))
def test_objects_and_their_lines_are_the_same_in_pieces(records):
    header = list(dict.fromkeys(key for record, _end in records for key in record))
    text, expected = "", [(0, header)]
    for record, end in records:
        expected.append((text.count("\n") + 1, [record.get(key, "") for key in header]))
        text += json.dumps({key: CELLS[cell] for key, cell in record.items()}) + end
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_tables, "_PIECE", 20)
        assert read_grid(text.encode(), name="t") == expected


@pytest.mark.parametrize("bad", ['{"a": "1\n2"}', "7", '{"a": 1'])
def test_a_bad_object_far_down_names_its_line(bad):
    good = '{"a": 1}\n' * 3000
    with pytest.raises(AssessmentError, match="line 3001: this is not a valid JSON object"):
        read_grid(f"{good}{bad}\n{good}".encode(), name="t")


MIXED = pd.DataFrame(
    {
        "text": ["a", None, " b\nc", "a"],
        "whole": [1, 2, 2**60, 1],
        "gaps": [1, np.nan, 0.1 + 0.2, 1],
        "single": np.array([0.6, 1, np.nan, 0], dtype=np.float32),
        "masked": pd.array([1, None, 3, 1], dtype="Int64"),
        "truth": [True, False, True, True],
        "objects": [1, True, [1, 2], None],
        "kind": pd.Categorical(["x", None, "y", "x"], categories=["z", "y", "x"]),
        "pairs": pd.Series([(1, 2), None, (1, 3), (1, 2)], dtype="category"),
        "day": pd.to_datetime(["2026-05-01", None, "2026-05-02", "2026-05-01"]),
        7: pd.array(["p", "q", None, "p"], dtype="string"),
    }
)


@pytest.mark.parametrize(
    ("frame", "index"),
    [
        (MIXED, False),
        (MIXED.iloc[[2, 0]], False),
        (MIXED.rename_axis("item"), True),
        (MIXED.set_index(["text", "day"]), True),
        (MIXED.set_index("kind")["whole"], True),
        (MIXED.set_axis(list("wxyz")), True),
        (MIXED.pivot_table(["whole", "gaps"], "kind", "truth", observed=True), True),
        (MIXED[["whole", "whole"]], False),
        (pd.DataFrame(np.array([[1, 2.5], [3, 4]], dtype=">f8")), False),
    ],
)
def test_a_frame_has_the_cells_of_its_csv_file(frame, index):
    expected = read_grid(frame.to_csv(index=index).encode(), name="t")
    found = read_file(frame, name="t", encoding=None, sheet=None).rows
    assert list(found) == [row.cells for row in expected]


@pytest.mark.parametrize("kind", [list, tuple, set, frozenset, np.array])
def test_a_frame_may_hold_its_sets_in_any_collection(kind):
    own = [["a", "it's"], ["c"], [], ["a", "c"]]
    cells = {"Ann": list(map(kind, own)), "Bo": [kind(labels[::-1]) for labels in own]}
    figures = analyse_ratings(pd.DataFrame(cells), raters="*", sets=True).figures
    assert figures["alpha"] == 1
    assert "“a + c”, “a + it's”, “c”, “∅”" in figures["read_as"]


def test_a_frame_of_arrow_columns_is_read():
    columns = {"list": [["a", "b"], None], "image": [{"n": 1}, None], "bytes": [b"\xff", None]}
    frame = pa.table(columns | {"score": [np.nan, 0.5]}).to_pandas(types_mapper=pd.ArrowDtype)
    first, second = read_table(frame).rows
    assert first[:3] == ['["a", "b"]', "{'n': 1}", r"b'\xff'"]
    assert is_missing(first[3])
    assert second == ["", "", "", "0.5"]


def test_a_rounded_negative_zero_is_zero():
    frame = pd.DataFrame({"Ann": [-0.2, 1, -1, 2], "Bo": [0.2, 1, -1, 2]}).round()
    assert "“-1”, “0”, “1”, “2”" in analyse_ratings(frame, raters="*").figures["read_as"]


@pytest.mark.parametrize("frame", [pd.DataFrame(), pd.DataFrame(index=[1, 2]), MIXED.iloc[:0]])
def test_an_empty_frame_is_refused(frame):
    with pytest.raises(AssessmentError, match=r"is empty|no rows below"):
        analyse_ratings(frame)

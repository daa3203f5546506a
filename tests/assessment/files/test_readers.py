"""Workbooks, JSON Lines and DataFrames give the cells that their plain text would."""

import io
import json
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from assessment import analyse_ratings
from assessment.errors import AssessmentError
from assessment.files import json_tables, limits
from assessment.files.grids import read_file, read_grid
from assessment.files.tables import read_table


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
        "objects": [1, True, ["a", "b"], None],
        "kind": pd.Categorical(["x", None, "y", "x"], categories=["z", "y", "x"]),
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
    ],
)
def test_a_frame_has_the_cells_of_its_csv_file(frame, index):
    expected = read_grid(frame.to_csv(index=index).encode(), name="t")
    found = read_file(frame, name="t", encoding=None, sheet=None).rows
    assert list(found) == [row.cells for row in expected]


@pytest.mark.parametrize("frame", [pd.DataFrame(), pd.DataFrame(index=[1, 2]), MIXED.iloc[:0]])
def test_an_empty_frame_is_refused(frame):
    with pytest.raises(AssessmentError, match=r"is empty|no rows below"):
        analyse_ratings(frame)

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from assessment.errors import AssessmentError
from assessment.files import limits
from assessment.files.csv_export import defuse, restore, write_csv
from assessment.files.tables import read_table, to_number

HEADER, ROWS = ["name", "a", "b"], [["가", "1", "2"], ["y", "3", ""]]


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        "name,a,b\n가,1,2\ny,3,\n",
        "name;a;b\r\n가;1;2\r\ny;3\r\n",
        "name\ta\tb\r가\t1\t2\ry\t3\t",
        "sep=;\nname;a;b\n가;1;2\ny;3;\n",
        "Pilot, March\n\nname;a;b\n\n가;1;2\n;;\ny;3;\n",
        "My study,,\nExported:,today,\nname,a,b\n가,1,2\ny,3,\n",
        '# saved by hand, twice, badly\n name , "a",b\xa0\n\u1100\u1161 , 1,2\ny,3,\n',
        ",name,a,b,\n,가,1,2,\n,y,3,,\n",
        "name,a,b\n가,1,2\nname,a,b\ny,3,\n",
        '{"name": "가", "a": 1, "b": 2.0}\n\n{"name": "y", "a": 3, "b": null}\n',
        '[{"name": "가", "a": 1, "b": 2},\n {"name": "y", "a": 3}]',
        workbook(Notes=[["Read me"]], Data=[["Title"], [], HEADER, ["가", 1, 2.0], ["y", 3]]),
    ],
    ids=range(12),
)
def test_files_as_people_save_them_read_alike(data):
    table = read_table(data if isinstance(data, bytes) else data.encode())
    assert (table.header, list(table.rows)) == (HEADER, ROWS)


def test_decimal_commas_do_not_make_the_delimiter():
    table = read_table(b"One, two\nThree, four\nitem;a;b\n1;0,5;2\n2;1,5;3\n")
    assert [to_number(cell) for cell in table.column(table.index("A"))] == [0.5, 1.5]
    assert list(table.lines) == [4, 5]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"item,a,b\n", "no rows below its header"),
        (b"item,a,b\n1,2,3\n2,0,5,3\n", "line 3: the row has more cells"),
        (b'item,a,b\n1,2,"3\n2,2,2\n', "line 2: a quotation mark is never closed"),
        (b'{"a": 1}\n{"a": \n', "line 2: this is not a valid JSON object"),
        (b'```json\n{"a": 1, "b": 2}\n```', "line 1: this is not a valid JSON object"),
        (b"PK\x03\x04 cut short", "not a readable XLSX"),
        (b"\xd0\xcf\x11\xe0 old", "Save it as XLSX"),
        (workbook(One=[HEADER, *ROWS], Two=[HEADER, *ROWS]), "One, Two. Save the table alone"),
    ],
    ids=range(8),
)
def test_refusals_name_the_file_and_the_cause(data, cause):
    with pytest.raises(AssessmentError, match=f"t.csv.*{cause}"):
        read_table(data, name="t.csv")


@pytest.mark.parametrize(
    ("name", "columns"),
    [("q1 1", [0]), ("Q11", [2]), ("Q1_*", [0, 1]), ("*_1", [0, 3]), ("Q1*", [0, 1, 2, 3])],
)
def test_numbers_in_titles_do_not_run_together(name, columns):
    table = read_table(b"Q1_1,Q1_11,Q11,Q10_1\n1,2,3,4\n", name="a.csv")
    assert table.matching([name]) == columns


def test_a_sheet_can_be_named():
    data = workbook(One=[HEADER, ["p", 1, 1]], Two=[HEADER, *ROWS])
    assert list(read_table(data, sheet="Two").rows) == ROWS


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_CELLS"])
@pytest.mark.parametrize("data", [b"item,a,b\n1,2,3\n", workbook(One=[HEADER, *ROWS])], ids="cx")
def test_a_table_past_the_limit_is_refused(monkeypatch, limit, data):
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(AssessmentError, match="too large"):
        read_table(data)


def test_short_rows_are_not_padded_past_the_limit():
    with pytest.raises(AssessmentError, match="too large"):
        read_table(b"item,a" + b",b" * 10_000 + b"\n" + b"1,2\n" * 4000)


def test_no_cell_is_written_as_a_formula():
    data = write_csv(["=h"], [["=1+1"], ["@SUM(A1)"], [" +cmd"], ["-1"], [-2.5], [None], ["제목"]])
    lines = ["'=h", "'=1+1", "'@SUM(A1)", "' +cmd", "-1", "-2.5", "", "제목"]
    assert data.decode("utf-8") == "\ufeff" + "".join(f"{line}\r\n" for line in lines)
    assert read_table(data).column(0)[:2] == ["=1+1", "@SUM(A1)"]


@given(st.lists(st.text(alphabet='a,"\r\n '), min_size=2, max_size=4))
def test_any_text_survives_writing(cells):
    text = write_csv(["a"], [cells]).decode("utf-8-sig")
    _header, row = csv.reader(io.StringIO(text, newline=""))
    assert list(map(restore, row)) == cells


@given(st.text(alphabet="'=+-@\t 1a."))
def test_defusing_can_be_undone(text):
    assert restore(defuse(text)) == text

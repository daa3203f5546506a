import numpy as np
import pytest

from assessment.files import csv_columns
from assessment.files.csv_columns import Coded, write_columns
from assessment.files.csv_export import write_csv


@pytest.mark.parametrize("size", [0, 1, 50])
def test_columns_are_written_as_their_rows_would_be(monkeypatch, size):
    monkeypatch.setattr(csv_columns, "_ROWS_AT_ONCE", 7)
    rater, answer = np.random.default_rng(0).integers(4, size=(2, size))
    columns = [
        Coded(["nobody", "김", "=1+1", 'a "b", c', "two\nlines"], rater + 1),
        Coded([None, "expert"], rater // 2),
        Coded(["main"], rater * 0),
        Coded([-1e-05, 0.6, 1, None], answer),
    ]
    rows = zip(*([cells[code] for code in codes] for cells, codes in columns), strict=True)
    header = ["rater", "group", "role", "score"]
    assert write_columns(header, columns) == write_csv(header, rows)

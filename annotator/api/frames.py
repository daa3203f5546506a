"""An export as a DataFrame, and a DataFrame as a file to import."""

import io
from typing import TYPE_CHECKING

from assessment.files.csv_export import restore

if TYPE_CHECKING:
    from pandas import DataFrame, Series

# A page or a class called 12 is still a name.
_NAMES = {"page", "target", "truth", "advice", "field", "method", "layer", "model", "words", "note"}
# Boolean even where no cell has a value. In other columns, yes and no may be people's answers.
_FLAGS = {"correct", "simulated", "skipped", "flagged", "same_as_draft", "ratable"}
_TRUTHS = {"yes": True, "True": True, "no": False, "False": False}
_NUMBER = r"-?(0|[1-9]\d{0,14})(\.\d+)?(e[+-]\d+)?"


def frame_of(content: bytes, *text_columns: str) -> "DataFrame":
    """A column is numeric only if that changes no cell: "007" and "NA" stay as they were typed."""
    import pandas as pd

    frame = pd.read_csv(
        io.BytesIO(content), dtype=str, encoding="utf-8-sig", keep_default_na=False, na_values=[""]
    )
    texts = _NAMES.union(text_columns)
    return pd.DataFrame(
        {
            restore(n): _typed(frame[n], is_text=n in texts, is_flag=n in _FLAGS)
            for n in frame.columns
        }
    )


def _typed(cells: "Series[str]", *, is_text: bool, is_flag: bool) -> "Series":
    distinct = cells.dropna().drop_duplicates()
    if is_flag and distinct.isin(_TRUTHS).all():
        return cells.map(_TRUTHS).astype("boolean")
    if cells.empty:
        return cells.astype(object)
    if not is_text and distinct.str.fullmatch(_NUMBER).all():
        # `to_numeric` is wrong in a float's last digit.
        is_whole = cells.notna().all() and distinct.str.fullmatch(r"-?\d+").all()
        return cells.astype(int if is_whole else float)
    if not is_text and distinct.isin(["True", "False"]).all():
        return cells.map(_TRUTHS).astype("boolean")
    return cells.replace({cell: restore(cell) for cell in distinct if restore(cell) != cell})

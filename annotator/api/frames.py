"""An export as a DataFrame, and a DataFrame as a file to import."""

import io
from typing import TYPE_CHECKING

from assessment.files.csv_export import restore

if TYPE_CHECKING:
    from pandas import DataFrame, Series

# A page or a class called 12 is still a name.
_NAMES = {"page", "target", "truth", "advice", "field", "method", "layer", "model", "words", "note"}
_NUMBER = r"-?(0|[1-9]\d{0,14})(\.\d+)?(e[+-]\d+)?"


def frame_of(content: bytes, *text_columns: str) -> "DataFrame":
    """A column is numeric only if that changes no cell: "007" and "NA" stay as they were typed."""
    import pandas as pd

    frame = pd.read_csv(
        io.BytesIO(content), dtype=str, encoding="utf-8-sig", keep_default_na=False, na_values=[""]
    )
    is_text = _NAMES.union(text_columns).__contains__
    return pd.DataFrame(
        {restore(name): _typed(frame[name], is_text(name)) for name in frame.columns}
    )


def _typed(cells: "Series[str]", is_text: bool) -> "Series":
    import pandas as pd

    if cells.empty:
        return cells.astype(object)
    distinct = cells.dropna().drop_duplicates()
    if not is_text and distinct.str.fullmatch(_NUMBER).all():
        # `to_numeric` is wrong in a float's last digit.
        is_whole = cells.notna().all() and distinct.str.fullmatch(r"-?\d+").all()
        return cells.astype(int if is_whole else float)
    if not is_text and distinct.isin(["True", "False"]).all():
        return cells.map({"True": True, "False": False}).astype(pd.BooleanDtype())
    return cells.replace({cell: restore(cell) for cell in distinct if restore(cell) != cell})

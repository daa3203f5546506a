"""The cells of a CSV, TSV, XLSX or JSON Lines file, recognised by content, or of a DataFrame.

Each reader is imported when it is needed: the web process starts without NumPy.
"""

import csv
import io
import re
from collections.abc import Sequence
from itertools import groupby, islice
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from assessment.errors import AssessmentError
from assessment.files import limits
from assessment.files.text import decode_named
from assessment.language import gettext as _

if TYPE_CHECKING:
    from pandas import DataFrame

    from assessment.files.cells import Grid, Merge

Content: TypeAlias = "bytes | DataFrame"
# In order of preference: commas also occur inside the cells of the others, as decimal marks.
_DELIMITERS = "\t;,|"
# Below a comment or a code fence, objects are still no CSV, and their reader names that line.
_JSON = re.compile(r'\s*+(?:(?:#|//|```).*+\s++)*+\[?\s*\{\s*"')


class Row(NamedTuple):
    line: int
    cells: list[str]


class FileRows(NamedTuple):
    rows: "Grid"
    encoding: str | None = None
    #: A sentence that names the encoding, or the sheet.
    notes: tuple[str, ...] = ()
    merges: Sequence["Merge"] = ()


def read_grid(data: bytes, *, name: str, encoding: str | None = None) -> list[Row]:
    """Every row that holds anything, titles and header included. Rows may differ in length."""
    grid = read_file(data, name=name, encoding=encoding, sheet=None).rows
    return list(map(Row, grid.lines.tolist(), grid))


def read_file(data: Content, *, name: str, encoding: str | None, sheet: str | None) -> FileRows:
    file = _every_row(data, name, encoding, sheet)
    if not (grid := file.rows.where(file.rows.filled() > 0)):
        raise AssessmentError(_("%(name)s is empty.", name=name))
    return file._replace(rows=grid)


def _every_row(data: Content, name: str, encoding: str | None, sheet: str | None) -> FileRows:
    if not isinstance(data, bytes):
        from assessment.files.frames import read_frame

        return FileRows(read_frame(data, name=name))
    limits.check_size(len(data), limits.MAX_BYTES, name)
    if data.startswith(b"PK\x03\x04"):
        from assessment.files.workbooks import read_workbook

        grid, merges, sheet = read_workbook(data, name=name, sheet=sheet)
        note = _("The workbook's sheet is “%(sheet)s”.", sheet=sheet)
        return FileRows(grid, notes=(note,), merges=merges)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise AssessmentError(
            _("%(name)s is an old or password-protected workbook. Save it as XLSX.", name=name)
        )
    return _text_rows(data, name, encoding)


def _text_rows(data: bytes, name: str, encoding: str | None) -> FileRows:
    from assessment.files.cells import tidied
    from assessment.files.delimited import prepared, read_delimited
    from assessment.files.json_tables import read_objects

    text, encoding = decode_named(data, name=name, encoding=encoding)
    if _JSON.match(text):
        grid = read_objects(text, name=name)
    else:
        delimiter = _delimiter(text[:65536])
        limits.check_cells(text.count(delimiter) + text.count("\n"), name)
        data = prepared(text)
        del text  # It is as large as the file.
        grid = read_delimited(data, delimiter, name=name, tidy=tidied)
    return FileRows(grid, encoding, (_("The encoding is %(encoding)s.", encoding=encoding),))


def _delimiter(sample: str) -> str:
    def longest_run(delimiter: str) -> int:
        """The true delimiter splits the header and every row after it."""
        rows = csv.reader(io.StringIO(sample, newline=None), delimiter=delimiter)
        splits = (len(cells) > 1 for cells in islice(rows, 200) if "".join(cells).strip())
        return max((sum(run) for _split, run in groupby(splits)), default=0)

    return max(_DELIMITERS, key=longest_run)

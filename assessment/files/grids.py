"""The cells of a CSV, TSV, XLSX or JSON Lines file, recognised by content and tidied."""

import csv
import io
import json
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any, NamedTuple
from xml.etree.ElementTree import ParseError

from assessment.errors import AssessmentError
from assessment.files.csv_export import restore
from assessment.files.text import decode_named
from assessment.language import gettext as _

if TYPE_CHECKING:
    from assessment.files.cells import Batch, Grid

MAX_BYTES = 100_000_000
MAX_CELLS = 30_000_000
_MAX_UNPACKED = 5 * MAX_BYTES
# In order of preference: commas also occur inside the cells of the others, as decimal marks.
_DELIMITERS = "\t;,|"
_SHEET_SAMPLE = 100
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\x1a"))
# Any character but printable ASCII, and the apostrophe that defuses a formula.
_MAY_BE_UNTIDY = re.compile(r"[^!-&(-~]")


class Row(NamedTuple):
    line: int
    cells: list[str]


class FileRows(NamedTuple):
    rows: "Grid"
    encoding: str | None
    #: A sentence that names the encoding, or the sheet.
    description: str


def read_grid(data: bytes, *, name: str, encoding: str | None = None) -> list[Row]:
    """Every row that holds anything, titles and header included. Rows may differ in length."""
    grid = read_file(data, name=name, encoding=encoding, sheet=None).rows
    return list(map(Row, grid.lines.tolist(), grid))


def read_file(data: bytes, *, name: str, encoding: str | None, sheet: str | None) -> FileRows:
    # The web process starts without NumPy.
    from assessment.files.cells import Grid
    from assessment.files.delimited import prepared, read_delimited

    check_size(len(data), MAX_BYTES, name)
    if data.startswith(b"PK\x03\x04"):
        grid, sheet = _workbook(data, name, sheet)
        encoding, description = None, _("The workbook's sheet is “%(sheet)s”.", sheet=sheet)
    elif data.startswith(b"\xd0\xcf\x11\xe0"):
        raise AssessmentError(
            _("%(name)s is an old or password-protected workbook. Save it as XLSX.", name=name)
        )
    else:
        text, encoding = decode_named(data, name=name, encoding=encoding)
        description = _("The encoding is %(encoding)s.", encoding=encoding)
        if re.match(r'\s*\[?\s*\{\s*"', text):
            grid = Grid.of(_batched(_objects(text, name)), _tidied)
        else:
            delimiter = _delimiter(text[:65536])
            check_size(text.count(delimiter) + text.count("\n"), MAX_CELLS, name)
            data = prepared(text)
            del text  # It is as large as the file.
            grid = read_delimited(data, delimiter, name=name, tidy=_tidied)
    if not (grid := grid.where(grid.filled() > 0)):
        raise AssessmentError(_("%(name)s is empty.", name=name))
    return FileRows(grid, encoding, description)


def json_records(text: str, *, name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects of JSON Lines, or of one JSON list, each with the line where it starts."""
    decoder, gap = json.JSONDecoder(), re.compile(r"[\s,\[\]\ufeff]*")
    position = counted = 0
    line = 1
    while (between := gap.match(text, position)) and (start := between.end()) < len(text):
        line += text.count("\n", counted, start)
        counted = start
        try:
            record, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise AssessmentError(
                _("%(name)s, line %(line)d: this is not a valid JSON object.", name=name, line=line)
            )
        yield line, record


def check_size(size: int, limit: int, name: str) -> None:
    if size > limit:
        raise AssessmentError(
            _(
                "%(name)s is too large: a table may have %(size)d MB (a workbook, %(unpacked)d MB "
                "once unpacked) and %(cells)d million cells.",
                name=name,
                size=MAX_BYTES // 10**6,
                unpacked=_MAX_UNPACKED // 10**6,
                cells=MAX_CELLS // 10**6,
            )
        )


def _batched(rows: Iterator[Row]) -> Iterator["Batch"]:
    from assessment.files.cells import BATCH

    while batch := list(islice(rows, BATCH)):
        yield [row.line for row in batch], [row.cells for row in batch]


def _tidied(cells: list[str]) -> list[str]:
    return [_tidy(cell) if _MAY_BE_UNTIDY.search(cell) else cell for cell in cells]


def _tidy(cell: str) -> str:
    text = unicodedata.normalize("NFC", restore(cell).translate(_INVISIBLE))
    return " ".join(text.encode(errors="replace").decode().split())


def _text(value: object) -> str:
    if isinstance(value, float):
        # Fifteen digits, as Excel shows them: 0.6, not 0.6000000000000001.
        return f"{value:.15g}"
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)


def _delimiter(sample: str) -> str:
    def longest_run(delimiter: str) -> int:
        """The true delimiter splits the header and every row after it."""
        rows = csv.reader(io.StringIO(sample, newline=None), delimiter=delimiter)
        splits = (len(cells) > 1 for cells in islice(rows, 200) if "".join(cells).strip())
        return max((sum(run) for _split, run in groupby(splits)), default=0)

    return max(_DELIMITERS, key=longest_run)


def _objects(text: str, name: str) -> Iterator[Row]:
    """Read twice, since the objects would take many times the memory of their text."""
    header: dict[str, object] = {}
    size = 0
    for _line, record in json_records(text, name=name):
        header |= record
        size += 1
    check_size(len(header) * size, MAX_CELLS, name)
    yield Row(0, list(header))
    for line, record in json_records(text, name=name):
        yield Row(line, [_text(record.get(key)) for key in header])


def _workbook(data: bytes, name: str, sheet: str | None) -> tuple["Grid", str]:
    from openpyxl import load_workbook

    from assessment.files.cells import Grid

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(sum(part.file_size for part in archive.infolist()), _MAX_UNPACKED, name)
        # openpyxl warns of styles and validations that it drops, none of which matter here.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            page = _choose_sheet(book, name, sheet)
            return Grid.of(_batched(_sheet_rows(page, name)), _tidied), page.title
    except AssessmentError:
        raise
    except (zipfile.BadZipFile, KeyError, OSError, ValueError, ParseError, SyntaxError):
        raise AssessmentError(
            _("%(name)s is not a readable XLSX workbook. Save it again as XLSX or CSV.", name=name)
        ) from None


def _choose_sheet(book: Any, name: str, sheet: str | None) -> Any:
    tops = {
        page: list(islice(_sheet_rows(page, name), _SHEET_SAMPLE))
        for page in book.worksheets
        if (page.title == sheet if sheet else page.sheet_state == "visible")
    }
    # A cover sheet or a page of notes has no second column, so it is no rival for the table.
    tables = [page for page, rows in tops.items() if _is_table(rows)]
    if len(tables) > 1 or not tops:
        raise AssessmentError(
            _(
                "%(name)s has the sheets %(sheets)s. Save the table alone, or name its sheet.",
                name=name,
                sheets=", ".join(book.sheetnames),
            ),
            "sheet",
        )
    return tables[0] if tables else max(tops, key=lambda page: len(tops[page]))


def _is_table(rows: list[Row]) -> bool:
    return sum(sum(map(bool, row.cells)) > 1 for row in rows) > 1


def _sheet_rows(page: Any, name: str) -> Iterator[Row]:
    page.reset_dimensions()  # Some writers declare a wrong size.
    cells = 0
    for line, values in enumerate(page.iter_rows(values_only=True), 1):
        cells += len(values)
        check_size(cells, MAX_CELLS, name)
        if any(value is not None for value in values):
            yield Row(line, [_text(value) for value in values])

"""SROIE: a file of lines (four corners, then the text) and a file of key strings."""

import re
from typing import Any

from annotator.formats.readers.cells import split_cells
from annotator.formats.readers.file_page import FilePage, LineError, clean, polygon

KEYS = {"company", "date", "address", "total"}

_NUMBER = r'"? *-?\d[\d.eE+]* *"?'
LINE = re.compile(rf"{_NUMBER}([,;\t])(?:{_NUMBER}\1){{6}}{_NUMBER}(?:\1|$)")


def read_lines(text: str) -> list[FilePage]:
    rows = []
    for number, line in enumerate(text.split("\n"), start=1):
        if found := LINE.match(line):
            rows.append(split_cells(line, found.group(1)))
        elif line.strip(' ,;\t"'):
            raise LineError(number)
    page = FilePage()
    for row in _without_padding(rows):
        # The text is not quoted, so each comma in it has made another cell.
        page.add_line(",".join(row[8:]), polygon(row[:8]))
    return [page]


def _without_padding(rows: list[list[str]]) -> list[list[str]]:
    """A spreadsheet fills every row to one length, and some programs end each with a comma."""
    if len(rows) > 1 and len(set(map(len, rows))) == 1:
        return [[cell for cell in row if cell] for row in rows]
    return [row[:-1] for row in rows] if len(rows) > 1 and not any(r[-1] for r in rows) else rows


def read_keys(data: Any) -> list[FilePage]:
    strings = {clean(name): clean(str(text)) for name, text in data.items() if text is not None}
    return [FilePage(strings=strings)]

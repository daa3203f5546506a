"""SROIE: a file of lines (four corners, then the text) and a file of key strings."""

import csv
import re
from typing import Any

from annotator.pages.readers.sheet import LineError, Sheet, clean, polygon

KEYS = {"company", "date", "address", "total"}

# The text is not quoted and may hold commas, so only the first eight separators count.
_NUMBER = r'"?\s*(-?\d+(?:\.\d+)?)\s*"?'
LINE = re.compile(rf"{_NUMBER}([,;\t]){rf'{_NUMBER}.' * 6}{_NUMBER}(?:\2(.*))?$")


def read_lines(text: str) -> list[Sheet]:
    rows = []
    for number, line in enumerate(text.split("\n"), start=1):
        if found := LINE.match(line):
            rows.append(found.groups(""))
        elif line.strip(' ,;\t"'):
            raise LineError(number)
    sheet = Sheet()
    for row, value in zip(rows, _texts([row[-1] for row in rows], rows[0][1]), strict=True):
        sheet.add_line(value, polygon([row[0], *row[2:9]]))
    return [sheet]


def _texts(texts: list[str], separator: str) -> list[str]:
    """Undo the quotes and the empty cells that a spreadsheet adds on saving."""
    texts = [clean(text) for text in texts]
    cells = [next(csv.reader([text], delimiter=separator)) or [""] for text in texts]
    was_saved = len(cells) > 1 and len({len(row) for row in cells}) == 1
    return [separator.join(row).rstrip(separator) for row in cells] if was_saved else texts


def read_keys(data: Any) -> list[Sheet]:
    strings = {clean(name): clean(str(text)) for name, text in data.items() if text is not None}
    return [Sheet(strings=strings, has_text=False)]

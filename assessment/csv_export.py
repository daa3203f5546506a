"""The project's one CSV writer: it opens in Excel with Hangul intact and runs no formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

# Text that a spreadsheet would evaluate. Text already behind apostrophes gets one more,
# so that `restore` is exact; a plain signed number is harmless and stays a number.
_FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?\Z)'*\s*[=+\-@＝＋－＠]|'*[\t\r]")


def defuse(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula.

    >>> defuse("=1+1"), defuse("-1")
    ("'=1+1", '-1')
    """
    return "'" + text if _FORMULA.match(text) else text


def restore(text: str) -> str:
    """Undo `defuse`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text, 1) else text


class _Defused(dict[str, str]):
    """Remembers each text's safe form, since an export's cells mostly repeat."""

    def __missing__(self, text: str) -> str:
        self[text] = safe = defuse(text)
        return safe


def write_csv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """UTF-8 with a byte-order mark. `None` is an empty cell."""
    safe = _Defused()
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(map(defuse, header))
    writer.writerows(
        [safe[cell] if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return out.getvalue().encode("utf-8-sig", errors="replace")

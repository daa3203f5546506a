"""The project's one CSV writer: it opens in Excel with Hangul intact and runs no formula."""

import csv
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import chain
from types import SimpleNamespace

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


def write_csv(header: Sequence[str], rows: Iterable[Iterable[Hashable]]) -> bytes:
    """UTF-8 with a byte-order mark. `None` is an empty cell."""
    quoted = quoter()
    lines = [",".join(map(quoted, row)) + "\r\n" for row in chain([header], rows)]
    return "".join(lines).encode("utf-8-sig", errors="replace")


def quoter() -> Callable[[Hashable], str]:
    """Gives a cell as it is written. Cells mostly repeat, so each is quoted only once."""
    # The writer hands back what it writes.
    writer = csv.writer(SimpleNamespace(write=str))

    @lru_cache(maxsize=None, typed=True)
    def quoted(cell: Hashable) -> str:
        if isinstance(cell, int | float):
            return str(cell)
        return str(writer.writerow([defuse(str(cell))])).removesuffix("\r\n") if cell else ""

    return quoted

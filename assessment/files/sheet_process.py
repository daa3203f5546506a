"""A program that turns a workbook on its input into pickled sheets on its output.

Calamine reads ten times as fast as openpyxl, but it fills the whole rectangle between a sheet's
corners: two far cells can take 3 GB, and it aborts when memory runs out. So it runs apart.
Nothing of the project is imported, which lets it start in a few hundredths of a second.
"""

import io
import pickle
import sys
from array import array
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

#: The exit status of an uncaught exception. Every other failure is for the workbook's size.
UNREADABLE = 1
_TOO_LARGE = 3
_MEMORY = 3 * 10**9


def _coded(sheet: CalamineSheet) -> tuple[list[Any], "array[int]", int]:
    """The distinct values, each cell's place among them from the first row on, and the width."""
    values: list[Any] = []

    @lru_cache(maxsize=None, typed=True)  # TRUE is not 1.
    def place(value: Any) -> int:
        values.append(value)
        return len(values) - 1

    cells = chain.from_iterable(sheet.iter_rows(preserve_errors=True))
    plain = (cell.value if type(cell) is CellError else cell for cell in cells)
    return values, array("i", map(place, plain)), sheet.width


def _merges(sheet: CalamineSheet) -> list[tuple[int, int, int]]:
    """For each cell that is merged downwards: its first and last line, and its place in a row."""
    margin = sheet.start[1] if sheet.start else 0
    return [
        (top + 1, bottom + 1, left - margin)
        for (top, left), (bottom, _right) in sheet.merged_cell_ranges
        if top < bottom and 0 <= left - margin < sheet.width
    ]


def _limit_memory() -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # A lower limit is already set.
            resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))


def main() -> None:
    """Gives all the sheets' names, and the one that is asked for or else the visible ones."""
    _limit_memory()
    data, asked, most_cells = pickle.load(sys.stdin.buffer)
    book, sheets, merges = CalamineWorkbook.from_filelike(io.BytesIO(data)), {}, {}
    for each in book.sheets_metadata:
        is_wanted = each.name == asked if asked else each.visible == SheetVisibleEnum.Visible
        if is_wanted and each.typ == SheetTypeEnum.WorkSheet:
            sheet = book.get_sheet_by_name(each.name, load_merged_cells=True)
            most_cells -= (sheet.total_height + 1) * sheet.width
            if most_cells < 0:
                raise MemoryError
            sheets[each.name], merges[each.name] = _coded(sheet), _merges(sheet)
    pickle.dump((book.sheet_names, sheets, merges), sys.stdout.buffer)


if __name__ == "__main__":
    try:
        main()
    except MemoryError:
        sys.exit(_TOO_LARGE)
    except CalamineError as error:
        sys.exit(_TOO_LARGE if "Cell limit" in str(error) else UNREADABLE)

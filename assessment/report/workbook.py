"""A report as an XLSX workbook: the findings, then a sheet for each table."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from assessment.language import gettext as _
from assessment.report.data import FIGURE_PARTS, figure_parts
from assessment.report.model import Cell, Grid, Report, Section, for_xml
from assessment.statistics.figures import Figure

_BOLD, _WRAPPED = Font(bold=True), Alignment(wrap_text=True, vertical="top")


def write_xlsx(report: Report) -> bytes:
    book = Workbook(write_only=True)
    sheet = book.create_sheet(_("Findings"))
    sheet.column_dimensions["A"].width = 120
    sheet.append(_row(sheet, [report.title], font=_BOLD))
    answer = [report.opening.answer, None] if report.opening else []
    for text in [*report.preface, *answer, *report.findings, *report.omissions, report.methods]:
        sheet.append(_row(sheet, [text], alignment=_WRAPPED))
    grids = [(s, grid.with_deviations()) for s in report.parts for grid in s.grids]
    for number, (section, grid) in enumerate(grids, 1):
        name = f"{number} " + re.sub(r"\W+", " ", grid.key)
        _fill(book.create_sheet(name[:31]), section, grid)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def _fill(sheet: Any, section: Section, grid: Grid) -> None:
    has_figures = [grid.holds(column, Figure) for column in range(len(grid.columns))]
    header = [
        title
        for name, spread in zip(grid.columns, has_figures, strict=True)
        for title in ([name, *FIGURE_PARTS[1:]] if spread else [name])
    ]
    for column, title in enumerate(header, 1):
        width = 28 if column <= grid.labels else max(len(title) + 3, 9)
        sheet.column_dimensions[get_column_letter(column)].width = width
    sheet.freeze_panes = "A4"
    sheet.append(_row(sheet, [section.caption(grid)], font=_BOLD))
    sheet.append(_row(sheet, [f"{section.caution} {grid.note}".strip() or None]))
    sheet.append(_row(sheet, header, font=_BOLD))
    for row in grid.rows:
        both = zip(row, has_figures, strict=True)
        sheet.append([part for cell, spread in both for part in _spread(sheet, cell, spread)])


def _spread(sheet: Any, cell: Cell, has_figures: bool) -> Iterator[Any]:
    if isinstance(cell, Figure):
        for value in (cell.value, *(cell.interval or (None, None))):
            digits = "0." + "0" * cell.decimals_for(value or 0) + ("%" if cell.percent else "")
            yield from _row(sheet, [value], number_format=digits)
        yield from _row(sheet, figure_parts(cell)[3:])
    else:
        yield from _row(
            sheet, [cell if cell is None or isinstance(cell, int | float) else str(cell)]
        )
        if has_figures:
            yield from [None] * (len(FIGURE_PARTS) - 1)


def _row(sheet: Any, values: Iterable[float | str | None], **style: object) -> list[Any]:
    cells = []
    for value in values:
        if isinstance(value, str):
            cell = WriteOnlyCell(sheet, for_xml(value))
            cell.data_type = "s"  # Otherwise text that starts with = is stored as a formula.
        else:
            cell = WriteOnlyCell(sheet, value)
        for name, setting in style.items():
            setattr(cell, name, setting)
        cells.append(cell)
    return cells

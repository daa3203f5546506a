"""A table that says how many raters gave each answer, but not who."""

from dataclasses import replace

import numpy as np

from assessment.files.cells import Cells
from assessment.files.ratings.column_roles import TableLayout
from assessment.files.ratings.opening import Opened
from assessment.files.ratings.table_columns import cells_under, recurs, row_names
from assessment.files.tables import Table, to_number
from assessment.judgments import Column
from assessment.language import gettext as _
from assessment.statistics.arrays import Ints

MAX_COUNTED = 3_000_000


def as_votes(opened: Opened) -> Opened:
    """A long table with a row for each answer. Its raters are mere numbers within their item."""
    table, options, layout = opened
    if layout.item and recurs(table, layout.item):
        raise table.error(_("two rows count the answers to one item. Add them up."), "item")
    counts = _counts(table, layout.values)
    row, place = np.divmod(np.repeat(np.arange(len(counts)), counts), len(layout.values))
    rater = np.arange(len(row)) - np.searchsorted(row, row)
    page = Column.same("", len(table.rows))
    if layout.descriptions:
        page = cells_under(table, layout.descriptions["page"])
    columns = [
        row_names(table, layout.item)[row],
        Column.of([str(number + 1) for number in range(rater.max(initial=0) + 1)])[rater],
        Column.of([table.header[i] for i in layout.values])[place],
        page[row],
    ]
    rows = Cells.of_columns([(each.names, each.codes) for each in columns], table.lines[row])
    long = replace(table, header=["item", "rater", "value", "page"], rows=rows)
    return Opened(long, options, TableLayout("long", [0], 1, [2], {"page": 3}))


def _counts(table: Table, columns: list[int]) -> Ints:
    """Row by row."""
    cells = cells_under(table, *columns)
    counts = cells.each(lambda cell: to_number(cell or "0")).astype(float)
    wrong = np.flatnonzero(np.isnan(counts) | (counts < 0) | (counts % 1 > 0))
    if counts[: wrong.min(initial=len(counts))].sum() > MAX_COUNTED:
        cause = _("the counts add up to more than the limit of %(most)d.", most=MAX_COUNTED)
        raise table.error(cause)
    if wrong.size:
        cause = _("“%(cell)s” is not a count of raters.", cell=cells[wrong[:1]].present[0])
        raise table.error(cause, "categories", row=wrong[0] // len(columns))
    return np.asarray(counts, dtype=np.intp)

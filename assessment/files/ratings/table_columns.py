"""A table's cells as the columns that judgments are made of, with one spelling for each name."""

from collections.abc import Callable, Sequence

import numpy as np

from assessment.files.ratings.column_roles import TableLayout
from assessment.files.tables import Table, plain, unpadded
from assessment.judgments import Column
from assessment.statistics.inference.groupings import count_of, first_rows, numbered, parents


def cells_under(table: Table, *columns: int) -> Column:
    """Those of several columns come row by row."""
    codes = table.rows.under(columns).codes.ravel()
    own = numbered(codes)
    return Column(table.rows.spelled(parents(own, codes)), own)


def count_rows(table: Table, columns: Sequence[int]) -> int:
    """How many different rows these columns hold."""
    return count_of(*table.rows.under(columns).codes.T) if columns else 1


def recurs(table: Table, columns: Sequence[int]) -> bool:
    """Whether two rows have the same cells in these columns."""
    return count_rows(table, columns) < len(table.rows)


def row_names(table: Table, columns: Sequence[int]) -> Column:
    """What these columns say together. Without any, each row has its number."""
    if not columns:
        return Column.of([str(number) for number in range(1, len(table.rows) + 1)])
    parts = [cells_under(table, column) for column in columns]
    return parts[0] if len(parts) == 1 else Column.derived(lambda *own: " / ".join(own), *parts)


def item_names(table: Table, layout: TableLayout) -> Column:
    """Each row's item. Without a column for it, each row is one."""
    names = row_names(table, layout.item)
    if not layout.item:
        return names
    names = one_spelling(names)
    if layout.rater is None or (merged := one_spelling(names, unpadded)) is names:
        return names
    # One rater's 020 is another's 20, unless somebody answered both.
    raters = cells_under(table, layout.rater).codes
    return merged if count_of(merged.codes, raters) == count_of(names.codes, raters) else names


def one_spelling(cells: Column, bare: Callable[[str], str] = plain) -> Column:
    """Give names that are alike when `bare` the spelling that comes first."""
    # Hashes show that millions of names all differ, without the memory for a copy of each.
    if np.diff(np.sort(np.fromiter(map(hash, map(bare, cells.names)), np.intp))).all():
        return cells
    kind = Column.derived(bare, cells).codes
    return cells[first_rows(kind)[kind]]

"""From a file of ratings to a table whose layout is settled."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from assessment.files.grids import Content
from assessment.files.rating_export import further_columns
from assessment.files.ratings.column_doubts import is_judgment, row_title
from assessment.files.ratings.column_roles import (
    COMPUTED,
    KNOWN,
    TableLayout,
    find_layout,
    stated_kind,
)
from assessment.files.ratings.handled_exports import check_export
from assessment.files.ratings.item_doubts import check_names
from assessment.files.ratings.label_sets import with_sets
from assessment.files.ratings.layout_doubts import check_layout
from assessment.files.ratings.table_columns import cells_under
from assessment.files.ratings.table_options import TableOptions
from assessment.files.ratings.tool_exports import FIXED_TITLES, read_export
from assessment.files.tables import Table, fold, natural_order, quoted, read_table
from assessment.language import gettext as _


class Opened(NamedTuple):
    table: Table
    #: The caller's, and those that a tool's export implies.
    options: TableOptions
    layout: TableLayout


def open_table(
    content: Content, options: TableOptions, name: str, titles: Sequence[str] = ()
) -> Opened:
    """The layout is provisional until `settled` has passed it. `titles` help to find the header."""
    named = [options.rater, options.value, *options.item, *options.raters, *options.metrics]
    expect = [*KNOWN, *FIXED_TITLES, *titles, *filter(None, named)]
    table = read_table(
        content, name=name, expect=expect, encoding=options.encoding, sheet=options.sheet
    )
    header = [title or f"column {number}" for number, title in enumerate(table.header, 1)]
    table, options = read_export(replace(table, header=header), options)
    check_export(table, options)
    kind = stated_kind(table, options) or "raters-in-columns"
    return Opened(table, options, find_layout(table, options, kind))


def settled(opened: Opened) -> Opened:
    """The rows that count, once no doubt is left."""
    table, options, layout = opened
    table = _without_skipped(one_question(table, options), layout, options)
    is_declared = further_columns(table.header) and "kind" in table.header
    if not is_declared and (layout.kind != "long" or len(layout.values) == 1):
        table = with_sets(table, layout.values, are_sets=options.sets)
    check_layout(table, layout, options)
    check_names(table, layout.item, layout.rater)
    return Opened(table, options, layout)


def one_question(table: Table, options: TableOptions) -> Table:
    if not options.question:
        return table
    keys = cells_under(table, table.index(options.questions or "question"))
    others = {key for key in keys.present if fold(key) != fold(options.question)}
    if len(others) == len(keys.present):
        known = ", ".join(list(keys.counted())[:30])
        raise table.error(
            _("there is no question “%(key)s”, only %(keys)s.", key=options.question, keys=known)
        )
    rows = keys.among(others).nonzero()[0]
    return table.without(rows, _("Left out: other questions (rows: %(count)d)."))


def _without_skipped(table: Table, layout: TableLayout, options: TableOptions) -> Table:
    """Without the rows that the caller names, and those at the end that are called mean or sum."""
    skipped, computed = set(map(fold, options.skip)), set(COMPUTED) - set(map(fold, options.keep))
    rows, is_last = {}, True
    for row in reversed(range(len(table.rows))):
        cells = table.rows[row]
        title = row_title(cells, layout)
        is_computed = is_last and fold(title) in computed and not is_judgment(cells, layout)
        if is_computed or fold(title) in skipped:
            rows[row] = title
        elif not skipped:
            break
        else:
            is_last = False
    if unknown := [name for name in options.skip if fold(name) not in map(fold, rows.values())]:
        raise table.error(_("no row is called %(names)s.", names=quoted(unknown)), "skip")
    if not rows:
        return table
    note = _("Left out: the rows %(names)s.", names=quoted(natural_order(rows.values())))
    return replace(table.without(rows), notes=(*table.notes, note))

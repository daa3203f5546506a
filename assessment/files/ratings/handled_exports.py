"""A rating study's raw export after it went through pandas, a spreadsheet or `cat`."""

import json
from collections.abc import Collection

from assessment.factors import OF_EXPLANATIONS
from assessment.files.rating_export import further_columns, is_altered_export
from assessment.files.ratings.scales import meaning
from assessment.files.ratings.table_columns import cells_under, count_rows
from assessment.files.ratings.table_options import TableOptions
from assessment.files.tables import Table
from assessment.judgments import Column
from assessment.language import gettext as _
from assessment.statistics.arrays import Mask


def check_export(table: Table, options: TableOptions) -> None:
    """Refuses a raw export that would no longer give its study's figures. Other tables pass."""
    if is_altered_export(table.header):
        raise table.error(
            _(
                "this is a raw export that has lost columns, or their order. Its figures depend "
                "on them, so keep every column, and filter only rows."
            )
        )
    if not further_columns(table.header):
        return

    def cells(title: str) -> Column:
        return cells_under(table, table.index(title))

    lost = cells("applicable").equals("yes") & cells("value").equals("")
    if "kind" in table.header:
        lost &= ~cells("kind").equals("text")  # No score rests on a comment such as N/A.
    if lost.any():
        cause = _(
            "the answer is gone from “value”. pandas drops answers such as None and NA, unless "
            "the file is read with keep_default_na=False."
        )
        raise table.error(cause, row=int(lost.argmax()))
    role = cells("role")
    is_main = role.equals("main")
    # A blind export has no conditions, and numbers its items anew.
    is_blind = cells("condition")[is_main].equals("")
    is_joined = role.equals("role").any() or (is_blind.any() and not is_blind.all())
    if is_joined or (not options.item and _has_namesakes(table, is_main)):
        raise table.error(
            _(
                "several raw exports are joined here, and each numbers its items in its own way. "
                "Give one export of one study."
            )
        )


def _has_namesakes(table: Table, is_main: Mask) -> bool:
    """Whether a study's “item 1” stands for several explanations."""
    item = table.index("item")
    is_numbered = cells_under(table, item).each(lambda name: name.startswith("item "))
    if not (counts := is_numbered & is_main).any():
        return False
    main, about = table.without((~counts).nonzero()[0]), ("page", *OF_EXPLANATIONS)
    return count_rows(main, [item]) < count_rows(main, [item, *map(table.index, about)])


def as_offered(cells: Column, options: Column) -> Column:
    """Each cell as its row's options spell it. pandas makes 1.0 of 1 or 01, column by column."""

    def offered(cell: str, listed: str) -> str:
        try:
            labels = json.loads(listed)
        except ValueError:
            return cell
        return respelled(cell, list(map(str, labels))) if isinstance(labels, list) else cell

    return Column.derived(offered, cells, options)


def respelled(cell: str, labels: Collection[str]) -> str:
    """The one label that the cell can stand for, or else the cell."""
    if not cell or cell in labels:
        return cell
    alike = {label for label in labels if meaning(label) == meaning(cell)}
    return alike.pop() if len(alike) == 1 else cell

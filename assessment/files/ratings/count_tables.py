"""A table that says how many raters gave each answer, but not who."""

from dataclasses import replace

from assessment.files.ratings.column_roles import TableLayout
from assessment.files.ratings.layout_doubts import recurs
from assessment.files.ratings.opening import Opened
from assessment.files.tables import to_number
from assessment.language import gettext as _

MAX_COUNTED = 3_000_000


def as_votes(opened: Opened) -> Opened:
    """A long table with a row for each answer. Its raters are mere numbers within their item."""
    table, options, layout = opened
    if layout.item and recurs(table, layout.item):
        raise table.error(_("two rows count the answers to one item. Add them up."), "item")
    rows: list[list[str]] = []
    lines: list[int] = []
    for number, cells in enumerate(table.rows):
        item = " / ".join(cells[i] for i in layout.item) if layout.item else str(number + 1)
        page = cells[layout.descriptions["page"]] if layout.descriptions else ""
        votes: list[str] = []
        for column in layout.values:
            count = to_number(cells[column] or "0")
            if count is None or count < 0 or count % 1:
                cause = _("“%(cell)s” is not a count of raters.", cell=cells[column])
                raise table.error(cause, "categories", row=number)
            if len(rows) + len(votes) + count > MAX_COUNTED:
                raise table.error(
                    _("the counts add up to more than the limit of %(most)d.", most=MAX_COUNTED)
                )
            votes += [table.header[column]] * int(count)
        rows += ([item, str(rater), vote, page] for rater, vote in enumerate(votes, 1))
        lines += [table.lines[number]] * len(votes)
    long = replace(table, header=["item", "rater", "value", "page"], rows=rows, lines=lines)
    return Opened(long, options, TableLayout("long", [0], 1, [2], {"page": 3}))

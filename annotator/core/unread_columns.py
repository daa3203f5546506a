"""The columns of someone's table that a reader has no use for, which it must say."""

from collections.abc import Iterable, Sequence

from assessment.files.tables import Table
from assessment.language import gettext as _


def other_columns(table: Table, read: Iterable[Sequence[str]]) -> list[int]:
    """`read` holds, for each column that is read, the names by which it is found."""
    taken = {table.find(*names) for names in read}
    return [column for column in range(len(table.header)) if column not in taken]


def unread_columns(table: Table, read: Iterable[Sequence[str]]) -> list[str]:
    """A note that names the other columns, if there are any."""
    titles = [f"“{table.header[column]}”" for column in other_columns(table, read)]
    if not titles:
        return []
    return [
        _(
            "%(name)s: these columns were not read: %(columns)s.",
            name=table.name,
            columns=", ".join(titles),
        )
    ]

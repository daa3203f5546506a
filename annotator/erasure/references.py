"""What the schema's foreign keys say of a row: what goes with it, and what holds on to it."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Column, ColumnElement, ForeignKeyConstraint, Table, select, tuple_
from sqlalchemy.orm import Session

from annotator.core.database import Base

#: The tables of the things that use others. Every other row that does is a part of one of them.
USERS = ("study", "run", "job")

Rows = tuple[Table, ColumnElement[bool]]


def _references(rows: Rows) -> Iterator[tuple[ForeignKeyConstraint, Rows]]:
    table, chosen = rows
    for other in Base.metadata.sorted_tables:
        for key in other.foreign_key_constraints:
            if key.referred_table is table:
                named = select(*(part.column for part in key.elements)).where(chosen)
                yield key, (other, tuple_(*key.columns).in_(named))


def _with_parts(rows: Rows) -> Iterator[Rows]:
    yield rows
    for key, parts in _references(rows):
        if key.ondelete == "CASCADE":
            yield from _with_parts(parts)


def _whole(row: Base) -> Iterator[Rows]:
    table = Base.metadata.tables[row.__tablename__]
    return _with_parts((table, table.c.id == vars(row)["id"]))


def files_of(session: Session, row: Base) -> set[str]:
    """The stored files that the row and its parts name."""
    return {
        name
        for table, chosen in _whole(row)
        for column in table.c
        if column.info.get("file")
        for name in session.scalars(select(column).where(chosen))
        if name
    }


def users_of(session: Session, row: Base) -> dict[str, set[int]]:
    """The numbers of the studies, runs and jobs whose keys would refuse the row's deletion."""
    users: dict[str, set[int]] = {kind: set() for kind in USERS}
    for rows in _whole(row):
        for key, (table, chosen) in _references(rows):
            if key.ondelete is None:
                kind, number = _user(table)
                users[kind].update(session.scalars(select(number).where(chosen).distinct()))
    return users


def _user(table: Table) -> tuple[str, Column[Any]]:
    """Whose a row of the table is, and the column with their number."""
    if table.name in USERS:
        return table.name, table.c.id
    [key] = (
        key
        for key in table.foreign_keys
        if key.ondelete == "CASCADE" and key.column.table.name in USERS
    )
    return key.column.table.name, key.parent

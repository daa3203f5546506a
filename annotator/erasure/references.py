"""What the schema's foreign keys say of a row: what goes with it, and what holds on to it.

A row is given by its kind, which is its table's name, and its number.
"""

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


def _whole(kind: str, number: int) -> Iterator[Rows]:
    table = Base.metadata.tables[kind]
    return _with_parts((table, table.c.id == number))


def bulk_of(kind: str, number: int) -> list[Rows]:
    """The row's parts that name it directly, each before the table that it depends on."""
    parts, key = {table for table, _chosen in _whole(kind, number)}, f"{kind}_id"
    tables = reversed(Base.metadata.sorted_tables)
    return [
        (table, table.c[key] == number) for table in tables if table in parts and key in table.c
    ]


def files_of(session: Session, kind: str, number: int) -> set[str]:
    """The stored files that the row and its parts name."""
    return {
        name
        for table, chosen in _whole(kind, number)
        for column in table.c
        if column.info.get("file")
        for name in session.scalars(select(column).where(chosen))
        if name
    }


def users_of(session: Session, kind: str, number: int) -> dict[str, set[int]]:
    """The numbers of the studies, runs and jobs whose keys would refuse the row's deletion."""
    users: dict[str, set[int]] = {user: set() for user in USERS}
    for rows in _whole(kind, number):
        for key, (table, chosen) in _references(rows):
            if key.ondelete is None:
                user, column = _user(table)
                users[user].update(session.scalars(select(column).where(chosen).distinct()))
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

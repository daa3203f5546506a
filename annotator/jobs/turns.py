"""Large changes, made in many short transactions so that nobody's save waits for them."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Delete, Table, delete, func, insert, select, tuple_
from sqlalchemy.orm import Session

from annotator.core.database import Base
from annotator.jobs.steps import Work

#: The part of a deleting job's progress that its rows stand for.
BULK_SHARE = 0.9
ROWS = 100

_TURN_SECONDS = 0.05
# SQLite has no queue of writers. In the pause, those who waited for a turn all get theirs.
_PAUSE_SECONDS = 0.05

Rows = tuple[type[Base] | Table, ColumnElement[bool]]
Part = TypeVar("Part")


def in_turns(work: Work, advance: Callable[[Session], bool]) -> None:
    """Call `advance`, which does a few milliseconds' work, until it says that nothing is left."""
    while True:
        with work.transaction() as session:
            ends = time.monotonic() + _TURN_SECONDS
            while (more := advance(session)) and time.monotonic() < ends:
                pass
        if not more:
            return
        _pause(session)
        work.heed_deadline()


def committing_in_turns(session: Session, parts: Iterable[Part]) -> Iterator[Part]:
    """For work that is no job. Store each part that this yields, and commit after the last."""
    ends = time.monotonic() + _TURN_SECONDS
    for part in parts:
        if time.monotonic() > ends:
            session.commit()
            _pause(session)
            ends = time.monotonic() + _TURN_SECONDS
        yield part


def _pause(session: Session) -> None:
    if session.get_bind().dialect.name == "sqlite":
        time.sleep(_PAUSE_SECONDS)


def delete_in_turns(work: Work, *parts: Rows) -> None:
    """Delete each part in order. Only a few rows may go with any one row by cascade."""
    with work.home.session() as session:
        counts = (select(func.count()).select_from(table).where(rows) for table, rows in parts)
        total = sum(session.scalar(count) or 0 for count in counts)
    waiting, deleted = [delete_some(*part) for part in parts], 0

    def advance(session: Session) -> bool:
        nonlocal deleted
        count = session.connection().execute(waiting[0]).rowcount
        deleted += count
        work.report(BULK_SHARE * min(deleted / max(total, 1), 1))
        if count < ROWS:
            del waiting[0]
        return bool(waiting)

    in_turns(work, advance)


def insert_in_turns(
    work: Work, table: type[Base], rows: Sequence[dict[str, Any]], **shared: object
) -> None:
    """In their order. Every row also gets the `shared` values."""
    statement, stored = insert(table).values(**shared), 0

    def advance(session: Session) -> bool:
        nonlocal stored
        session.connection().execute(statement, rows[stored : stored + ROWS])
        stored = min(stored + ROWS, len(rows))
        work.report(stored / len(rows))
        return stored < len(rows)

    if rows:
        in_turns(work, advance)


def delete_some(table: type[Base] | Table, chosen: ColumnElement[bool]) -> Delete:
    key = (table if isinstance(table, Table) else table.__mapper__).primary_key
    first = select(*key).where(chosen).limit(ROWS).correlate(None)
    return delete(table).where(tuple_(*key).in_(first))

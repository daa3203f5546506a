"""The engine and the column types that every feature's tables share."""

import json
import sqlite3
import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic_core import from_json
from sqlalchemy import Double, Engine, MetaData, Text, create_engine, event, make_url, select
from sqlalchemy.exc import ArgumentError, InvalidRequestError
from sqlalchemy.orm import DeclarativeBase, Session, mapped_column

from annotator.core.errors import UserError, overtaken
from assessment.language import gettext as _

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql, sqlite

_PRAGMAS = (
    "journal_mode=WAL",
    "synchronous=FULL",
    "fullfsync=ON",  # On macOS, fsync stops at the drive's cache.
    "foreign_keys=ON",
    "secure_delete=ON",
    "busy_timeout=18",  # Four looks, at most 10 ms apart; `_Cursor` then starts again.
)
_PATIENCE_SECONDS = 30


def now() -> datetime:
    """The time in UTC, without a zone, which both databases store alike."""
    return datetime.now(UTC).replace(tzinfo=None)


Id = Annotated[int, mapped_column(primary_key=True)]
Created = Annotated[datetime, mapped_column(default=now)]
# A name in the file store. The mark lets `blindmark check` find every file that is in use.
FileName = Annotated[str, mapped_column(info={"file": True})]


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "ck": "ck_%(table_name)s_%(constraint_name)s",
        }
    )
    type_annotation_map = {str: Text, float: Double}  # noqa: RUF012


def connect(url: str) -> Engine:
    """An engine whose commits are on disk when they return.

    Both databases read committed rows and lock at the first write. So invariants belong in
    constraints, or behind `lock`.
    """
    try:
        address = make_url(url)
    except ArgumentError:
        raise UserError(
            _("BLINDMARK_DATABASE_URL is not a URL like postgresql://host/name.")
        ) from None
    create = partial(
        create_engine,
        json_serializer=partial(json.dumps, ensure_ascii=False, separators=(",", ":")),
        json_deserializer=from_json,
        hide_parameters=True,
        pool_size=8,
    )
    if address.get_backend_name() == "sqlite":
        _require_recent_sqlite()
        options = {"timeout": _PATIENCE_SECONDS, "isolation_level": "IMMEDIATE"}
        engine = create(address, connect_args=options | {"factory": _Connection})
        event.listen(engine, "connect", _make_durable)
        return engine
    if address.get_backend_name() not in {"postgres", "postgresql"}:
        raise UserError(_("BLINDMARK_DATABASE_URL must name a PostgreSQL database."))
    try:
        return create(
            address.set(drivername="postgresql+psycopg"),
            pool_pre_ping=True,
            connect_args={"connect_timeout": 5},
        )
    except ImportError:
        raise UserError(_("PostgreSQL needs psycopg: pip install 'psycopg[binary]'.")) from None


class _Cursor(sqlite3.Cursor):
    """Waits for the lock by looking often.

    SQLite would look ever more rarely, so whoever had waited longest would be the last to get it.
    """

    def execute(self, *arguments: Any) -> Self:
        return self._patiently(super().execute, arguments)

    def executemany(self, *arguments: Any) -> Self:
        return self._patiently(super().executemany, arguments)

    def _patiently(self, run: Callable[..., object], arguments: tuple[Any, ...]) -> Self:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                run(*arguments)
            except sqlite3.OperationalError as error:
                is_busy = error.sqlite_errorname in {"SQLITE_BUSY", "SQLITE_BUSY_RECOVERY"}
                if not is_busy or time.monotonic() > deadline:
                    raise
            else:
                return self


class _Connection(sqlite3.Connection):
    def cursor(self, factory: Any = _Cursor) -> Any:
        return super().cursor(factory)


def _require_recent_sqlite() -> None:
    if sqlite3.sqlite_version_info < (3, 35):  # The first with RETURNING.
        raise UserError(
            _(
                "This Python has SQLite %(version)s, and Blindmark needs 3.35 or later. Install it "
                "in a Python from conda-forge or uv, which bring their own.",
                version=sqlite3.sqlite_version,
            )
        )


def _make_durable(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def insert_new(session: Session, table: type[Base]) -> "sqlite.Insert | postgresql.Insert":
    """An INSERT that passes over rows which a unique constraint says are already there."""
    dialect = import_module(f"sqlalchemy.dialects.{session.get_bind().dialect.name}")
    statement: sqlite.Insert | postgresql.Insert = dialect.insert(table)
    return statement.on_conflict_do_nothing()


def lock(session: Session, row: Base) -> None:
    """Make others who lock `row` wait for this transaction's end, and read it afresh."""
    session.flush()
    driver = session.connection().connection.driver_connection
    if isinstance(driver, sqlite3.Connection) and not driver.in_transaction:
        session.connection().exec_driver_sql("BEGIN IMMEDIATE")
    try:
        session.refresh(row, with_for_update={"key_share": True, "of": type(row)})
    except InvalidRequestError:
        raise overtaken() from None


def require_kept(session: Session, table: str, number: int | None) -> None:
    """Call this after storing a key to a collection or a run.

    One that a job is clearing away still has its row, so the foreign key would not refuse it.
    """
    session.flush()
    columns = Base.metadata.tables[table].c
    deleted = select(columns.deleted).where(columns.id == number).with_for_update(read=True)
    if number and session.scalar(deleted):
        raise overtaken()

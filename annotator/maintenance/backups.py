"""A backup is a zip of a SQLite database and the stored files, whichever database it came from."""

import shutil
import sqlite3
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import (
    Column,
    Connection,
    Engine,
    Function,
    Table,
    TableClause,
    column,
    delete,
    func,
    insert,
    select,
)
from sqlalchemy.exc import DatabaseError

from annotator.accounts.tables import SignIn
from annotator.audit.log import record
from annotator.core import schema
from annotator.core.database import Base, connect
from annotator.core.errors import UserError
from annotator.core.files import FileStore, replacing
from annotator.core.holds import files_in_use
from annotator.core.home import Home, sqlite_url
from annotator.core.json_columns import TypedJson
from annotator.maintenance.checks import damaged_files
from assessment.language import N_
from assessment.language import gettext as _

DATABASE = "blindmark.db"
# Names the files that the home had lost. Where any other is lacking, the backup itself is damaged.
LEFT_OUT = "left-out.txt"
BATCH_ROWS = 500

_SEQUENCES = TableClause("sqlite_sequence", column("name"), column("seq"))


def write_backup(home: Home, target: Path) -> list[str]:
    """Save the home as it stood at one moment. People may go on working meanwhile.

    A damaged file does not keep the rest from being saved. Returns what is wrong with each.
    """
    if target.exists():
        raise UserError(_("%(target)s: the file exists. Choose another name.", target=target))
    if _is_empty(home):
        raise UserError(
            _(
                "%(root)s is empty, so no backup was written. Check --home, and set "
                "BLINDMARK_DATABASE_URL if the home uses PostgreSQL.",
                root=home.root,
            )
        )
    with home.scratch.subfolder() as folder, replacing(target) as output:
        path = folder / DATABASE
        with _opened(path) as copy, copy.begin() as destination, _snapshot(home.engine) as source:
            home.holds.add(names := files_in_use(source))
            _copy_rows(source, destination)
        damaged = list(damaged_files(home, names))
        lost = [file.name for file in damaged if not file.is_readable]
        with zipfile.ZipFile(output, "w") as archive:
            archive.write(path, DATABASE, zipfile.ZIP_DEFLATED, compresslevel=1)
            if lost:
                archive.writestr(LEFT_OUT, "".join(f"{name}\n" for name in lost))
            for name in sorted(names.difference(lost)):
                archive.write(home.files.path(name), f"files/{name}")
    with home.session() as session:
        action = N_("incomplete backup written") if damaged else N_("backup written")
        record(session, action, detail=target.name)
        session.commit()
    return [file.problem for file in damaged]


def restore_backup(home: Home, backup: Path) -> list[str]:
    """Fill an empty home. Its database changes only once everything has been read.

    Returns what is wrong with each file that was already damaged when the backup was made.
    """
    if not _is_empty(home):
        raise UserError(
            _("%(root)s is in use. Restore into an empty home and database.", root=home.root)
        )
    try:
        with zipfile.ZipFile(backup) as archive, home.scratch.subfolder() as folder:
            archive.extract(DATABASE, folder)
            with _opened(folder / DATABASE) as saved, saved.connect() as source:
                names = files_in_use(source)
                for name in names - _left_out(archive):
                    _restore_file(home, archive, name)
                with home.engine.begin() as destination:
                    _copy_rows(source, destination)
    except (zipfile.BadZipFile, zlib.error, KeyError, sqlite3.DatabaseError) as error:
        raise UserError(
            _("%(backup)s: not a whole Blindmark backup (%(error)s).", backup=backup, error=error)
        ) from None
    except DatabaseError as error:
        raise UserError(
            _("%(backup)s: cannot be restored (%(cause)s).", backup=backup, cause=error.orig)
        ) from None
    damaged = list(damaged_files(home, names))
    for file in damaged:
        # The owner is told to copy it there.
        home.files.path(file.name).parent.mkdir(parents=True, exist_ok=True)
    with home.session() as session:
        action = N_("incomplete backup restored") if damaged else N_("backup restored")
        record(session, action, detail=backup.name)
        session.commit()
    return [file.problem for file in damaged]


def _left_out(archive: zipfile.ZipFile) -> set[str]:
    if LEFT_OUT not in archive.namelist():
        return set()
    listed = archive.read(LEFT_OUT).decode(errors="replace").split()
    return set(filter(FileStore.is_name, listed))


def _is_empty(home: Home) -> bool:
    with home.engine.connect() as connection:
        tables = Base.metadata.sorted_tables
        return not any(connection.scalar(select(table).exists().select()) for table in tables)


def _restore_file(home: Home, archive: zipfile.ZipFile, name: str) -> None:
    if not home.files.is_name(name):
        raise KeyError(name)
    home.holds.add([name])
    with archive.open(f"files/{name}") as member, replacing(home.files.path(name)) as file:
        shutil.copyfileobj(member, file)


@contextmanager
def _opened(path: Path) -> Iterator[Engine]:
    """The SQLite file at `path`, at this release's schema, and complete in itself afterwards."""
    engine = connect(sqlite_url(path))
    try:
        schema.upgrade(engine)
        yield engine
    finally:
        engine.dispose()


@contextmanager
def _snapshot(engine: Engine) -> Iterator[Connection]:
    with engine.connect() as connection:
        if engine.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN")
        else:
            connection.execution_options(isolation_level="REPEATABLE READ")
        yield connection


def _copy_rows(source: Connection, destination: Connection) -> None:
    for table in Base.metadata.sorted_tables:
        # A page from after the backup names people by numbers that will be given out again.
        if table is SignIn.__table__:
            continue
        copy = _untyped(table)
        in_order = select(copy).order_by(*(copy.c[key.name] for key in table.primary_key))
        found = source.execute(in_order.execution_options(yield_per=BATCH_ROWS))
        for rows in found.mappings().partitions():
            destination.execute(insert(copy), [dict(row) for row in rows])
        key = table.autoincrement_column
        if key is not None and (last := _last_number(source, key)):
            _set_last_number(destination, key, last)


def _last_number(connection: Connection, key: Column[int]) -> int:
    """The highest that was given out. Its row may be gone, and gold or the log still name it."""
    if connection.dialect.name == "sqlite":
        counted = select(_SEQUENCES.c.seq).filter_by(name=key.table.name)
    else:
        counted = select(func.pg_sequence_last_value(_sequence_of(key)))
    return max(connection.scalar(counted) or 0, connection.scalar(select(func.max(key))) or 0)


def _set_last_number(connection: Connection, key: Column[int], last: int) -> None:
    if connection.dialect.name != "sqlite":
        connection.execute(select(func.setval(_sequence_of(key), last)))
    elif key.table.kwargs.get("sqlite_autoincrement"):
        connection.execute(delete(_SEQUENCES).filter_by(name=key.table.name))
        connection.execute(insert(_SEQUENCES).values(name=key.table.name, seq=last))


def _sequence_of(key: Column[int]) -> Function[str]:
    return func.pg_get_serial_sequence(f'"{key.table.name}"', key.name)


def _untyped(table: Table) -> TableClause:
    """JSON is copied as it is. Reading it as its column's type would be slow, and rewrite it."""
    types = {c.name: TypedJson.impl if isinstance(c.type, TypedJson) else c.type for c in table.c}
    return TableClause(table.name, *map(column, types, types.values()))

"""Verifies a home, and removes the files that nothing uses."""

import shutil
import time
from datetime import timedelta

from sqlalchemy import Connection, select

from annotator.database import Base
from annotator.home import Home

# A job stores its files before the rows that name them, so a new file is never taken for unused.
GRACE = timedelta(days=1)


def files_in_use(connection: Connection) -> set[str]:
    columns = [c for table in Base.metadata.sorted_tables for c in table.c if c.info.get("file")]
    return {name for column in columns for name in connection.scalars(select(column)) if name}


def schema_differences(connection: Connection) -> list[str]:
    from alembic.autogenerate import compare_metadata
    from alembic.migration import MigrationContext

    def is_ours(name: str | None, kind: str, _parents: object) -> bool:
        return kind != "table" or name in Base.metadata.tables

    context = MigrationContext.configure(connection, opts={"include_name": is_ours})
    return [f"The schema differs: {change}" for change in compare_metadata(context, Base.metadata)]


def find_problems(home: Home) -> list[str]:
    with home.engine.connect() as connection:
        if problems := _damage(connection) or schema_differences(connection):
            return problems
        used = files_in_use(connection)
    for name in sorted(used):
        if not home.files.path(name).is_file():
            problems.append(f"{home.files.path(name)} is missing.")
        elif not home.files.is_intact(name):
            problems.append(f"{home.files.path(name)} does not match its hash.")
    return problems


def _damage(connection: Connection) -> list[str]:
    """PostgreSQL enforces its constraints always; a SQLite file can be edited behind our back."""
    if connection.dialect.name != "sqlite":
        return []
    findings = connection.exec_driver_sql("PRAGMA integrity_check").scalars().all()
    orphans = connection.exec_driver_sql("PRAGMA foreign_key_check").all()
    return [f"The database is damaged: {finding}" for finding in findings if finding != "ok"] + [
        f"Row {row} of {table} belongs to a missing {parent}." for table, row, parent, _ in orphans
    ]


def prune_files(home: Home) -> int:
    """Delete what deleted collections and runs left behind, and return how many files it was."""
    with home.engine.connect() as connection:
        unused = set(home.files.names()) - files_in_use(connection)
    cutoff = time.time() - GRACE.total_seconds()
    old = [path for path in map(home.files.path, unused) if path.stat().st_mtime < cutoff]
    for path in old:
        path.unlink()
    shutil.rmtree(home.cache / "thumbnails", ignore_errors=True)
    return len(old)

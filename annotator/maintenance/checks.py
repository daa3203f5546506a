"""Verifies a home, and removes the files that nothing uses."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sqlalchemy import Connection, select

from annotator.core.database import Base
from annotator.core.errors import UserError
from annotator.core.holds import files_in_use
from annotator.core.home import Home
from annotator.erasure.wiping import wipe
from annotator.jobs.tables import Job
from annotator.jobs.uploads import forget_unless_read
from assessment.language import gettext as _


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
    return [file.problem for file in damaged_files(home, used)]


class DamagedFile(NamedTuple):
    name: str
    problem: str
    is_readable: bool = False


def damaged_files(home: Home, names: Iterable[str]) -> Iterator[DamagedFile]:
    for name in sorted(names):
        path = home.files.path(name)
        try:
            if not home.files.is_intact(name):
                yield DamagedFile(name, f"{path} does not match its hash.", is_readable=True)
        except FileNotFoundError:
            yield DamagedFile(name, f"{path} is missing.")
        except OSError as error:
            yield DamagedFile(name, f"{path} cannot be read: {error.strerror}.")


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
    """Delete every stored file and finished preview that nothing uses. Counts the stored files."""
    with home.session() as session:
        if not files_in_use(session.connection()) and any(home.files.names()):
            raise UserError(
                _(
                    "The database names none of this home's files, so it may be the wrong one. "
                    "Nothing was deleted. If the home uses PostgreSQL, set BLINDMARK_DATABASE_URL."
                )
            )
        previewed = session.scalars(select(Job).filter_by(kind="page_import")).all()
    for job in previewed:
        if (token := job.common.upload) and (home.uploads / token).exists():
            forget_unless_read(home, token)
    home.holds.add(home.files.names())
    count = home.holds.release()
    wipe(home)
    return count

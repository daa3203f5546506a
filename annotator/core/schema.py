"""Brings a database to this release's schema."""

from importlib.resources import files
from pathlib import Path

from sqlalchemy import Connection, Engine, inspect, text

from annotator.core.errors import UserError
from assessment.language import gettext as _

MIGRATIONS = Path(str(files("annotator.migrations")))
_ADVISORY_LOCK = 0xB11D


def revisions() -> list[str]:
    """Revision ids, oldest first. They are read from the file names, as Alembic is slow to load."""
    return sorted(path.name[:4] for path in MIGRATIONS.glob("versions/[0-9]*.py"))


def revision_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


def upgrade(engine: Engine) -> None:
    """Apply the missing migrations, all or none. A SQLite file is copied first."""
    with engine.connect() as connection:
        revision = revision_of(connection)
        if revision == revisions()[-1]:
            return
        if revision not in {None, *revisions()}:
            raise UserError(
                _(
                    "The database was written by a newer Blindmark (schema %(revision)s). Upgrade "
                    "Blindmark to open it.",
                    revision=revision,
                )
            )
        if engine.dialect.name == "sqlite":
            _begin_sqlite(connection, revision)
        else:
            connection.execute(text(f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})"))
        _migrate(connection)
        connection.commit()
    engine.dispose()


def _begin_sqlite(connection: Connection, revision: str | None) -> None:
    if revision is not None:
        copy = Path(f"{connection.engine.url.database}.schema-{revision}")
        copy.unlink(missing_ok=True)
        connection.execute(text("VACUUM INTO :path"), {"path": str(copy)})
    # SQLite alters a table by rebuilding it, which would otherwise cascade into deletions.
    connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
    connection.exec_driver_sql("BEGIN IMMEDIATE")


def _migrate(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")

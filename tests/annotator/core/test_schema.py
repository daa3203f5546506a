import shutil
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import text

from annotator.core import schema
from annotator.core.errors import UserError
from annotator.core.home import Home
from annotator.jobs.params import JobParams
from annotator.maintenance.checks import schema_differences

NEXT_REVISION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9999", "{previous}"

def upgrade():
    with op.batch_alter_table("job", recreate="always") as job:
        job.add_column(sa.Column("note", sa.Text()))
    {then}
"""


def test_migrations_match_the_tables(home):
    with home.engine.connect() as connection:
        assert schema_differences(connection) == []


def test_a_newer_database_is_refused(home):
    with home.engine.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(UserError, match="newer Blindmark"):
        Home(home.root, home.database_url)


def test_commits_reach_the_disk(tmp_path):
    with Home(tmp_path) as home, home.engine.connect() as connection:
        pragmas = ("journal_mode", "synchronous", "fullfsync", "foreign_keys")
        assert [connection.scalar(text(f"PRAGMA {name}")) for name in pragmas] == ["wal", 2, 1, 1]


@pytest.fixture
def upgrade_with(tmp_path, monkeypatch):
    """Makes a SQLite home with a job and its step, and opens it under one more revision."""
    from annotator.jobs.operations import start_job

    with Home(tmp_path / "old") as home, home.session() as session:
        start_job(session, "sample", title="Kept", params=JobParams())
        session.commit()
    previous = schema.revisions()[-1]
    monkeypatch.setattr(schema, "MIGRATIONS", shutil.copytree(schema.MIGRATIONS, tmp_path / "new"))

    def upgrade(then):
        script = NEXT_REVISION.format(previous=previous, then=then)
        (schema.MIGRATIONS / "versions" / "9999_next.py").write_text(script)
        Home(home.root).close()

    return upgrade


def contents(path):
    with closing(sqlite3.connect(path)) as database:
        query = "SELECT version_num, (SELECT count(*) FROM step) FROM alembic_version"
        columns = [row[1] for row in database.execute("PRAGMA table_info(job)")]
        return (*database.execute(query).fetchone(), "note" in columns)


def test_an_upgrade_copies_the_database_first_and_loses_no_child_row(upgrade_with, tmp_path):
    previous = schema.revisions()[-1]
    upgrade_with("pass")
    assert contents(tmp_path / "old" / f"blindmark.db.schema-{previous}") == (previous, 1, False)
    assert contents(tmp_path / "old" / "blindmark.db") == ("9999", 1, True)


def test_a_failed_upgrade_changes_nothing(upgrade_with, tmp_path):
    previous = schema.revisions()[-1]
    with pytest.raises(ZeroDivisionError):
        upgrade_with("1 / 0")
    assert contents(tmp_path / "old" / "blindmark.db") == (previous, 1, False)

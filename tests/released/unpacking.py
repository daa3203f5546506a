"""Opens a released home on the database that the tests are run on."""

from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, func, select

from annotator.core import schema
from annotator.core.database import connect
from annotator.core.home import Home, sqlite_url


def move_to_postgresql(path, url):
    source, target, tables = connect(sqlite_url(path)), connect(url), MetaData()
    with source.connect() as old, target.begin() as new:
        config = Config(attributes={"connection": new})
        config.set_main_option("script_location", str(schema.MIGRATIONS))
        command.upgrade(config, "0001")
        tables.reflect(old, only=lambda name, _tables: name != "alembic_version")
        (theirs := MetaData()).reflect(new)
        for table in tables.sorted_tables:
            if rows := [dict(row) for row in old.execute(select(table)).mappings()]:
                new.execute(theirs.tables[table.name].insert(), rows)
            if "id" in table.c:
                sequence = func.pg_get_serial_sequence(f'"{table.name}"', "id")
                new.execute(select(func.setval(sequence, func.max(table.c.id))))
    source.dispose()
    target.dispose()
    path.unlink()


def upgraded(root, request, monkeypatch):
    """Under `--postgres`, its rows first move into a database of the released schema."""
    url = None
    if request.config.getoption("postgres"):
        url = request.getfixturevalue("new_postgres_url")()
        monkeypatch.setenv("BLINDMARK_DATABASE_URL", url)
        move_to_postgresql(root / "blindmark.db", url)
    return Home(root, url)

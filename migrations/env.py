"""Runs the revisions on the application's connection, or on a scratch database for `alembic`."""

from alembic import context
from sqlalchemy import Connection, create_engine

from annotator.core import features
from annotator.core.database import Base


def run(connection: Connection) -> None:
    features.import_all("tables")
    context.configure(connection=connection, target_metadata=Base.metadata, render_as_batch=True)
    with context.begin_transaction():
        context.run_migrations()


if "connection" in context.config.attributes:
    run(context.config.attributes["connection"])
else:
    with create_engine(context.get_x_argument(as_dictionary=True)["url"]).begin() as scratch:
        run(scratch)

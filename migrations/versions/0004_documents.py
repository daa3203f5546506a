"""Pages belong to documents. The pages of one PDF or TIFF are one, and any other page its own."""

from collections import defaultdict
from pathlib import PurePosixPath
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    document = op.create_table(
        "document",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("collection_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_document")),
        sa.ForeignKeyConstraint(
            ["collection_id"],
            ["collection.id"],
            op.f("fk_document_collection_id"),
            ondelete="CASCADE",
        ),
        sa.UniqueConstraint("collection_id", "name", name=op.f("uq_document_collection_id_name")),
    )
    op.add_column("page", sa.Column("document_id", sa.Integer()))
    op.add_column("page", sa.Column("number", sa.Integer(), nullable=False, server_default="1"))
    _group_pages(op.get_bind(), document)
    # SQLite rebuilds the table, and would then give out the numbers of deleted pages again.
    if op.get_bind().dialect.name == "sqlite":
        op.execute("UPDATE sqlite_sequence SET name = '_alembic_tmp_page' WHERE name = 'page'")
    with op.batch_alter_table("page", table_kwargs={"sqlite_autoincrement": True}) as page:
        page.alter_column("stored_words", new_column_name="words")
        page.alter_column("stored_labels", new_column_name="labels")
        page.alter_column("document_id", nullable=False)
        page.create_foreign_key(
            op.f("fk_page_document_id"), "document", ["document_id"], ["id"], ondelete="CASCADE"
        )
        page.create_unique_constraint(op.f("uq_page_document_id_number"), ["document_id", "number"])


def _group_pages(connection: sa.Connection, document: sa.Table) -> None:
    query = sa.text("SELECT id, collection_id, name, origin, meta FROM page ORDER BY id")
    names: set[tuple[int, str]] = set()
    # A file that was imported twice, with other words, is two documents.
    scans: dict[tuple[int, str], list[tuple[int, set[int]]]] = defaultdict(list)

    def add_document(page: sa.Row[Any], wanted: str) -> int:
        name, count = wanted, 1
        while (page.collection_id, name) in names:
            count += 1
            name = f"{wanted} ({count})"
        names.add((page.collection_id, name))
        added = document.insert().values(collection_id=page.collection_id, name=name)
        return int(connection.scalars(added.returning(document.c.id)).one())

    for page in connection.execute(query.columns(meta=sa.JSON)).all():
        if page.origin and page.meta.get("page", "").isdecimal():
            number = int(page.meta["page"])
            copies = scans[page.collection_id, page.origin.partition(":")[0]]
            if all(number in numbers for _id, numbers in copies):
                name = PurePosixPath(page.meta.get("file", page.name)).stem
                copies.append((add_document(page, name), set()))
            document_id, numbers = next(copy for copy in copies if number not in copy[1])
            numbers.add(number)
        else:
            document_id, number = add_document(page, page.name), 1
        update = "UPDATE page SET document_id = :document, number = :number WHERE id = :id"
        values = {"document": document_id, "number": number, "id": page.id}
        connection.execute(sa.text(update), values)

"""An item that is a whole document holds on to each of its pages."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

_TABLE = "annotation_item_page"


def upgrade() -> None:
    op.create_table(
        _TABLE,
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("first_page_id", sa.Integer(), nullable=False),
        sa.Column("page_id", sa.Integer(), nullable=False),
        sa.Column("word_count", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("study_id", "first_page_id", "page_id", name=op.f(f"pk_{_TABLE}")),
        sa.ForeignKeyConstraint(
            ["study_id"], ["study.id"], op.f(f"fk_{_TABLE}_study_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["first_page_id"], ["page.id"], op.f(f"fk_{_TABLE}_first_page_id")),
        sa.ForeignKeyConstraint(["page_id"], ["page.id"], op.f(f"fk_{_TABLE}_page_id")),
    )
    for column in ("first_page_id", "page_id"):
        op.create_index(op.f(f"ix_{_TABLE}_{column}"), _TABLE, [column])

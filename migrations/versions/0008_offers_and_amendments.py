"""Drafts that wait for a page's first showing, and what a study took after it opened."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def _belongs_to(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    name = f"fk_{table}_{column}"
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=name, ondelete="CASCADE")


def upgrade() -> None:
    op.create_table(
        "annotation_offer",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("learned", sa.Boolean(), nullable=False),
        sa.Column("draft", sa.JSON(none_as_null=True), nullable=False),
        _belongs_to("annotation_offer", "study_id", "study"),
        _belongs_to("annotation_offer", "item_id", "annotation_item"),
        sa.PrimaryKeyConstraint("id", name="pk_annotation_offer"),
        sa.UniqueConstraint("item_id", "learned", name="uq_annotation_offer_item_id_learned"),
        sa.Index("ix_annotation_offer_study_id_learned", "study_id", "learned"),
    )
    op.create_table(
        "annotation_amendment",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("pages", sa.Integer(), nullable=False),
        sa.Column("source", sa.Text(), nullable=True),
        sa.Column("settled", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        _belongs_to("annotation_amendment", "study_id", "study"),
        sa.PrimaryKeyConstraint("id", name="pk_annotation_amendment"),
        sa.Index("ix_annotation_amendment_study_id", "study_id"),
    )

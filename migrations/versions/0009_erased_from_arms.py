"""How many people were erased from each arm of a rating study, and whom a closing stopped."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    column = sa.Column("erased", sa.JSON(none_as_null=True), nullable=False, server_default="{}")
    op.add_column("rating_sample", column)
    column = sa.Column("cut_off", sa.Boolean(), nullable=False, server_default=sa.false())
    op.add_column("participant", column)

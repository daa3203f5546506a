"""An explanation lists the answers that the model weighed."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    column = sa.Column("candidates", sa.JSON(), nullable=False, server_default="[]")
    op.add_column("explanation", column)

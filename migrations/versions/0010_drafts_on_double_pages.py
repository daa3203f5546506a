"""Annotation studies that are under way keep their rules' drafts on every page."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

_STUDY = sa.table(
    "study",
    sa.column("id"),
    sa.column("kind"),
    sa.column("opened_at"),
    sa.column("design", sa.JSON),
)


def upgrade() -> None:
    connection = op.get_bind()
    opened = _STUDY.select().where(_STUDY.c.kind == "annotation", _STUDY.c.opened_at.is_not(None))
    for study in connection.execute(opened).all():
        design = study.design
        # Without a share of its own, a study would now be said to withhold half.
        if design.get("double_withheld_share") is None and design.get("drafts") == "rules":
            update = _STUDY.update().where(_STUDY.c.id == study.id)
            connection.execute(update.values(design=design | {"double_withheld_share": 0}))

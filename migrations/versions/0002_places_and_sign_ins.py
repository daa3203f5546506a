"""Places that return, organisers' seats and sign-ins, sent forms, referrals and sketches."""

from datetime import UTC, datetime, timedelta

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "sign_in",
        sa.Column("token_hash", sa.Text(), nullable=False),
        sa.Column("organiser_id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["organiser_id"],
            ["organiser.id"],
            name=op.f("fk_sign_in_organiser_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("token_hash", name=op.f("pk_sign_in")),
    )
    op.create_table(
        "sent_form",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("outcome", sa.Text()),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_sent_form")),
    )
    op.create_index(op.f("ix_sent_form_created_at"), "sent_form", ["created_at"])
    op.add_column("study", sa.Column("open_link_salt", sa.Text()))
    op.add_column(
        "study", sa.Column("idle_minutes", sa.Integer(), nullable=False, server_default="60")
    )
    op.add_column(
        "annotation_item",
        sa.Column("referred", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    op.add_column("annotation_assignment", sa.Column("sketch", sa.JSON(none_as_null=True)))
    _add_to_participants()
    _count_crowds()
    _mark_finished_raters()
    _mark_organisers()
    _number_judgments_past_gold()


def _number_judgments_past_gold() -> None:
    """A backup of schema 0001 forgot the numbers of erased judgments, which gold can still name."""
    bind = op.get_bind()
    last = bind.scalar(sa.text("SELECT max(last_judgment) FROM annotation_gold"))
    if not last:
        return
    if bind.dialect.name == "sqlite":
        counter = "FROM sqlite_sequence WHERE name = 'annotation_judgment'"
        last = max(last, bind.scalar(sa.text(f"SELECT seq {counter}")) or 0)
        bind.execute(sa.text(f"DELETE {counter}"))
        statement = "INSERT INTO sqlite_sequence VALUES ('annotation_judgment', :last)"
    else:
        counter = "pg_get_serial_sequence('annotation_judgment', 'id')"
        statement = f"SELECT setval({counter}, greatest(:last, pg_sequence_last_value({counter})))"
    bind.execute(sa.text(statement), {"last": last})


def _add_to_participants() -> None:
    options = {"sqlite_autoincrement": True}
    with op.batch_alter_table("participant", table_kwargs=options) as participant:
        participant.add_column(
            sa.Column("entrance", sa.Text(), nullable=False, server_default="invitation")
        )
        participant.add_column(sa.Column("link_salt", sa.Text()))
        participant.add_column(sa.Column("organiser_id", sa.Integer()))
        participant.add_column(sa.Column("active_at", sa.DateTime()))
        participant.add_column(sa.Column("finished_at", sa.DateTime()))
        participant.create_foreign_key(
            op.f("fk_participant_organiser_id"),
            "organiser",
            ["organiser_id"],
            ["id"],
            ondelete="SET NULL",
        )
        participant.create_unique_constraint(
            op.f("uq_participant_study_id_organiser_id"), ["study_id", "organiser_id"]
        )


def _count_crowds() -> None:
    """`open_link_places` held the places left. It now holds those that are taken, too."""
    now = sa.bindparam("now", datetime.now(UTC).replace(tzinfo=None), sa.DateTime())
    op.execute(
        sa.text(
            "UPDATE participant SET entrance = 'prolific', active_at = :now "
            "WHERE external_id IS NOT NULL"
        ).bindparams(now)
    )
    op.execute(
        "UPDATE study SET open_link_places = open_link_places + (SELECT count(*) FROM participant "
        "WHERE study_id = study.id AND entrance = 'prolific' AND link_hash IS NOT NULL) "
        "WHERE open_link_hash IS NOT NULL"
    )


def _mark_finished_raters() -> None:
    op.execute(
        "UPDATE participant SET finished_at = (SELECT min(judgment.created_at) FROM rater "
        "JOIN rating_judgment AS judgment ON judgment.rater_id = rater.participant_id "
        "AND judgment.position = rater.turns - 1 WHERE rater.participant_id = participant.id)"
    )


def _mark_organisers() -> None:
    """Only Take part made a participant, under an owner's name, and let them in at once."""
    namesakes = sa.text(
        "SELECT participant.id, organiser.id AS owner, participant.created_at, joined_at "
        "FROM participant JOIN ownership USING (study_id) JOIN organiser "
        "ON organiser.id = ownership.organiser_id AND organiser.name = participant.name "
        "WHERE joined_at IS NOT NULL"
    ).columns(created_at=sa.DateTime(), joined_at=sa.DateTime())
    mark = sa.text(
        "UPDATE participant SET entrance = 'organiser', organiser_id = :owner WHERE id = :id"
    )
    connection = op.get_bind()
    for row in connection.execute(namesakes).all():
        if row.joined_at - row.created_at < timedelta(seconds=1):
            connection.execute(mark, {"id": row.id, "owner": row.owner})

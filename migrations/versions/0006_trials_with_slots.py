"""A rating item becomes a trial whose stimuli lie in slots, and raters get arms."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_JSON = sa.JSON(none_as_null=True)
_TRIAL: dict[str, tuple[Any, Any]] = {
    "number": (sa.Integer(), "0"),
    "explained": (sa.Boolean(), sa.true()),
    "arm": (sa.Text(), ""),
    "stage": (sa.Integer(), "0"),
    "follows": (sa.Boolean(), sa.false()),
    "labels": (_JSON, "[]"),
    "factors": (_JSON, "{}"),
}
_ADDED: dict[str, dict[str, tuple[Any, Any]]] = {
    "rating_item": _TRIAL,
    "rater": {"arm": (sa.Text(), "")},
    "rating_assignment": {"pause": (sa.Text(), ""), "sealed": (sa.Boolean(), sa.false())},
}


def upgrade() -> None:
    for table, columns in _ADDED.items():
        for name, (kind, default) in columns.items():
            op.add_column(table, sa.Column(name, kind, nullable=False, server_default=default))
    op.add_column("rating_assignment", sa.Column("arrangement", _JSON))
    op.execute("UPDATE rating_item SET number = id")
    op.create_index(
        op.f("ix_rating_item_study_id_number"), "rating_item", ["study_id", "number"], unique=True
    )
    _create_slots()
    (metadata := sa.MetaData()).reflect(connection := op.get_bind())
    study, sample = metadata.tables["study"], metadata.tables["rating_sample"]
    opened = sa.select(study.c.id, study.c.design, sample.c.roles).join(sample)
    for number, design, roles in connection.execute(opened).all():
        _fill_slots(metadata, number, design["protocol"]["questions"])
        _mark_pauses(number, roles.get("practice", 0), design["break_every"])
    # What is left without a slot belongs to an opening that was cut short, and is drawn again.
    op.execute("DELETE FROM rating_item WHERE study_id NOT IN (SELECT study_id FROM rating_sample)")
    with op.batch_alter_table("rating_item") as trial:
        trial.drop_index(op.f("ix_rating_item_explanation_id"))
        trial.drop_constraint(op.f("ck_rating_item_role"), type_="check")
        trial.drop_column("explanation_id")
        trial.drop_column("look")
        for name in _TRIAL:
            trial.alter_column(name, server_default=None)


def _create_slots() -> None:
    def key(columns: list[str], targets: list[str], **rule: Any) -> sa.ForeignKeyConstraint:
        name = op.f(f"fk_rating_slot_{'_'.join(columns)}")
        return sa.ForeignKeyConstraint(columns, targets, name=name, **rule)

    op.create_table(
        "rating_slot",
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("study_id", "trial", "place")),
        sa.Column("explanation_id", sa.Integer(), nullable=False, index=True),
        sa.Column("look", _JSON, nullable=False),
        key(["explanation_id"], ["explanation.id"]),
        key(["study_id"], ["study.id"], ondelete="CASCADE"),
        key(
            ["study_id", "trial"],
            ["rating_item.study_id", "rating_item.number"],
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("study_id", "trial", "place", name=op.f("pk_rating_slot")),
    )


def _fill_slots(metadata: sa.MetaData, study: int, questions: list[dict[str, Any]]) -> None:
    connection, trial = op.get_bind(), metadata.tables["rating_item"]
    query = sa.select(trial.c.id, trial.c.shown, trial.c.look).filter_by(study_id=study)
    trials, slots = [], []
    for number, shown, stored in connection.execute(query).all():
        explanation, width, height, palette, region, explained, noise, numeral = stored
        look = {"width": width, "height": height, "palette": palette, "region": region}
        look |= {"reveals": "explanation" if explained else "answer"}
        look |= {"noise": noise, "numeral": numeral}
        slots.append({"trial": number, "explanation_id": explanation, "look": look})
        slot = {"width": shown["width"], "height": shown["height"], "subject": shown["target"]}
        slot |= {"answer": shown["value"], "marks": {key: shown[key] for key in ("span", "words")}}
        slot |= {"explained": explained}
        asked = [each["name"] for each in questions if explained or not each["about_explanation"]]
        shown = {"asked": asked, "slots": [slot]}
        trials.append({"which": number, "shown": shown, "explained": explained})
    if trials:
        connection.execute(trial.update().where(trial.c.id == sa.bindparam("which")), trials)
        connection.execute(
            metadata.tables["rating_slot"].insert().values(study_id=study, place=0), slots
        )


def _mark_pauses(study: int, practice: int, every: int) -> None:
    """The browser used to work these out from an item's position."""
    mark = sa.text(
        "UPDATE rating_assignment"
        " SET pause = CASE WHEN position = :practice THEN 'practised' ELSE 'break' END"
        " WHERE position > 0 AND position >= :practice AND (position - :practice) % :every = 0"
        " AND rater_id IN (SELECT participant_id FROM rater WHERE study_id = :study)"
    )
    op.execute(mark.bindparams(study=study, practice=practice, every=every or 2**30))

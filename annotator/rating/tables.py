"""A rating study's frozen sample, each rater's order, and their judgments."""

from typing import TYPE_CHECKING

from sqlalchemy import ForeignKey, ForeignKeyConstraint, Index, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column

from annotator.core.database import Base, Created, Id
from annotator.core.json_columns import Variant, json_column
from annotator.translations import in_current_language

if TYPE_CHECKING:
    from annotator.rating.shown import Shown
else:
    Shown = object

Answers = dict[str, str]
#: For each factor, its levels with their counts.
Balance = dict[str, list[tuple[str | bool | None, int]]]


class FrozenSample(Base):
    """What was drawn when the study opened, in summary."""

    __tablename__ = "rating_sample"

    study_id: Mapped[int] = mapped_column(
        ForeignKey("study.id", ondelete="CASCADE"), primary_key=True
    )
    # The kind of the runs.
    kind: Mapped[str]
    # Items in the first rater's order.
    turns: Mapped[int]
    # Items of each role, and main items at each level of each factor.
    roles: Mapped[dict[str, int]] = json_column(dict[str, int])
    balance: Mapped[Balance] = json_column(Balance)
    # Where the sample departs from the design: for each note, its sentence by language.
    notes: Mapped[list[dict[str, str]]] = json_column(list[dict[str, str]])
    # How many people withdrew or were erased from each arm. Nothing else is left of them.
    erased: Mapped[dict[str, int]] = json_column(dict[str, int], server_default="{}")

    @property
    def remarks(self) -> list[str]:
        """The notes, in the reader's language."""
        return list(map(in_current_language, self.notes))


class Trial(Base):
    """One screen of a task. `Drawn` explains its columns."""

    __tablename__ = "rating_item"
    __table_args__ = (
        Index(None, "study_id", "number", unique=True),
        Index(None, "study_id", "role", "group"),
    )

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("study.id", ondelete="CASCADE"))
    number: Mapped[int]
    role: Mapped[str]
    group: Mapped[int]
    # Trials that show one image share a page.
    page: Mapped[int]
    explained: Mapped[bool]
    arm: Mapped[str]
    stage: Mapped[int]
    follows: Mapped[bool]
    expected: Mapped[str | None]
    labels: Mapped[tuple[str, ...]] = json_column(tuple[str, ...])
    factors: Mapped[dict[str, str]] = json_column(dict[str, str])
    shown: Mapped[Shown] = json_column("annotator.rating.shown:Shown")


class Slot(Base):
    """One stimulus of a trial."""

    __tablename__ = "rating_slot"
    __table_args__ = (
        ForeignKeyConstraint(
            ["study_id", "trial"],
            ["rating_item.study_id", "rating_item.number"],
            ondelete="CASCADE",
        ),
    )

    study_id: Mapped[int] = mapped_column(
        ForeignKey("study.id", ondelete="CASCADE"), primary_key=True
    )
    trial: Mapped[int] = mapped_column(primary_key=True)
    place: Mapped[int] = mapped_column(primary_key=True)
    explanation_id: Mapped[int] = mapped_column(ForeignKey("explanation.id"), index=True)
    # The stimulus's `Look`.
    look: Mapped[Variant] = json_column(Variant)


class Rater(Base):
    """A participant who has consented, and so holds a seat."""

    __tablename__ = "rater"
    __table_args__ = (UniqueConstraint("study_id", "seat"),)

    participant_id: Mapped[int] = mapped_column(
        ForeignKey("participant.id", ondelete="CASCADE"), primary_key=True
    )
    study_id: Mapped[int] = mapped_column(ForeignKey("study.id", ondelete="CASCADE"))
    seat: Mapped[int]
    turns: Mapped[int]
    arm: Mapped[str] = mapped_column(server_default="")
    background: Mapped[Answers] = json_column(Answers)
    consented_at: Mapped[Created]


class Assignment(Base):
    """One turn in a rater's order. Its random token is the only name that the browser knows."""

    __tablename__ = "rating_assignment"
    __table_args__ = (UniqueConstraint("rater_id", "token"), {"sqlite_with_rowid": False})

    rater_id: Mapped[int] = mapped_column(
        ForeignKey("rater.participant_id", ondelete="CASCADE"), primary_key=True
    )
    position: Mapped[int] = mapped_column(primary_key=True)
    item_id: Mapped[int] = mapped_column(
        ForeignKey("rating_item.id", ondelete="CASCADE"), index=True
    )
    repeat: Mapped[bool]
    token: Mapped[str]
    # These three are a `Turn`'s.
    arrangement: Mapped[tuple[int, ...] | None] = json_column(tuple[int, ...])
    pause: Mapped[str] = mapped_column(server_default="")
    sealed: Mapped[bool] = mapped_column(server_default=false())


class Judgment(Base):
    """Never changed: a second thought is the next revision. No answers means a skipped item."""

    __tablename__ = "rating_judgment"
    __table_args__ = (
        ForeignKeyConstraint(
            ["rater_id", "position"],
            ["rating_assignment.rater_id", "rating_assignment.position"],
            ondelete="CASCADE",
        ),
        # The key is the only index, so a save writes one page.
        {"sqlite_with_rowid": False},
    )

    rater_id: Mapped[int] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    revision: Mapped[int] = mapped_column(primary_key=True)
    key: Mapped[str]
    answers: Mapped[Answers] = json_column(Answers)
    seconds: Mapped[float]
    created_at: Mapped[Created]

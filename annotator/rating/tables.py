"""A rating study's frozen sample, each rater's order, and their judgments."""

from typing import Any

from sqlalchemy import CheckConstraint, ForeignKey, ForeignKeyConstraint, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from annotator.core.database import Base, Created, Id
from annotator.translations import in_current_language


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
    roles: Mapped[dict[str, Any]]
    balance: Mapped[dict[str, Any]]
    # Where the sample departs from the design: for each note, its sentence by language.
    notes: Mapped[list[Any]]

    @property
    def remarks(self) -> list[str]:
        """The notes, in the reader's language."""
        return list(map(in_current_language, self.notes))


class Trial(Base):
    __tablename__ = "rating_item"
    __table_args__ = (
        CheckConstraint("role IN ('main', 'practice', 'check', 'decoy')", name="role"),
        Index(None, "study_id", "role", "group"),
    )

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("study.id", ondelete="CASCADE"))
    explanation_id: Mapped[int] = mapped_column(ForeignKey("explanation.id"), index=True)
    role: Mapped[str]
    # Versions of one prediction share a group, and items that show one image share a page.
    group: Mapped[int]
    page: Mapped[int]
    # The right answer to an attention check.
    expected: Mapped[str | None]
    # `shown` is all that a rater is told. `look` says how to draw the images, and is never sent.
    shown: Mapped[dict[str, Any]]
    look: Mapped[list[Any]]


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
    background: Mapped[dict[str, Any]]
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
    answers: Mapped[dict[str, Any]]
    seconds: Mapped[float]
    created_at: Mapped[Created]

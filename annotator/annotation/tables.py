"""A study's items, who holds them, and the judgments and gold, which are only ever appended.

Whatever writes to these holds the study's lock.
"""

import secrets
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

from sqlalchemy import CheckConstraint, ForeignKey, Index, UniqueConstraint, false, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from annotator.core.database import Base, Created, Id
from annotator.core.json_columns import json_column
from annotator.pages.tables import Page
from annotator.studies.tables import Participant

if TYPE_CHECKING:
    from annotator.annotation.answers import Answer, Draft
else:
    Answer = Draft = object

Token = Annotated[str, mapped_column(unique=True, default=lambda: secrets.token_hex(12))]
StudyId = Annotated[int, mapped_column(ForeignKey("study.id", ondelete="CASCADE"))]
ItemId = Annotated[int, mapped_column(ForeignKey("annotation_item.id", ondelete="CASCADE"))]
PageId = Annotated[int, mapped_column(ForeignKey("page.id"), index=True)]

_HAS_ROOM = text("taken < wanted")


class Item(Base):
    """A page in a study, or the document that begins with it.

    It wants `wanted` annotators, and `taken` of those places are held.
    """

    __tablename__ = "annotation_item"
    __table_args__ = (
        UniqueConstraint("study_id", "position"),
        UniqueConstraint("study_id", "page_id"),
        CheckConstraint("state IN ('waiting', 'disputed', 'gold')", name="state"),
        Index(None, "study_id", "state", "position"),
        Index(
            "ix_annotation_item_with_room",
            "study_id",
            "position",
            sqlite_where=_HAS_ROOM,
            postgresql_where=_HAS_ROOM,
        ),
    )

    id: Mapped[Id]
    study_id: Mapped[StudyId]
    page_id: Mapped[PageId]
    # What an adjudicator's browser knows the page by.
    token: Mapped[Token]
    position: Mapped[int]
    wanted: Mapped[int]
    taken: Mapped[int] = mapped_column(default=0)
    state: Mapped[str] = mapped_column(default="waiting")
    # Rises with every change, so that an adjudicator never rules on answers they have not seen.
    revision: Mapped[int] = mapped_column(default=0)
    # Made when the page is first shown, and kept even if it is withheld.
    draft: Mapped[Draft | None] = json_column("annotator.annotation.answers:StoredDraft")
    withheld: Mapped[bool]
    # An owner sent it to adjudication without the answers that it was waiting for. A ruling
    # ends this.
    referred: Mapped[bool] = mapped_column(default=False, server_default=false())

    page: Mapped[Page] = relationship()


class ItemPage(Base):
    """A page of an item that is a whole document, whose words are numbered on through its pages."""

    __tablename__ = "annotation_item_page"

    study_id: Mapped[StudyId] = mapped_column(primary_key=True)
    first_page_id: Mapped[PageId] = mapped_column(primary_key=True)
    page_id: Mapped[PageId] = mapped_column(primary_key=True)
    # At the opening. A page that gains words later must not move those of the next.
    word_count: Mapped[int]


class Assignment(Base):
    """An item in one person's hands. A `reserved` one is being loaded ahead, and can be taken."""

    __tablename__ = "annotation_assignment"
    __table_args__ = (
        UniqueConstraint("item_id", "participant_id"),
        CheckConstraint(
            "state IN ('reserved', 'claimed', 'expired', 'answered', 'skipped', 'reopened')",
            name="state",
        ),
        Index(None, "participant_id", "state"),
    )

    id: Mapped[Id]
    item_id: Mapped[ItemId]
    participant_id: Mapped[int] = mapped_column(ForeignKey("participant.id", ondelete="CASCADE"))
    token: Mapped[Token]
    state: Mapped[str]
    expires_at: Mapped[datetime | None] = mapped_column(index=True)
    # Rises with every judgment and reopening, so that a stale tab cannot overwrite.
    revision: Mapped[int] = mapped_column(default=0)
    reopened: Mapped[list[str] | None] = json_column(list[str])
    # What was marked before a skip. It is no judgment, and only its author sees it.
    sketch: Mapped[Answer | None] = json_column("annotator.annotation.answers:StoredAnswer")

    item: Mapped[Item] = relationship()
    participant: Mapped[Participant] = relationship()


class _Entered:
    id: Mapped[Id]
    # From the browser, so that a retry is stored once.
    key: Mapped[str | None]
    answer: Mapped[Answer] = json_column("annotator.annotation.answers:StoredAnswer")
    note: Mapped[str] = mapped_column(default="")
    seconds: Mapped[float | None]
    guideline: Mapped[int]
    created_at: Mapped[Created]


class Judgment(_Entered, Base):
    __tablename__ = "annotation_judgment"
    __table_args__ = (
        UniqueConstraint("assignment_id", "revision"),
        UniqueConstraint("assignment_id", "key"),
        # Gold names the last judgment that it saw, so a number is never used again.
        {"sqlite_autoincrement": True},
    )

    assignment_id: Mapped[int] = mapped_column(
        ForeignKey("annotation_assignment.id", ondelete="CASCADE")
    )
    revision: Mapped[int]
    skipped: Mapped[bool]
    flagged: Mapped[bool]
    # The fields that this revision changed or was asked to reconsider.
    revised: Mapped[list[str]] = json_column(list[str])
    # For each field whose draft was shown, whether it was kept.
    accepted: Mapped[dict[str, bool]] = json_column(dict[str, bool])

    assignment: Mapped[Assignment] = relationship()


class Gold(_Entered, Base):
    """An item's newest row is its gold, while the item's state is `gold`."""

    __tablename__ = "annotation_gold"
    __table_args__ = (
        UniqueConstraint("item_id", "key"),
        CheckConstraint(
            "origin IN ('single', 'agreement', 'adjudication', 'import')", name="origin"
        ),
    )

    item_id: Mapped[ItemId]
    origin: Mapped[str]
    # The fields that a person ruled on or imported. None where the row follows from others.
    ruled: Mapped[list[str] | None] = json_column(list[str])
    last_judgment: Mapped[int]
    # How exports name whoever ruled.
    author: Mapped[str | None]
    simulated: Mapped[bool]
    participant_id: Mapped[int | None] = mapped_column(
        ForeignKey("participant.id", ondelete="CASCADE"), index=True
    )
    organiser_id: Mapped[int | None] = mapped_column(
        ForeignKey("organiser.id", ondelete="SET NULL"), index=True
    )


class Guideline(Base):
    __tablename__ = "annotation_guideline"
    __table_args__ = (UniqueConstraint("study_id", "version"),)

    id: Mapped[Id]
    study_id: Mapped[StudyId]
    version: Mapped[int]
    text: Mapped[str]
    change: Mapped[str] = mapped_column(default="")
    created_at: Mapped[Created]


class ImportedDraft(Base):
    """A model's drafts for a page, brought in before the study opens."""

    __tablename__ = "annotation_prediction"
    __table_args__ = (UniqueConstraint("study_id", "page_id"),)

    id: Mapped[Id]
    study_id: Mapped[StudyId]
    page_id: Mapped[PageId]
    source: Mapped[str]
    draft: Mapped[Draft] = json_column("annotator.annotation.answers:StoredDraft")
    confidence: Mapped[float | None]


class WaitingDraft(Base):
    """A draft that waits for an item's first showing: the learner's, or a run's newer one."""

    __tablename__ = "annotation_offer"
    __table_args__ = (UniqueConstraint("item_id", "learned"), Index(None, "study_id", "learned"))

    id: Mapped[Id]
    study_id: Mapped[StudyId]
    item_id: Mapped[ItemId]
    learned: Mapped[bool]
    draft: Mapped[Draft] = json_column("annotator.annotation.answers:StoredDraft")


class Amendment(Base):
    """Pages that an open study took or, with a `source`, pages that took newer drafts from it."""

    __tablename__ = "annotation_amendment"
    __table_args__ = (Index(None, "study_id"),)

    id: Mapped[Id]
    study_id: Mapped[StudyId]
    pages: Mapped[int]
    source: Mapped[str | None]
    # How many pages had gold by then.
    settled: Mapped[int]
    created_at: Mapped[Created]

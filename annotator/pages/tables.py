"""Collections and their pages. A page's words never change, since spans are indices into them."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from annotator.core.database import Base, Created, FileName, Id
from annotator.formats.labels import Label, Labels
from annotator.formats.words import Word


class Collection(Base):
    __tablename__ = "collection"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    # The classes of the pages' masks, if they have masks.
    classes: Mapped[list[Any] | None]
    created_at: Mapped[Created]
    # A job is clearing it away.
    deleted: Mapped[bool] = mapped_column(default=False, server_default=false())


class Page(Base):
    """Load many pages' words at once with `undefer(Page.stored_words)`."""

    __tablename__ = "page"
    __table_args__ = (
        UniqueConstraint("collection_id", "name"),
        Index(None, "collection_id", "origin"),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[Id]
    collection_id: Mapped[int] = mapped_column(ForeignKey("collection.id", ondelete="CASCADE"))
    name: Mapped[str]
    width: Mapped[int]
    height: Mapped[int]
    # Upright, free of metadata, and in a format that browsers show.
    image: Mapped[FileName]
    mask: Mapped[FileName | None]
    # The files as they were imported.
    scan_file: Mapped[FileName | None]
    word_file: Mapped[FileName | None]
    # The scan's hash and the page's place in it, by which a second import knows the page.
    origin: Mapped[str | None]
    word_count: Mapped[int] = mapped_column(default=0)
    stored_words: Mapped[list[Any]] = mapped_column(default=list, deferred=True)
    stored_labels: Mapped[dict[str, Any]] = mapped_column(default=dict, deferred=True)
    meta: Mapped[dict[str, Any]] = mapped_column(default=dict)

    collection: Mapped[Collection] = relationship()

    @property
    def words(self) -> list[Word]:
        """In reading order. Built anew on each use."""
        return [Word(text, tuple(box), *source) for text, box, *source in self.stored_words or ()]

    @words.setter
    def words(self, words: Iterable[Word]) -> None:
        self.stored_words = [word[:2] if word.source_id is None else word[:] for word in words]
        self.word_count = len(self.stored_words)

    @property
    def labels(self) -> Labels:
        return {
            author: {name: Label(**label) for name, label in fields.items()}
            for author, fields in (self.stored_labels or {}).items()
        }

    @labels.setter
    def labels(self, labels: Labels) -> None:
        self.stored_labels = {
            author: {name: vars(label) for name, label in fields.items()}
            for author, fields in labels.items()
        }

"""Collections, documents and pages. A page's words never change: spans are indices into them."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic_core import CoreSchema, core_schema
from sqlalchemy import ForeignKey, Index, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column, relationship, validates

from annotator.core.database import Base, Created, FileName, Id
from annotator.core.json_columns import json_column
from annotator.formats.labels import Labels
from annotator.formats.words import Word

CollectionId = Annotated[int, mapped_column(ForeignKey("collection.id", ondelete="CASCADE"))]


def _read_words(rows: list[Any]) -> list[Word]:
    """Calling `Word` would take twice as long as making the tuple."""
    new = tuple.__new__
    return [new(Word, (row[0], tuple(row[1]), *(row[2:] or (None, 0)))) for row in rows]


def _write_words(words: list[Word]) -> list[Any]:
    return [word[:2] if word.source_id is None else word[:] for word in words]


class StoredWords:
    """Every save reads thousands of words, so they are stored short and are not checked again."""

    @classmethod
    def __get_pydantic_core_schema__(cls, *_context: object) -> CoreSchema:
        written = core_schema.plain_serializer_function_ser_schema(_write_words)
        return core_schema.no_info_plain_validator_function(_read_words, serialization=written)


@dataclass(frozen=True)
class MaskClass:
    name: str
    background: bool


class Collection(Base):
    __tablename__ = "collection"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    classes: Mapped[list[MaskClass] | None] = json_column(list[MaskClass])
    created_at: Mapped[Created]
    # A job is clearing it away.
    deleted: Mapped[bool] = mapped_column(default=False, server_default=false())


class Document(Base):
    """The pages of one PDF or TIFF. Any other page is a document of its own, under its name."""

    __tablename__ = "document"
    __table_args__ = (UniqueConstraint("collection_id", "name"),)

    id: Mapped[Id]
    collection_id: Mapped[CollectionId]
    name: Mapped[str]

    collection: Mapped[Collection] = relationship()


class Page(Base):
    """Load many pages' words at once with `undefer(Page.words)`."""

    __tablename__ = "page"
    __table_args__ = (
        UniqueConstraint("collection_id", "name"),
        UniqueConstraint("document_id", "number"),
        Index(None, "collection_id", "origin"),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[Id]
    collection_id: Mapped[CollectionId]
    document_id: Mapped[int] = mapped_column(ForeignKey("document.id", ondelete="CASCADE"))
    # In its document, from 1.
    number: Mapped[int] = mapped_column(default=1, server_default="1")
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
    # In reading order.
    words: Mapped[list[Word]] = json_column(StoredWords, default=list, deferred=True)
    labels: Mapped[Labels] = json_column(Labels, default=dict, deferred=True)
    # Facts such as its folder or year, by which a sample can be stratified.
    meta: Mapped[dict[str, str]] = json_column(dict[str, str], default=dict)

    collection: Mapped[Collection] = relationship()
    document: Mapped[Document] = relationship()

    @validates("words")
    def _count_words(self, _key: str, words: list[Word]) -> list[Word]:
        self.word_count = len(words)
        return words

    def stand_alone(self, collection: Collection) -> None:
        """Put a new page into the collection, as a document of its own."""
        self.collection, self.document = collection, Document(collection=collection, name=self.name)

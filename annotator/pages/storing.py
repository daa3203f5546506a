"""Add pages to a collection, in batches, so that the database is locked briefly and seldom."""

import time
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, count
from pathlib import Path
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.core.database import insert_new, lock, require_kept
from annotator.core.errors import ConflictError
from annotator.core.files import name_of, name_of_copy
from annotator.core.home import home_of
from annotator.formats.labels import Labels
from annotator.formats.words import Word
from annotator.pages.operations import collection_named, ensure_collection
from annotator.pages.tables import Document, Page
from assessment.language import gettext as _

_BATCH_PAGES = 50
_BATCH_SECONDS = 2
_COLUMNS = [column.key for column in Page.__table__.columns if not column.primary_key]


@dataclass
class NewPage:
    name: str
    origin: str
    size: tuple[int, int]
    words: list[Word]
    """In reading order."""
    labels: Labels
    meta: dict[str, str]
    image: bytes = b""
    """As `images.encode` gives it."""
    suffix: str = ""
    scan_file: Path | None = None
    word_file: Path | None = None
    document: str = ""
    """Set for one of a file's several pages, which is page `number` of that document."""
    number: int = 1


@dataclass
class PageWriter:
    """The collection of this name, which is made with its first page. `flush` commits."""

    session: Session
    name: str
    _waiting: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    """Each page's document and columns."""

    def __post_init__(self) -> None:
        self._unstored: dict[str, bytes | Path] = {}
        # The pages of a PDF, or of one long word file, come one after another.
        self._name_of_copy = lru_cache(maxsize=4)(name_of_copy)
        self._flushed_at = time.monotonic()
        self._collection = collection_named(self.session, self.name)
        self._names: set[str] = set()
        self.origins: set[str] = set()
        self._document_ids: dict[str, int | None] = {}
        # For each scan, the documents that were made from it, and the numbers of their pages.
        self._copies: dict[str, dict[str, set[int]]] = defaultdict(dict)
        known = select(Page.name, Page.origin, Page.number, Document.name, Document.id)
        known = known.join(Page.document).where(Page.collection == self._collection)
        for name, origin, number, document, document_id in self.session.execute(known):
            self._note(name, origin or "", number, document)
            self._document_ids[document] = document_id

    def _note(self, name: str, origin: str, number: int, document: str) -> None:
        self._names.add(name)
        self.origins.add(origin)
        self._copies[_scan_of(origin)].setdefault(document, set()).add(number)

    def pages_from(self, origin: str) -> list[Page]:
        if origin not in self.origins:
            return []
        self.flush()
        query = select(Page).filter_by(collection=self._collection, origin=origin)
        return list(self.session.scalars(query.order_by(Page.id)))

    def add(self, new: NewPage) -> None:
        page = Page(
            name=_free_name(new.name, new, self._names),
            number=new.number,
            origin=new.origin,
            width=new.size[0],
            height=new.size[1],
            image=name_of(new.image, new.suffix),
            scan_file=new.scan_file and self._copy(new.scan_file),
        )
        self._unstored[page.image] = new.image
        self.fill(page, new)
        document = self._document_for(new, page.name)
        self._note(page.name, new.origin, new.number, document)
        self._waiting.append((document, {column: getattr(page, column) for column in _COLUMNS}))
        is_due = time.monotonic() - self._flushed_at > _BATCH_SECONDS
        if is_due or len(self._waiting) >= _BATCH_PAGES:
            self.flush()

    def _document_for(self, new: NewPage, page_name: str) -> str:
        """A page joins the document that its scan began, unless that one has such a page."""
        for name, numbers in self._copies[_scan_of(new.origin)].items() if new.document else ():
            if new.number not in numbers:
                return name
        name = _free_name(new.document or page_name, new, self._document_ids)
        self._document_ids[name] = None
        return name

    def fill(self, page: Page, new: NewPage) -> None:
        """Give its words to a page that has none."""
        page.words, page.labels, page.meta = new.words, new.labels, new.meta
        page.word_file = self._copy(new.word_file) if new.word_file else None

    def _copy(self, source: Path) -> str:
        self._unstored[name := self._name_of_copy(source)] = source
        return name

    def flush(self) -> None:
        home_of(self.session).files.put_all(self._unstored)
        self._unstored.clear()
        if self._waiting:
            self._collection = self._collection or ensure_collection(self.session, self.name)
            lock(self.session, self._collection)
            require_kept(self.session, "collection", self._collection.id)
            shared = {"collection_id": self._collection.id}
            ids = self._document_ids
            names = dict.fromkeys(name for name, _row in self._waiting if ids[name] is None)
            ids |= self._insert(Document, [shared | {"name": name} for name in names])
            rows = [row | shared | {"document_id": ids[name]} for name, row in self._waiting]
            self._insert(Page, rows)
            self._waiting.clear()
        self.session.commit()
        self._flushed_at = time.monotonic()

    def _insert(self, table: type[Document | Page], rows: list[dict[str, Any]]) -> dict[str, int]:
        """Returns their ids, by name."""
        insert = insert_new(self.session, table).returning(table.name, table.id)
        added = dict(self.session.execute(insert, rows).all()) if rows else {}
        if len(added) < len(rows):
            self.session.rollback()
            message = _(
                "Another import is adding pages of the same names to %(name)s. When it has "
                "ended, run this one again.",
                name=self.name,
            )
            raise ConflictError(message)
        return added


def _scan_of(origin: str) -> str:
    return origin.partition(":")[0]


def _free_name(name: str, new: NewPage, taken: Container[str]) -> str:
    in_folder = f"{new.meta.get('folder', '')}/{name}".lstrip("/")
    numbered = (f"{in_folder} ({number})" for number in count(2))
    return next(free for free in chain([name, in_folder], numbered) if free not in taken)

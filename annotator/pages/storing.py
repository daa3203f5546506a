"""Add pages to a collection, in batches, so that the database is locked briefly and seldom."""

import time
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, count
from pathlib import Path
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.core.database import insert_new
from annotator.core.errors import ConflictError
from annotator.core.home import home_of
from annotator.formats.labels import Labels
from annotator.formats.words import Word
from annotator.pages.operations import collection_named, ensure_collection
from annotator.pages.tables import Collection, Page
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


@dataclass
class PageWriter:
    """The collection of this name, which is made with its first page. `flush` commits."""

    session: Session
    name: str
    _waiting: list[dict[str, Any]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._files = home_of(self.session).files
        # The pages of a PDF, or of one long word file, come one after another.
        self._copy = lru_cache(maxsize=4)(self._files.copy)
        self._flushed_at = time.monotonic()
        self._collection = collection_named(self.session, self.name)
        known = select(Page.name, Page.origin).join(Collection).where(Collection.name == self.name)
        rows = self.session.execute(known).all()
        self._names = {name for name, _origin in rows}
        self.origins = {origin for _name, origin in rows}

    def pages_from(self, origin: str) -> list[Page]:
        if origin not in self.origins:
            return []
        self.flush()
        query = select(Page).filter_by(collection=self._collection, origin=origin)
        return list(self.session.scalars(query.order_by(Page.id)))

    def add(self, new: NewPage) -> None:
        page = Page(
            name=self._free_name(new),
            origin=new.origin,
            width=new.size[0],
            height=new.size[1],
            image=self._files.put(new.image, new.suffix),
            scan_file=new.scan_file and self._copy(new.scan_file),
        )
        self.fill(page, new)
        self._names.add(page.name)
        self.origins.add(new.origin)
        self._waiting.append({column: getattr(page, column) for column in _COLUMNS})
        is_due = time.monotonic() - self._flushed_at > _BATCH_SECONDS
        if is_due or len(self._waiting) >= _BATCH_PAGES:
            self.flush()

    def fill(self, page: Page, new: NewPage) -> None:
        """Give its words to a page that has none."""
        page.words, page.labels, page.meta = new.words, new.labels, new.meta
        page.word_file = self._copy(new.word_file) if new.word_file else None

    def flush(self) -> None:
        if self._waiting:
            self._collection = self._collection or ensure_collection(self.session, self.name)
            rows = [row | {"collection_id": self._collection.id} for row in self._waiting]
            added = self.session.scalars(insert_new(self.session, Page).returning(Page.id), rows)
            if len(added.all()) < len(rows):
                self.session.rollback()
                message = _(
                    "Another import is adding pages of the same names to %(name)s. When it has "
                    "ended, run this one again.",
                    name=self.name,
                )
                raise ConflictError(message)
            self._waiting.clear()
        self.session.commit()
        self._flushed_at = time.monotonic()

    def _free_name(self, new: NewPage) -> str:
        in_folder = f"{new.meta.get('folder', '')}/{new.name}".lstrip("/")
        numbered = (f"{in_folder} ({number})" for number in count(2))
        return next(n for n in chain([new.name, in_folder], numbered) if n not in self._names)

"""Pages whose images are stored, on their way into a collection. A name means one image there."""

from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import NamedTuple

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from annotator.core.errors import ConflictError
from annotator.formats.namesakes import distinct_ends
from annotator.formats.words import Word
from annotator.pages.tables import Collection, Document, Page
from assessment.language import gettext as _


class PageRow(NamedTuple):
    name: str
    width: int
    height: int
    image: str
    words: Sequence[Word] = ()

    @classmethod
    def of(cls, page: Page) -> "PageRow":
        return cls(page.name, page.width, page.height, page.image)


def numbers_as_names(count: int) -> list[str]:
    """Positions from 0, padded so that they sort."""
    return [f"{number:0{len(str(count - 1))}}" for number in range(count)]


def names_of_files(paths: Sequence[PurePath]) -> list[str]:
    """Their stems, with what it takes to tell them apart: folders, extensions or positions."""
    for names in map(distinct_ends, ([path.parent / path.stem for path in paths], paths)):
        if len(set(names)) == len(names):
            return names
    return [f"{n} {path.stem}" for n, path in zip(numbers_as_names(len(paths)), paths, strict=True)]


def holds_all(session: Session, collection: Collection, pages: Iterable[PageRow]) -> bool:
    images = _images(session, collection)
    return all(images.get(page.name) == page.image for page in pages)


def require_room(session: Session, collection: Collection, pages: Iterable[PageRow]) -> None:
    """Each page must be new to the collection, or be there just as it is."""
    images = _images(session, collection)
    documents = set(session.scalars(select(Document.name).filter_by(collection_id=collection.id)))
    words = select(Page.words).filter_by(collection_id=collection.id)
    for page in pages:
        if page.name in images:
            has_room = images[page.name] == page.image and (
                not page.words or session.scalar(words.filter_by(name=page.name)) == page.words
            )
        else:
            has_room = page.name not in documents
        if not has_room:
            message = _(
                "The collection %(name)s has another page called %(page)s. Give the pages other "
                "names, or choose another collection.",
                name=collection.name,
                page=page.name,
            )
            raise ConflictError(message)


def _images(session: Session, collection: Collection) -> dict[str, str]:
    query = select(Page.name, Page.image).filter_by(collection_id=collection.id)
    return dict(session.execute(query).all())


def page_ids(session: Session, collection: Collection, pages: Sequence[PageRow]) -> list[int]:
    """The ids of a few pages, after adding those that the collection lacks."""
    shared, connection = {"collection_id": collection.id}, session.connection()
    named = Page.name.in_([page.name for page in pages])
    ids = dict(session.execute(select(Page.name, Page.id).filter_by(**shared).where(named)).all())
    if new := [page for page in pages if page.name not in ids]:
        documents = insert(Document).values(shared).returning(Document.name, Document.id)
        made = dict(connection.execute(documents, [{"name": page.name} for page in new]).all())
        rows = [
            page._asdict()
            | {
                "document_id": made[page.name],
                "words": [*page.words],
                "word_count": len(page.words),
            }
            for page in new
        ]
        statement = insert(Page).values(shared).returning(Page.name, Page.id)
        ids |= dict(connection.execute(statement, rows).all())
    return [ids[page.name] for page in pages]

"""Find, make and describe collections."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from sqlalchemy import func, select
from sqlalchemy.orm import Session, undefer

from annotator.core.database import insert_new
from annotator.core.errors import NotFoundError
from annotator.core.names import clean_name
from annotator.formats.labels import Label
from annotator.pages.tables import Collection, Page
from assessment.language import gettext as _


@dataclass(frozen=True)
class Holding:
    collection: Collection
    pages: int
    words: int
    masks: int


def holdings(session: Session) -> list[Holding]:
    """Every collection, by name, with what it holds."""
    counts = func.count(Page.id), func.coalesce(func.sum(Page.word_count), 0), func.count(Page.mask)
    query = (
        select(Collection, *counts)
        .outerjoin(Page)
        .where(~Collection.deleted)
        .group_by(Collection.id)
    )
    return [Holding(*row) for row in session.execute(query.order_by(Collection.name))]


def collection_names(session: Session) -> list[str]:
    names = select(Collection.name).where(~Collection.deleted)
    return list(session.scalars(names.order_by(Collection.name)))


def collection_named(session: Session, name: str) -> Collection | None:
    return session.scalar(select(Collection).where(Collection.name == clean_name(name)))


def find_collection(session: Session, name: str) -> Collection:
    if collection := collection_named(session, name):
        return collection
    names = collection_names(session)
    message = _(
        "There is no collection named %(name)s. The collections are: %(names)s.",
        name=name,
        names=", ".join(names) or _("none yet"),
    )
    raise NotFoundError(message)


def ensure_collection(session: Session, name: str) -> Collection:
    session.execute(insert_new(session, Collection).values(name=clean_name(name)))
    return find_collection(session, name)


def pages_of(session: Session, collection: Collection, *, words: bool = False) -> list[Page]:
    """The pages in the order of their import. `words` loads words and labels in the same query."""
    query = select(Page).where(Page.collection_id == collection.id).order_by(Page.id)
    if words:
        query = query.options(undefer(Page.words), undefer(Page.labels))
    return list(session.scalars(query))


@dataclass
class LabelledField:
    #: How many pages have each status.
    statuses: Counter[str] = field(default_factory=Counter)
    #: For a column, within one row. Entities count through their document.
    multiple: bool = False
    group: str | None = None
    is_link: bool = False
    #: Whether its values come with a text of their own, beside OCR's.
    has_text: bool = False
    _document_id: int = 0
    _rows: set[int | None] = field(default_factory=set)

    def count(self, label: Label, document_id: int) -> None:
        """Give it a document's pages one after another."""
        if document_id != self._document_id:
            self._document_id, self._rows = document_id, set()
        self.statuses[label.status] += 1
        self.group, self.is_link = label.group, label.links is not None
        self.multiple |= len(label.spans) > 1 and not label.entities
        for entity in label.entities:
            self.multiple |= entity.row in self._rows
            self.has_text |= bool(entity.text)
            self._rows.add(entity.row)


def label_sets(session: Session, collection_id: int) -> dict[str, dict[str, LabelledField]]:
    """What is labelled on the collection's pages, by author and then by field.

    A field that is absent from every page is left out, unless all of them are.
    """
    sets: dict[str, dict[str, LabelledField]] = defaultdict(lambda: defaultdict(LabelledField))
    query = select(Page.document_id, Page.labels).filter_by(collection_id=collection_id)
    query = query.order_by(Page.document_id, Page.id).execution_options(yield_per=500)
    for document_id, labels in session.execute(query):
        for author, fields in labels.items():
            for name, label in fields.items():
                sets[author][name].count(label, document_id)
    return {
        author: {name: f for name, f in fields.items() if f.statuses.keys() != {"absent"}} or fields
        for author, fields in sets.items()
    }

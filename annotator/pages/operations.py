"""Find, make, describe and delete collections."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from sqlalchemy import delete, func, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session, undefer

from annotator.audit.log import record
from annotator.database import insert_new
from annotator.errors import ConflictError, NotFoundError
from annotator.names import clean_name
from annotator.pages.tables import Collection, Page
from assessment.language import N_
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
    query = select(Collection, *counts).outerjoin(Page).group_by(Collection.id)
    return [Holding(*row) for row in session.execute(query.order_by(Collection.name))]


def collection_named(session: Session, name: str) -> Collection | None:
    return session.scalar(select(Collection).where(Collection.name == clean_name(name)))


def find_collection(session: Session, name: str) -> Collection:
    if collection := collection_named(session, name):
        return collection
    names = session.scalars(select(Collection.name).order_by(Collection.name))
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
        query = query.options(undefer(Page.stored_words), undefer(Page.stored_labels))
    return list(session.scalars(query))


def label_counts(session: Session, collection: Collection) -> dict[str, dict[str, Counter[str]]]:
    """How many pages have each status, by the labels' author and then by field."""
    counts: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    query = select(Page.stored_labels).where(Page.collection_id == collection.id)
    for labels in session.scalars(query.execution_options(yield_per=500)):
        for author, fields in labels.items():
            for name, label in fields.items():
                counts[author][name][label["status"]] += 1
    return counts


def delete_unused(session: Session, row: Collection | Page) -> None:
    """The foreign keys of studies and runs refuse the deletion of what they use."""
    name, table = row.name, type(row)
    try:
        session.execute(delete(table).where(table.id == row.id))
    except IntegrityError:
        session.rollback()
        message = _("%(name)s is used by a study or a run. Delete those first.", name=name)
        raise ConflictError(message) from None
    action = N_("deleted a page") if table is Page else N_("deleted a collection")
    record(session, action, detail=name)

"""What an item shows: one page, or a document's pages with their words numbered on through them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate
from typing import Any, Self, overload

from sqlalchemy import JSON, Select, exists, func, inspect, select, type_coerce
from sqlalchemy.orm import InstrumentedAttribute, Session, aliased, object_session, undefer

from annotator.annotation.design import AnnotationDesign
from annotator.annotation.tables import Item, ItemPage
from annotator.core import limits
from annotator.core.errors import UserError
from annotator.formats.words import Word
from annotator.pages.operations import find_collection, pages_of
from annotator.pages.tables import Document, Page
from assessment.language import gettext as _


class Content:
    def __init__(self, name: str, pages: Sequence[Page], counts: Sequence[int] = ()) -> None:
        """`counts` are how many words the pages had when the study opened."""
        self.name, self.pages = name, pages
        #: The index of each page's first word, and then the number of words.
        self.starts = [0, *accumulate(counts or [page.word_count for page in pages])]
        self._texts: dict[int, list[str]] = {}

    @classmethod
    def of_page(cls, page: Page) -> Self:
        return cls(page.name, [page])

    @property
    def meta(self) -> dict[str, str]:
        return self.pages[0].meta

    @property
    def words(self) -> Sequence[Word]:
        """A page's are loaded only when one of them is asked for."""
        return _Words(self)

    def place_of(self, word: int) -> int:
        """The place, among the pages, of the one that holds this word."""
        return bisect_right(self.starts, word) - 1

    def word_count(self, place: int) -> int:
        return self.starts[place + 1] - self.starts[place]

    def words_on(self, place: int) -> list[Word]:
        """A page that had no words at the opening may have been given some since."""
        return self.pages[place].words if self.word_count(place) else []

    def text_of(self, word: int) -> str:
        place = self.place_of(word)
        page, index = self.pages[place], word - self.starts[place]
        texts = self._texts.get(page.id)
        return texts[index] if texts else page.words[index].text

    def load_texts(self, places: Iterable[int]) -> None:
        """With one query. Keeping a long document's boxes too would take most of a save's time."""
        wanted = [number for number in self._unloaded(places) if number not in self._texts]
        if len(wanted) > 1 and (session := object_session(self.pages[0])):
            query = select(Page.id, type_coerce(Page.words, JSON)).where(Page.id.in_(wanted))
            for number, stored in session.connection().execute(query):
                self._texts[number] = [word[0] for word in stored]

    def all_words(self) -> list[Word]:
        wanted = self._unloaded(places := range(len(self.pages)))
        if len(wanted) > 1 and (session := object_session(self.pages[0])):
            query = select(Page).where(Page.id.in_(wanted))
            session.scalars(query.options(undefer(Page.words))).all()
        return [word for place in places for word in self.words_on(place)]

    def _unloaded(self, places: Iterable[int]) -> list[int]:
        pages = (self.pages[place] for place in places)
        return [page.id for page in pages if "words" in inspect(page).unloaded]


class _Words(Sequence[Word]):
    def __init__(self, content: Content) -> None:
        self._content = content

    def __len__(self) -> int:
        return self._content.starts[-1]

    @overload
    def __getitem__(self, index: int) -> Word: ...
    @overload
    def __getitem__(self, index: slice) -> list[Word]: ...
    def __getitem__(self, index: int | slice) -> Word | list[Word]:
        if isinstance(index, slice):
            return self._content.all_words()[index]
        index = range(len(self))[index]
        place = self._content.place_of(index)
        return self._content.pages[place].words[index - self._content.starts[place]]


def content_of(session: Session, design: AnnotationDesign, item: Item) -> Content:
    if not design.whole_documents:
        return Content.of_page(item.page)
    [content] = _frozen(session, study_id=item.study_id, first_page_id=item.page_id).values()
    return content


def contents_of(
    session: Session, design: AnnotationDesign, study_id: int | None = None
) -> list[Content]:
    """All that the collection has for such a study. Those that this study took are as it did."""
    collection = find_collection(session, design.collection)
    pages = pages_of(session, collection)
    if not design.whole_documents:
        return list(map(Content.of_page, pages))
    query = select(Document.id, Document.name).filter_by(collection_id=collection.id)
    names = dict(session.execute(query).all())
    contents = {number: Content(names[number], own) for number, own in _by_document(pages).items()}
    return list((contents | _frozen(session, study_id=study_id)).values())


def first_contents(session: Session, design: AnnotationDesign, count: int) -> list[Content]:
    """The first of `contents_of`, without loading the rest."""
    query = first_pages(design, find_collection(session, design.collection).id)
    pages = session.scalars(query.order_by(Page.id).limit(count)).all()
    if not design.whole_documents:
        return list(map(Content.of_page, pages))
    whole = select(Page).where(Page.document_id.in_([page.document_id for page in pages]))
    documents = _by_document(session.scalars(whole).all())
    return [Content(page.document.name, documents[page.document_id]) for page in pages]


def _by_document(pages: Sequence[Page]) -> dict[int, list[Page]]:
    documents: dict[int, list[Page]] = {page.document_id: [] for page in pages}
    for page in sorted(pages, key=lambda page: page.number):
        documents[page.document_id].append(page)
    return documents


def _frozen(session: Session, **chosen: int | None) -> dict[int, Content]:
    """By document."""
    query = select(ItemPage.word_count).filter_by(**chosen).add_columns(Page, Document.name)
    query = query.join(Page, Page.id == ItemPage.page_id).join(Page.document)
    pages, counts, names = defaultdict(list), defaultdict(list), {}
    for count, page, name in session.execute(query.order_by(Page.number)):
        pages[page.document_id].append(page)
        counts[page.document_id].append(count)
        names[page.document_id] = name
    return {number: Content(name, pages[number], counts[number]) for number, name in names.items()}


def require_short_documents(session: Session, collection_id: int) -> None:
    """The editor is sent all of an item's words at once."""
    query = select(Document.name).join(Page).where(Document.collection_id == collection_id)
    long = query.group_by(Document.id).having(func.sum(Page.word_count) > limits.DOCUMENT_WORDS)
    if name := session.scalar(long.limit(1)):
        message = _(
            "%(name)s has over %(limit)d words, which is the limit for a whole document. Split it, "
            "or annotate page by page.",
            name=name,
            limit=limits.DOCUMENT_WORDS,
        )
        raise UserError(message)


def item_name(design: AnnotationDesign) -> InstrumentedAttribute[str]:
    """What items are called, in a query that joins their page and its document."""
    return Document.name if design.whole_documents else Page.name


def first_pages(design: AnnotationDesign, collection_id: int) -> Select[Page]:
    """Each page that an item can begin with."""
    query = select(Page).where(Page.collection_id == collection_id)
    if not design.whole_documents:
        return query
    other = aliased(Page)
    earlier = exists().where(other.document_id == Page.document_id, other.number < Page.number)
    return query.join(Page.document).where(~earlier)


def item_pages(session: Session, first_page_ids: Collection[int]) -> list[dict[str, Any]]:
    """The rows of `ItemPage` for the documents that begin with these pages."""
    wanted = set(first_page_ids)
    collection_id = session.scalar(select(Page.collection_id).filter_by(id=min(wanted, default=0)))
    query = select(Page.id, Page.document_id, Page.word_count).filter_by(
        collection_id=collection_id
    )
    pages = session.execute(query).all()
    firsts = {page.document_id: page.id for page in pages if page.id in wanted}
    return [
        {"first_page_id": firsts[document_id], "page_id": page_id, "word_count": count}
        for page_id, document_id, count in pages
        if document_id in firsts
    ]

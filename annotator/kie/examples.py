"""Stored pages and answers, in the form that the library takes."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence

from sqlalchemy.orm import undefer

from annotator.annotation.answers import FieldAnswer, Span
from annotator.annotation.content import Content
from annotator.annotation.design import AnnotationDesign
from annotator.annotation.spans import span_text
from annotator.core.home import Home
from annotator.kie.stored import TaggerSource
from annotator.pages.tables import Page
from xai_core.kie import pages as library
from xai_core.kie.pages import Gold, Truth


def library_page(page: Page, home: Home | None = None) -> library.Page:
    """With the image only if a home is given, since most models have no use for it."""
    from annotator.formats.images import read_image

    words = page.words
    return library.Page(
        [word.text for word in words],
        [word.box for word in words],
        (page.width, page.height),
        read_image(home.files.path(page.image), name=page.name) if home else None,
        page.name,
    )


def truth_of(answer: Mapping[str, FieldAnswer], content: Content) -> Truth:
    """A value that is there but has no place at all says nothing about the words."""
    return {
        field: Gold(
            [span.words for span in entry.spans if span.words],
            [span.words for span in entry.secondary],
            [drawn.box for span in entry.spans for drawn in span.boxes],
            entry.evidence or (),
            _reading(entry.spans, content),
        )
        for field, entry in answer.items()
        if entry.spans or entry.status == "absent"
    }


def _reading(spans: Sequence[Span], content: Content) -> list[str]:
    """Empty if the page's own words say it, or if a drawn box was left without its text."""
    if any(not (span.text or drawn.text) for span in spans for drawn in span.boxes):
        return []
    words = [word for span in spans for word in span.words]
    is_typed = any(span.text or span.corrections or span.boxes for span in spans)
    if not is_typed and words == sorted(words):
        return []
    return [span_text(span, content) for span in spans]


def multiple_fields(design: AnnotationDesign) -> list[str]:
    return [field.name for field in design.fields if field.is_many]


def loaded_pages(home: Home, page_ids: Iterable[int]) -> Iterator[Page]:
    """One at a time, with no transaction open while the caller works on it."""
    for page_id in page_ids:
        with home.session() as session:
            page = session.get_one(Page, page_id, options=[undefer("*")])
        yield page


def identity(page: Page) -> str:
    """The same for one scan in any collection, so that a copy is known as a training page."""
    return page.origin or f"page {page.id}"


def layout_hash(page: Page) -> str:
    """The same for a scan that was saved anew, as long as it has the same words and boxes."""
    words = [(word.text, *map(round, word.box)) for word in page.words]
    return hashlib.sha256(json.dumps(words).encode()).hexdigest()[:32] if words else identity(page)


def note_trained(home: Home, page_ids: Iterable[int], source: TaggerSource) -> None:
    """Record these as the model's training pages."""
    marks = [(identity(page), layout_hash(page)) for page in loaded_pages(home, page_ids)]
    source.trained_on = [scan for scan, _layout in marks]
    source.trained_layouts = [layout for _scan, layout in marks]

"""Reading an answer's structure: its rows, its links, and the part of it on each page."""

from collections.abc import Mapping, Sequence

from annotator.annotation.answers import Answer, FieldAnswer, Link, LinkEnd, Span
from annotator.annotation.content import Content
from annotator.pages.tables import Page

#: A field, and the index of one of its spans.
SpanPlace = tuple[str, int]


def rows_of(
    answer: Mapping[str, FieldAnswer], columns: Sequence[str]
) -> list[dict[str, list[Span]]]:
    """A group's rows in order, each with the cells of the columns that have any."""
    rows: dict[int, dict[str, list[Span]]] = {}
    for name in filter(answer.__contains__, columns):
        for span in answer[name].spans:
            rows.setdefault(span.row or 0, {}).setdefault(name, []).append(span)
    return [rows[number] for number in sorted(rows)]


def end_of(field: str, span: Span) -> LinkEnd:
    """The one way in which a stored link names this span."""
    if span.words:
        return LinkEnd(field=field, word=min(span.words))
    return LinkEnd(field=field, drawn=span.boxes[0].model_copy(update={"text": ""}))


def find_span(answer: Mapping[str, FieldAnswer], end: LinkEnd) -> SpanPlace | None:
    drawn = end.drawn and (end.drawn.page, tuple(round(edge, 1) for edge in end.drawn.box))
    for index, span in enumerate(answer[end.field].spans if end.field in answer else ()):
        if end.word in span.words or drawn in [(box.page, box.box) for box in span.boxes]:
            return end.field, index
    return None


def linked_spans(answer: Mapping[str, FieldAnswer], name: str) -> list[tuple[SpanPlace, SpanPlace]]:
    """The source and target of each link of this name whose spans the answer has."""
    links = answer[name].links if name in answer else ()
    ends = ((find_span(answer, link.source), find_span(answer, link.target)) for link in links)
    return [(source, target) for source, target in ends if source and target]


def relinked(answer: Mapping[str, FieldAnswer], name: str) -> FieldAnswer:
    """These links in their stored form: each once, in order, and none without its two spans."""

    def end(field: str, index: int) -> LinkEnd:
        return end_of(field, answer[field].spans[index])

    pairs = sorted({(a, b) for a, b in linked_spans(answer, name) if a != b})
    links = tuple(Link(source=end(*source), target=end(*target)) for source, target in pairs)
    return answer[name].model_copy(update={"links": links, "status": "ok" if links else "absent"})


def with_links_mended(answer: Answer) -> Answer:
    """For an answer that was put together from several, whose links may have lost a span."""
    return answer | {name: relinked(answer, name) for name, entry in answer.items() if entry.links}


def by_page(answer: Answer, content: Content) -> list[tuple[Page, Answer]]:
    """Each page with what lies on it, in its own word indices. Links between pages are left out."""
    if len(content.pages) == 1:
        return [(content.pages[0], answer)]
    return [
        (page, with_links_mended({name: _on_page(e, content, place) for name, e in answer.items()}))
        for place, page in enumerate(content.pages)
    ]


def page_end(end: LinkEnd, content: Content) -> tuple[int, LinkEnd]:
    """The place of the page on which a stored link ends, and that end in the page's own terms."""
    if end.drawn:
        drawn = end.drawn.model_copy(update={"page": 0})
        return end.drawn.page, LinkEnd(field=end.field, drawn=drawn)
    place = content.place_of(word := end.word or 0)
    return place, LinkEnd(field=end.field, word=word - content.starts[place])


def _on_page(entry: FieldAnswer, content: Content, place: int) -> FieldAnswer:
    here = range(content.starts[place], content.starts[place + 1])

    def local(words: Sequence[int]) -> tuple[int, ...]:
        return tuple(word - here.start for word in words if word in here)

    def part(span: Span) -> Span:
        boxes = tuple(box.model_copy(update={"page": 0}) for box in span.boxes if box.page == place)
        corrections = tuple(
            fix.model_copy(update={"word": fix.word - here.start})
            for fix in span.corrections
            if fix.word in here
        )
        words = local(span.words)
        is_whole = (len(words), len(boxes)) == (len(span.words), len(span.boxes))
        kept = {"words": words, "boxes": boxes, "corrections": corrections}
        return span.model_copy(update=kept | {"text": span.text if is_whole else None})

    def end(given: LinkEnd) -> LinkEnd:
        """One that lies on another page names nothing."""
        where, own = page_end(given, content)
        return own if where == place else LinkEnd(field=given.field)

    spans, secondary = (
        tuple(span for span in map(part, kind) if span.words or span.boxes)
        for kind in (entry.spans, entry.secondary)
    )
    return FieldAnswer(
        status="absent" if entry.spans and not spans else entry.status,
        spans=spans,
        secondary=secondary,
        evidence=entry.evidence and local(entry.evidence),
        links=tuple(Link(source=end(link.source), target=end(link.target)) for link in entry.links),
    )

"""A span's words and text, and when two answers are the same."""

from annotator.annotation.answers import FieldAnswer, Span
from annotator.annotation.content import Content
from annotator.formats.words import Word, reading_order


def span_words(span: Span, content: Content) -> list[Word]:
    """The span's words, corrected and in its own order, with its drawn boxes among them."""
    return [word for _index, word in span_parts(span, content)]


def span_parts(span: Span, content: Content) -> list[tuple[int | None, Word]]:
    """As `span_words`, each with its index in the content, or None for a drawn box."""
    words, fixes = content.words, {fix.word: fix.text for fix in span.corrections}
    parts: list[tuple[int | None, Word]] = [
        (index, words[index]._replace(text=fixes[index]) if index in fixes else words[index])
        for index in span.words
    ]
    if not span.boxes:
        return parts
    own = iter(parts[:])
    parts += [(None, Word(drawn.text, drawn.box)) for drawn in span.boxes]
    pages = [*map(content.place_of, span.words), *(drawn.page for drawn in span.boxes)]
    places = sorted(reading_order([word for _index, word in parts]), key=pages.__getitem__)
    return [next(own) if place < len(span.words) else parts[place] for place in places]


def span_text(span: Span, content: Content) -> str:
    """The value, with any corrections."""
    return span.text or " ".join(word.text for word in span_words(span, content) if word.text)


def ocr_text(span: Span, content: Content) -> str:
    """The value as OCR read it, with what was typed for the boxes that it missed."""
    return span_text(Span(words=span.words, boxes=span.boxes), content)


def same_marks(a: FieldAnswer | None, b: FieldAnswer | None) -> bool:
    """Whether two checked answers say the same, whatever their evidence."""
    if a is None or b is None:
        return a is b
    return a is b or _marks(a) == _marks(b)


def _marks(entry: FieldAnswer) -> tuple[object, ...]:
    """Marking the same words is the same answer, in whichever order they are read."""
    kinds = (
        [(set(span.words), span.boxes, span.row, span.text, span.corrections) for span in spans]
        for spans in (entry.spans, entry.secondary)
    )
    return entry.status, entry.links, *kinds

"""The rules that a span obeys, checked against its page (KoDocXAI §3.4.1)."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from annotator.annotation.answers import DrawnBox, FieldAnswer, FieldDraft, Span
from annotator.annotation.design import FieldSpec, require_fields
from annotator.core.errors import UserError
from annotator.formats.words import Word, reading_order, trim
from annotator.pages.tables import Page
from assessment.language import gettext as _

_Entry = TypeVar("_Entry", bound=FieldAnswer)


class _Layout(NamedTuple):
    width: int
    height: int
    words: Sequence[Word]


def span_words(span: Span, words: Sequence[Word]) -> list[Word]:
    """The span's words in its own order, with its drawn boxes where they stand among them."""
    return [word for _index, word in span_parts(span, words)]


def span_parts(span: Span, words: Sequence[Word]) -> list[tuple[int | None, Word]]:
    """As `span_words`, each with its index on the page, or None for a drawn box."""
    parts: list[tuple[int | None, Word]] = [(index, words[index]) for index in span.words]
    if not span.boxes:
        return parts
    own = iter(parts[:])
    parts += [(None, Word(drawn.text, drawn.box)) for drawn in span.boxes]
    places = reading_order([word for _index, word in parts])
    return [next(own) if place < len(span.words) else parts[place] for place in places]


def span_text(span: Span, words: Sequence[Word]) -> str:
    return " ".join(word.text for word in span_words(span, words) if word.text)


def checked(
    answer: Mapping[str, _Entry], fields: Sequence[FieldSpec], page: Page
) -> dict[str, _Entry]:
    """`answer` as it is stored: with its spans sorted and trimmed, and their words as given."""
    require_fields(answer, fields)
    layout = _Layout(page.width, page.height, page.words)
    return {
        field.name: _checked_field(answer[field.name], field, layout)
        for field in fields
        if field.name in answer
    }


def same_marks(a: FieldAnswer | None, b: FieldAnswer | None) -> bool:
    """Whether two checked answers have the same status and spans, whatever their evidence."""
    if a is None or b is None:
        return a is b
    return _marks(a) == _marks(b)


def _marks(entry: FieldAnswer) -> tuple[object, ...]:
    """Marking the same words is the same answer, in whichever order they are read."""
    kinds = ([(set(s.words), s.boxes) for s in spans] for spans in (entry.spans, entry.secondary))
    return entry.status, *kinds


def _checked_field(entry: _Entry, field: FieldSpec, page: _Layout) -> _Entry:
    spans, secondary = (_tidy(kind, field, page) for kind in (entry.spans, entry.secondary))
    words = [word for span in spans + secondary for word in span.words]
    if entry.status == "ok" and not spans:
        raise UserError(_("%(name)s needs a span, or else another status.", name=field.name))
    if entry.status == "absent" and (spans or secondary):
        raise UserError(_("%(name)s cannot be absent and have a span.", name=field.name))
    if len(spans) > 1 and not field.multiple:
        raise UserError(_("%(name)s holds one value, but several were given.", name=field.name))
    if len(words) > len(set(words)):
        raise UserError(_("A word is in two spans of %(name)s.", name=field.name))
    if entry.status == "ok" and any(not box.text for span in spans for box in span.boxes):
        raise UserError(
            _(
                "Type the text of the box drawn for %(name)s, or mark the field as unreadable.",
                name=field.name,
            )
        )
    if isinstance(entry, FieldDraft):
        _indices(entry.cues, field, page)
    evidence = entry.evidence and tuple(sorted(_indices(entry.evidence, field, page)))
    return entry.model_copy(update={"spans": spans, "secondary": secondary, "evidence": evidence})


def _tidy(spans: Sequence[Span], field: FieldSpec, page: _Layout) -> tuple[Span, ...]:
    tidied = [_trimmed(span, field, page) for span in spans if span.words or span.boxes]
    return tuple(
        sorted(tidied, key=lambda span: (sorted(span.words), [box.box for box in span.boxes]))
    )


def _trimmed(span: Span, field: FieldSpec, page: _Layout) -> Span:
    boxes = sorted((_drawn(box, field, page) for box in span.boxes), key=lambda drawn: drawn.box)
    whole = Span(words=_indices(span.words, field, page), boxes=tuple(boxes))
    parts = span_parts(whole, page.words)
    # A word that nobody could read is not punctuation.
    texts = [word._replace(text=word.text or "x") for _index, word in parts]
    kept = trim(texts, range(len(parts)), keep_full_stop=field.keep_full_stop)
    # A value that is only punctuation, such as a dash in a form's cell, is meant as it is.
    if not kept:
        return whole
    indices = (parts[place][0] for place in kept)
    return Span(words=tuple(i for i in indices if i is not None), boxes=whole.boxes)


def _indices(indices: Sequence[int], field: FieldSpec, page: _Layout) -> tuple[int, ...]:
    if indices and not (min(indices) >= 0 and max(indices) < len(page.words)):
        raise UserError(
            _(
                "%(name)s names a word that is not among the page's %(count)d.",
                name=field.name,
                count=len(page.words),
            )
        )
    return tuple(dict.fromkeys(indices))


def _drawn(drawn: DrawnBox, field: FieldSpec, page: _Layout) -> DrawnBox:
    left, top, right, bottom = (round(edge, 1) for edge in drawn.box)
    if not (0 <= left < right <= page.width and 0 <= top < bottom <= page.height):
        raise UserError(
            _(
                "A box of %(name)s is empty or lies outside the page of %(width)d × %(height)d px.",
                name=field.name,
                width=page.width,
                height=page.height,
            )
        )
    text = " ".join(unicodedata.normalize("NFC", drawn.text).split())
    return DrawnBox(box=(left, top, right, bottom), text=text)

"""The rules that an answer obeys, checked against its pages (KoDocXAI §3.4.1)."""

import math
import unicodedata
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

from annotator.annotation.answers import (
    Correction,
    DrawnBox,
    FieldAnswer,
    FieldDraft,
    Link,
    LinkEnd,
    Span,
)
from annotator.annotation.content import Content
from annotator.annotation.design import AnnotationDesign, FieldSpec, LinkSpec, require_fields
from annotator.annotation.spans import span_parts, span_text
from annotator.annotation.structure import end_of, find_span, linked_spans, relinked
from annotator.core.errors import UserError
from annotator.formats.words import trim
from assessment.language import gettext as _
from assessment.statistics.values import is_punctuation

Entry = TypeVar("Entry", bound=FieldAnswer)
Words = tuple[int, ...]


def checked(
    answer: Mapping[str, Entry],
    design: AnnotationDesign,
    content: Content,
    *,
    earlier: Mapping[str, FieldAnswer] | None = None,
) -> dict[str, Entry]:
    """`answer` as it is stored: with its spans sorted and trimmed, and their words as given.

    `earlier` has been checked, so the spans that come from it need no second look at their pages.
    """
    require_fields(answer, design)
    tidy = {name: _plain_words((earlier or {}).get(name)) for name in answer}
    if len(content.pages) > 1:
        read = (
            span.words[0]
            for name, entry in answer.items()
            for span in entry.spans
            if len(span.words) > 1 and span.words not in tidy[name]
        )
        known = (word for word in read if 0 <= word < content.starts[-1])
        content.load_texts(set(map(content.place_of, known)))
    fields = [field for field in design.fields if field.name in answer]
    entries = {
        field.name: _checked_field(answer[field.name], field, content, tidy[field.name])
        for field in fields
    }
    for name, entry in entries.items():
        spans = entry.spans + entry.secondary
        if not design.corrections and any(span.text or span.corrections for span in spans):
            raise UserError(
                _("%(name)s has corrected text, which this study does not take.", name=name)
            )
    for columns in design.groups.values():
        entries |= _with_rows_numbered({name: entries[name] for name in columns if name in entries})
    for kind in design.links:
        if kind.name in answer:
            moved = _after_trimming(answer, kind.name, entries, design, content)
            entries[kind.name] = _checked_links(moved, kind, entries)
    return entries


def fitting(
    answer: Mapping[str, Entry], design: AnnotationDesign, content: Content
) -> dict[str, Entry]:
    """As `checked`, but a field, a group or a set of links that breaks a rule is left out."""
    kept: dict[str, Entry] = {}
    for names in design.units:
        given = {name: answer[name] for name in names if name in answer}
        spans = kept if names[0] in design.link_names else {}
        with suppress(UserError):
            kept |= checked(spans | given, design, content)
    return {name: kept[name] for name in design.all_names if name in kept}


def _is_plain(span: Span) -> bool:
    return not (span.boxes or span.corrections) and span.text is None


def _plain_words(entry: FieldAnswer | None) -> set[Words]:
    return {span.words for span in entry.spans if _is_plain(span)} if entry else set()


def _checked_field(entry: Entry, field: FieldSpec, content: Content, tidy: set[Words]) -> Entry:
    spans, secondary = (
        tidied(kind, field, content, tidy=tidy) for kind in (entry.spans, entry.secondary)
    )
    words = [word for span in spans + secondary for word in span.words]
    if entry.status == "ok" and not spans:
        raise UserError(_("%(name)s needs a span, or else another status.", name=field.name))
    if entry.status == "absent" and (spans or secondary):
        raise UserError(_("%(name)s cannot be absent and have a span.", name=field.name))
    _check_rows(spans, secondary, field)
    if len(words) > len(set(words)):
        raise UserError(_("A word is in two spans of %(name)s.", name=field.name))
    if entry.links:
        raise UserError(_("%(name)s is a field, and cannot hold links.", name=field.name))
    untyped = (span for span in spans if not span.text and not all(b.text for b in span.boxes))
    if entry.status == "ok" and any(untyped):
        raise UserError(
            _(
                "Type the text of the box drawn for %(name)s, or mark the field as unreadable.",
                name=field.name,
            )
        )
    if isinstance(entry, FieldDraft):
        _indices(entry.cues, field, content)
    evidence = entry.evidence and tuple(sorted(_indices(entry.evidence, field, content)))
    return entry.model_copy(update={"spans": spans, "secondary": secondary, "evidence": evidence})


def _check_rows(spans: Sequence[Span], secondary: Sequence[Span], field: FieldSpec) -> None:
    if field.group and any(span.row is None for span in spans):
        raise UserError(
            _("%(name)s is a column, so each of its spans needs a row.", name=field.name)
        )
    if any(span.row is not None for span in (secondary if field.group else [*spans, *secondary])):
        raise UserError(
            _("%(name)s has a row on a span that is no cell of a column.", name=field.name)
        )
    if not field.multiple and max(Counter(span.row for span in spans).values(), default=0) > 1:
        raise UserError(_("%(name)s holds one value, but several were given.", name=field.name))


def _with_rows_numbered(columns: Mapping[str, Entry]) -> dict[str, Entry]:
    """From 1, in the order of their first words. Rows of drawn boxes alone come last."""

    def start(span: Span) -> tuple[float, list[tuple[float, ...]]]:
        if not span.boxes:
            return min(span.words), []
        corners = [(drawn.page, drawn.box[1], drawn.box[0]) for drawn in span.boxes]
        return min(span.words, default=math.inf), sorted(corners)

    cells = sorted((span for entry in columns.values() for span in entry.spans), key=start)
    numbers = {row: n for n, row in enumerate(dict.fromkeys(span.row for span in cells), 1)}

    def numbered(entry: Entry) -> Entry:
        spans = (
            span if span.row == numbers[span.row] else _with(span, row=numbers[span.row])
            for span in entry.spans
        )
        return entry.model_copy(update={"spans": tuple(spans)})

    return {name: numbered(entry) for name, entry in columns.items()}


def _after_trimming(
    answer: Mapping[str, Entry],
    name: str,
    trimmed: Mapping[str, Entry],
    design: AnnotationDesign,
    content: Content,
) -> Entry:
    """The links of this name. An end may name its span by punctuation that the span then loses."""
    fields = {field.name: field for field in design.fields}
    words = {(field, word) for field, entry in trimmed.items() for word in entry.words}

    def kept(end: LinkEnd) -> LinkEnd:
        is_lost = end.field in fields and (end.field, end.word) not in words
        if not (place := is_lost and find_span(answer, end)):
            return end
        span = answer[end.field].spans[place[1]]
        return end_of(end.field, _trimmed(span, fields[end.field], content))

    links = (Link(source=kept(one.source), target=kept(one.target)) for one in answer[name].links)
    return answer[name].model_copy(update={"links": tuple(links)})


def _checked_links(entry: Entry, kind: LinkSpec, fields: Mapping[str, Entry]) -> Entry:
    answer = {**fields, kind.name: entry}
    pairs = linked_spans(answer, kind.name)
    if entry.spans or entry.secondary or entry.status != ("ok" if entry.links else "absent"):
        raise UserError(_("%(name)s holds links, or else is absent.", name=kind.name))
    if len(pairs) < len(entry.links) or any(source == target for source, target in pairs):
        raise UserError(_("A link of %(name)s does not join two of the spans.", name=kind.name))
    for (source, _from), (target, _to) in pairs:
        if not kind.joins(source, target):
            message = _(
                "%(name)s cannot link %(source)s to %(target)s.",
                name=kind.name,
                source=source,
                target=target,
            )
            raise UserError(message)
    return entry.model_copy(update={"links": relinked(answer, kind.name).links, "evidence": None})


def tidied(
    spans: Sequence[Span], field: FieldSpec, content: Content, *, tidy: Container[Words] = ()
) -> tuple[Span, ...]:
    def in_form(span: Span) -> Span:
        if span.words in tidy and _is_plain(span):
            return span
        return _corrected(_trimmed(span, field, content), content)

    filled = (span for span in spans if span.words or span.boxes)
    return tuple(
        sorted(
            map(in_form, filled),
            key=lambda span: (sorted(span.words), [(b.page, b.box) for b in span.boxes]),
        )
    )


def _trimmed(span: Span, field: FieldSpec, content: Content) -> Span:
    words = _indices(span.words, field, content)
    is_plain = words == span.words and not (span.boxes or span.corrections)
    if is_plain and not _may_lose_an_end(words, content):
        return span
    boxes = sorted((_drawn(b, field, content) for b in span.boxes), key=lambda b: (b.page, b.box))
    if any(fix.word not in words for fix in span.corrections):
        raise UserError(_("%(name)s corrects a word that is not in its span.", name=field.name))
    whole = _with(span, words=words, boxes=tuple(boxes))
    if len(words) + len(boxes) == 1:
        return whole
    parts = span_parts(whole, content)
    # A word that nobody could read is not punctuation.
    texts = [word._replace(text=word.text or "x") for _index, word in parts]
    kept = trim(texts, range(len(parts)), keep_full_stop=field.keep_full_stop)
    # A value that is only punctuation, such as a dash in a form's cell, is meant as it is.
    if not kept:
        return whole
    indices = (parts[place][0] for place in kept)
    return _with(whole, words=tuple(index for index in indices if index is not None))


def _may_lose_an_end(words: Sequence[int], content: Content) -> bool:
    if len(words) < 2:
        return False
    return is_punctuation(content.text_of(words[0])) or is_punctuation(content.text_of(words[-1]))


def _with(span: Span, **parts: object) -> Span:
    """A long table has thousands of spans, of which few need a copy."""
    is_same = all(getattr(span, name) == part for name, part in parts.items())
    return span if is_same else span.model_copy(update=parts)


def _corrected(span: Span, content: Content) -> Span:
    """One form for one reading: a text with a token for each word corrects those words."""
    if not (span.corrections or span.text is not None):
        return span
    text = unicodedata.normalize("NFC", span.text or "").replace("\0", "").strip()
    fixes = {fix.word: _one_line(fix.text) for fix in span.corrections}
    tokens = text.split()
    if not span.boxes and len(tokens) == len(span.words) and " ".join(tokens) == text:
        fixes = dict(zip(span.words, tokens, strict=True))
    corrections = tuple(
        Correction(word=word, text=fixes[word])
        for word in sorted(span.words)
        if fixes.get(word) and fixes[word] != content.words[word].text
    )
    span = span.model_copy(update={"text": None, "corrections": corrections})
    is_needed = text and text != span_text(span, content)
    return span.model_copy(update={"text": text}) if is_needed else span


def _one_line(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", "").split())


def _indices(indices: Sequence[int], field: FieldSpec, content: Content) -> tuple[int, ...]:
    if indices and not (min(indices) >= 0 and max(indices) < content.starts[-1]):
        raise UserError(
            _(
                "%(name)s names a word that is not among the page's %(count)d.",
                name=field.name,
                count=len(content.words),
            )
        )
    return tuple(dict.fromkeys(indices))


def _drawn(drawn: DrawnBox, field: FieldSpec, content: Content) -> DrawnBox:
    if drawn.page >= len(content.pages):
        raise UserError(_("A box of %(name)s lies on a page that is not there.", name=field.name))
    page = content.pages[drawn.page]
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
    return DrawnBox(box=(left, top, right, bottom), text=_one_line(drawn.text), page=drawn.page)

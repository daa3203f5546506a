"""The answer in a line of Blindmark JSONL, checked against the page that it is for."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from annotator.annotation.answers import Draft, FieldAnswer, FieldDraft, Span
from annotator.annotation.checks import checked
from annotator.annotation.content import Content
from annotator.annotation.design import AnnotationDesign, FieldSpec, require_fields
from annotator.annotation.spans import span_text
from annotator.core.errors import UserError
from annotator.core.names import clean_name, spelled
from annotator.core.validation import validate
from annotator.drafts.strings import match_string
from assessment.files.blindmark_lines import (
    Line,
    LineEnd,
    LineField,
    LineLink,
    LineSpan,
    LineWord,
    SourceIds,
)
from assessment.language import gettext as _

#: For each of a line's words, its index on the page.
Places = Mapping[int | str, int]


def answer_of(line: Line, design: AnnotationDesign, content: Content) -> Draft:
    places, names = _places(line, content), design.all_names
    stated = {clean_name(name): entry for name, entry in line.fields.items() if entry}
    given = {spelled(name, names): entry for name, entry in stated.items()}
    # Of two spellings of one field, the other is then refused as unknown.
    require_fields(given if len(given) == len(stated) else stated, design)
    if misplaced := given.keys() & design.link_names:
        raise UserError(_("%(name)s holds links, or else is absent.", name=min(misplaced)))
    fields = [field for field in design.fields if field.name in given]
    drafts = {field.name: _draft(given[field.name], field, content, places) for field in fields}
    for name, links in line.links.items():
        if spelled(name, names) in design.names:
            raise UserError(_("%(name)s is a field, and cannot hold links.", name=name))
        drafts[spelled(name, names)] = _links(links, names, places)
    answer = checked({name: draft for name, draft in drafts.items() if draft}, design, content)
    for name in given.keys() & answer.keys():
        _check_derived(name, given[name], answer[name], content)
    return answer


def _places(line: Line, content: Content) -> Places:
    """The line may list a page's words in another order, such as that of their OCR file."""
    if line.pages is None and line.words is None:
        first = content.pages[0]
        if (line.width or first.width, line.height or first.height) == (first.width, first.height):
            return {index: index for index in range(len(content.words))}
    described, places = line.pages or [line], dict[int | str, int]()
    if len(described) != len(content.pages):
        raise _other_page(line)
    for place, (about, page) in enumerate(zip(described, content.pages, strict=True)):
        size = (about.width or page.width, about.height or page.height)
        stored = [(word.text, word.box) for word in content.words_on(place)]
        stated = stored if about.words is None else [(word.text, word.box) for word in about.words]
        if size != (page.width, page.height) or sorted(stated) != sorted(stored):
            raise _other_page(line)
        orders = (sorted(range(len(side)), key=side.__getitem__) for side in (stated, stored))
        start = content.starts[place]
        places |= {start + own: start + index for own, index in zip(*orders, strict=True)}
    return places


def _other_page(line: Line) -> UserError:
    return UserError(
        _(
            "Its size or words are not those of the page %(name)s. Import this file with "
            "its images as a new collection, and make the study on that.",
            name=line.doc_id,
        )
    )


def _moved(indices: Iterable[int | str] | None, places: Places) -> tuple[int, ...]:
    """A word that has no place is left for the check of bounds to refuse."""
    return tuple(places.get(index, -1) for index in indices or ())


def _span(given: LineSpan, places: Places) -> Span:
    parts = {
        "words": _moved(given.words, places),
        "boxes": [dict(box) for box in given.boxes or ()],
        "corrections": [
            {"word": places.get(f.word, -1), "text": f.text} for f in given.corrections
        ],
    }
    return validate(Span, {**parts, "row": given.row, "text": given.text})


def _links(given: Sequence[LineLink], names: Sequence[str], places: Places) -> FieldDraft:
    def end(given: LineEnd) -> dict[str, Any]:
        word = None if given.word is None else places.get(given.word, -1)
        drawn = given.drawn and dict(given.drawn)
        return {"field": spelled(given.field, names), "word": word, "drawn": drawn}

    links = [{"source": end(link.source), "target": end(link.target)} for link in given]
    return validate(FieldDraft, {"status": "ok" if links else "absent", "links": links})


def _draft(
    given: LineField, field: FieldSpec, content: Content, places: Places
) -> FieldDraft | None:
    """None if the field is given only as strings, and one of them is not on the page."""
    secondary = [_span(span, places) for span in given.secondary]
    if given.spans is not None:
        spans = [_span(span, places) for span in given.spans]
    elif given.words:
        spans = [_span(given.model_copy(update={"boxes": None}), places)]
    else:
        if given.text or given.corrections:
            raise UserError(_("%(name)s corrects a word that is not in its span.", name=field.name))
        texts = filter(None, [given.value] if given.value else given.values)
        found = [match_string(content.all_words(), text, rule=field.rule) for text in texts]
        if given.status == "ok" and not (found and all(label.spans for label in found)):
            return None
        spans = [Span(words=tuple(span)) for label in found for span in label.spans]
        secondary += [Span(words=tuple(span)) for label in found for span in label.secondary]
    evidence = None if given.evidence is None else _moved(given.evidence, places)
    parts = {"spans": spans, "secondary": secondary, "evidence": evidence}
    hints = {"confidence": given.confidence, "cues": _moved(given.cues, places)}
    return validate(FieldDraft, {"status": given.status, **parts, **hints})


def _check_derived(name: str, given: LineField, entry: FieldAnswer, content: Content) -> None:
    """Where a field is given in two ways, neither may be dropped for the other."""
    if given.spans is None and not given.words:
        return
    marked = " ".join(span_text(span, content) for span in entry.spans)
    for stated in (given.value, " ".join(given.values)):
        if stated and not _same_text(stated, marked):
            message = _(
                "%(name)s has the value “%(value).80s”, but its words read “%(words).80s”. "
                "Give one of the two.",
                name=name,
                value=stated,
                words=marked,
            )
            raise UserError(message)
    in_spans = {index for span in given.spans or () for index in span.words or ()}
    if given.spans is not None and given.words and set(given.words) != in_spans:
        raise UserError(
            _("%(name)s has other words than its spans. Give one of the two.", name=name)
        )


def _same_text(one: str, other: str) -> bool:
    """Whatever their case, their punctuation, and either their spaces or their words' order."""
    a, b = (
        re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())
        for text in (one, other)
    )
    return "".join(a) == "".join(b) or sorted(a) == sorted(b)


def unread_keys(data: dict[str, Any]) -> set[str]:
    """The keys of a valid line that say nothing to a study."""
    unread = data.keys() - {*Line.model_fields, "page"}
    for word in data.get("words") or ():
        unread |= {f"words.{key}" for key in word.keys() - LineWord.model_fields.keys()}
    for field in data["fields"].values():
        if isinstance(field, dict):
            known = LineField.model_fields.keys() - SourceIds.model_fields.keys()
            # These two only repeat what the spans hold.
            known = known | {"values_norm"} if "spans" in field else known - {"boxes"}
            unread |= {f"fields.{key}" for key in field.keys() - known}
            for span in [*(field.get("spans") or ()), *field.get("secondary", ())]:
                unread |= {f"spans.{key}" for key in span.keys() - Span.model_fields.keys()}
    return unread

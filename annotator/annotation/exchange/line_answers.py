"""The answer in a line of Blindmark JSONL, checked against the page that it is for."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from annotator.annotation.answers import Draft, FieldAnswer, FieldDraft, Span
from annotator.annotation.design import FieldSpec, require_fields
from annotator.annotation.spans import checked, span_text
from annotator.core.errors import UserError
from annotator.core.names import clean_name, spelled
from annotator.core.validation import validate
from annotator.drafts.strings import match_string
from annotator.formats.words import Word
from annotator.pages.tables import Page
from assessment.files.blindmark_lines import Line, LineField, LineSpan, LineWord, SourceIds
from assessment.language import gettext as _

#: For each of a line's words, its index on the page.
Places = Mapping[int | str, int]


def answer_of(line: Line, fields: Sequence[FieldSpec], page: Page) -> Draft:
    places, names = _places(line, page), [field.name for field in fields]
    stated = {clean_name(name): entry for name, entry in line.fields.items() if entry}
    given = {spelled(name, names): entry for name, entry in stated.items()}
    # Of two spellings of one field, the other is then refused as unknown.
    require_fields(given if len(given) == len(stated) else stated, fields)
    drafts = {
        f.name: _draft(given[f.name], f, page.words, places) for f in fields if f.name in given
    }
    answer = checked({name: draft for name, draft in drafts.items() if draft}, fields, page)
    for name, entry in answer.items():
        _check_derived(name, given[name], entry, page.words)
    return answer


def _places(line: Line, page: Page) -> Places:
    """The line may list the page's words in another order, such as that of their OCR file."""
    size = (line.width or page.width, line.height or page.height)
    stored = [(word.text, word.box) for word in page.words]
    stated = stored if line.words is None else [(word.text, word.box) for word in line.words]
    if size != (page.width, page.height) or sorted(stated) != sorted(stored):
        raise UserError(
            _(
                "Its size or words are not those of the page %(name)s. Import this file with "
                "its images as a new collection, and make the study on that.",
                name=line.doc_id,
            )
        )
    orders = (sorted(range(len(side)), key=side.__getitem__) for side in (stated, stored))
    return dict(zip(*orders, strict=True))


def _moved(indices: Iterable[int | str] | None, places: Places) -> tuple[int, ...]:
    """A word that has no place is left for the check of bounds to refuse."""
    return tuple(places.get(index, -1) for index in indices or ())


def _span(given: LineSpan, places: Places) -> Span:
    boxes = [dict(box) for box in given.boxes or ()]
    return validate(Span, {"words": _moved(given.words, places), "boxes": boxes})


def _draft(
    given: LineField, field: FieldSpec, words: Sequence[Word], places: Places
) -> FieldDraft | None:
    """None if the field is given only as strings, and one of them is not on the page."""
    secondary = [_span(span, places) for span in given.secondary]
    if given.spans is not None:
        spans = [_span(span, places) for span in given.spans]
    elif given.words:
        spans = [Span(words=_moved(given.words, places))]
    else:
        texts = filter(None, [given.value] if given.value else given.values)
        found = [match_string(words, text, rule=field.rule) for text in texts]
        if given.status == "ok" and not (found and all(label.spans for label in found)):
            return None
        spans = [Span(words=tuple(span)) for label in found for span in label.spans]
        secondary += [Span(words=tuple(span)) for label in found for span in label.secondary]
    evidence = None if given.evidence is None else _moved(given.evidence, places)
    parts = {"spans": spans, "secondary": secondary, "evidence": evidence}
    hints = {"confidence": given.confidence, "cues": _moved(given.cues, places)}
    return validate(FieldDraft, {"status": given.status, **parts, **hints})


def _check_derived(name: str, given: LineField, entry: FieldAnswer, words: Sequence[Word]) -> None:
    """Where a field is given in two ways, neither may be dropped for the other."""
    if given.spans is None and not given.words:
        return
    marked = " ".join(span_text(span, words) for span in entry.spans)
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

"""A line of Blindmark JSONL: one page, one person's answer or its gold, and its provenance."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Annotated, Any, Literal, get_args

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field

from annotator.annotation.answers import NOTE_LENGTH, Draft, FieldAnswer, FieldDraft, Span, Status
from annotator.annotation.design import FieldSpec, Name, require_fields
from annotator.annotation.spans import checked, span_text
from annotator.core.errors import UserError
from annotator.core.names import spelled
from annotator.drafts.strings import match_string
from annotator.formats.words import Box, Word
from annotator.pages.tables import Page
from assessment.language import gettext as _
from assessment.statistics.values import value_norm

Origin = Literal["single", "agreement", "adjudication", "import"]


def _status(typed: object) -> str:
    return spelled(str(typed), get_args(Status))


class _Part(BaseModel):
    # Other programs may add keys of their own to a file of predictions.
    model_config = ConfigDict(extra="ignore", allow_inf_nan=False, coerce_numbers_to_str=True)


class LineWord(_Part):
    text: str
    box: Box
    source_id: int | str | None = None
    occurrence: int = 0


class LineField(_Part):
    """`spans` is the record. The keys before it are derived, and stand in where it is missing."""

    status: Annotated[Status, BeforeValidator(_status)] = "ok"
    values: list[str] = []
    values_norm: list[str] = []
    words: list[int] = []
    boxes: list[Box] = []
    spans: tuple[Span, ...] | None = None
    secondary: tuple[Span, ...] = ()
    evidence: tuple[int, ...] | None = None
    value: str | None = None
    confidence: float | None = Field(default=None, ge=0, le=1)
    cues: tuple[int, ...] = ()

    @classmethod
    def of(cls, entry: FieldAnswer, words: Sequence[Word]) -> "LineField":
        values = [span_text(span, words) for span in entry.spans]
        return cls(
            values=values,
            values_norm=[value_norm(value) for value in values],
            words=list(entry.words),
            boxes=[drawn.box for span in entry.spans for drawn in span.boxes],
            **dict(entry),
        )

    def renumbered(self, places: Mapping[int, int]) -> "LineField":
        """An index that has no place is kept, for the check of bounds to refuse."""

        def moved(indices: Sequence[int]) -> tuple[int, ...]:
            return tuple(places.get(index, index) for index in indices)

        def spans(given: Sequence[Span]) -> tuple[Span, ...]:
            return tuple(Span(words=moved(span.words), boxes=span.boxes) for span in given)

        return self.model_copy(
            update={
                "words": moved(self.words),
                "spans": self.spans and spans(self.spans),
                "secondary": spans(self.secondary),
                "evidence": self.evidence and moved(self.evidence),
                "cues": moved(self.cues),
            }
        )

    def check_derived(self, name: str, entry: FieldAnswer, words: Sequence[Word]) -> None:
        """Where a field is given in two ways, neither may be dropped for the other."""
        if self.spans is None and not self.words:
            return
        marked = [span_text(span, words) for span in entry.spans]
        for stated in filter(None, ([self.value] if self.value else [], self.values)):
            if not _same_text(" ".join(stated), " ".join(marked)):
                message = _(
                    "%(name)s has the value “%(value).80s”, but its words read “%(words).80s”. "
                    "Give one of the two.",
                    name=name,
                    value=" ".join(stated),
                    words=" ".join(marked),
                )
                raise UserError(message)
        in_spans = {index for span in self.spans or () for index in span.words}
        if self.spans is not None and self.words and set(self.words) != in_spans:
            raise UserError(
                _("%(name)s has other words than its spans. Give one of the two.", name=name)
            )

    def draft(self, field: FieldSpec, words: Sequence[Word]) -> FieldDraft | None:
        """None if the field is given only as strings, and one of them is not on the page."""
        spans, secondary = self.spans, self.secondary
        if spans is None and self.words:
            spans = (Span(words=tuple(self.words)),)
        elif spans is None:
            texts = filter(None, [self.value] if self.value else self.values)
            matches = [match_string(words, text, rule=field.rule) for text in texts]
            found = [match for match in matches if match]
            if self.status == "ok" and (not found or len(found) < len(matches)):
                return None
            spans = tuple(Span(words=tuple(match.span)) for match in found)
            secondary += tuple(Span(words=tuple(s)) for match in found for s in match.secondary)
        kept = self.model_dump(include={"status", "evidence", "confidence", "cues"})
        return FieldDraft(spans=spans, secondary=secondary, **kept)


def _same_text(one: str, other: str) -> bool:
    """Whatever their case, their punctuation, and either their spaces or their words' order."""
    a, b = (
        re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())
        for text in (one, other)
    )
    return "".join(a) == "".join(b) or sorted(a) == sorted(b)


class Provenance(_Part):
    annotator: Name | None = None
    simulated: bool = False
    #: Only gold has an origin.
    origin: Origin | None = None
    guideline: int | None = Field(default=None, ge=1, le=10**6)
    created_at: datetime | None = None
    seconds: float | None = Field(default=None, ge=0)
    skipped: bool = False
    flagged: bool = False
    note: str = Field(default="", max_length=NOTE_LENGTH)
    #: For each field whose draft was shown, whether it was kept.
    accepted: dict[str, bool] = {}


def _valued(field: object) -> object:
    """A field may be given as just its text, or its texts."""
    if isinstance(field, list):
        return {"values": field}
    return {"value": field} if type(field) in (str, int, float) else field


class Line(Provenance):
    format: Literal["blindmark/1"] = "blindmark/1"
    doc_id: str = Field(validation_alias=AliasChoices("doc_id", "page"))
    width: int | None = None
    height: int | None = None
    meta: dict[str, str] = {}
    fields: dict[Name, Annotated[LineField, BeforeValidator(_valued)]]
    words: list[LineWord] | None = None

    def drafts(self, fields: Sequence[FieldSpec], page: Page) -> Draft:
        """The line's fields, once its indices and boxes are known to mean the same on the page."""
        words = page.words
        size = (self.width or page.width, self.height or page.height)
        stored = [(word.text, word.box) for word in words]
        stated = stored if self.words is None else [(word.text, word.box) for word in self.words]
        if size != (page.width, page.height) or sorted(stated) != sorted(stored):
            raise UserError(
                _(
                    "Its size or words are not those of the page %(name)s. Import this file with "
                    "its images as a new collection, and make the study on that.",
                    name=self.doc_id,
                )
            )
        names = [field.name for field in fields]
        given = {spelled(name, names): entry for name, entry in self.fields.items()}
        # Of two spellings of one field, the other is then refused as unknown.
        require_fields(given if len(given) == len(self.fields) else self.fields, fields)
        # The line may list the words in another order, such as that of their OCR file.
        orders = (sorted(range(len(side)), key=side.__getitem__) for side in (stated, stored))
        places = dict(zip(*orders, strict=True))
        given = {name: entry.renumbered(places) for name, entry in given.items()}
        drafts = {f.name: given[f.name].draft(f, words) for f in fields if f.name in given}
        answer = checked({name: draft for name, draft in drafts.items() if draft}, fields, page)
        for name, entry in answer.items():
            given[name].check_derived(name, entry, words)
        return answer


def unread_keys(data: dict[str, Any]) -> set[str]:
    """The keys of a valid line that say nothing to Blindmark."""
    unread = data.keys() - {*Line.model_fields, "page"}
    for word in data.get("words") or ():
        unread |= {f"words.{key}" for key in word.keys() - LineWord.model_fields.keys()}
    for field in data["fields"].values():
        if isinstance(field, dict):
            # These two only repeat what the spans hold.
            derived = set() if "spans" in field else {"boxes", "values_norm"}
            known = LineField.model_fields.keys() - derived
            unread |= {f"fields.{key}" for key in field.keys() - known}
    return unread

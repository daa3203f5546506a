"""The one parser of Blindmark JSONL, in which a line is a page or a document with one answer.

Agreement reads a line's answer, importing pages reads its page, and a study reads both.
"""

import unicodedata
from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

from assessment.errors import AssessmentError
from assessment.files.json_lines import json_records
from assessment.files.tables import fold, is_missing
from assessment.language import gettext as _
from assessment.records import Box, Status

NOTE_LENGTH = 2000

Parsed = TypeVar("Parsed")
Origin = Literal["single", "agreement", "adjudication", "import"]


def read_lines(text: str, parse: Callable[[dict[str, Any]], Parsed], *, name: str) -> list[Parsed]:
    """One line that `parse` refuses ends the reading, and is named."""
    parsed = []
    for number, record in json_records(text, name=name):
        try:
            parsed.append(parse(record))
        except ValueError as error:
            raise AssessmentError(
                _("%(name)s, line %(line)d: %(cause)s", name=name, line=number, cause=error)
            ) from None
    return parsed


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


def _word_id(given: int | str) -> int | str:
    if isinstance(given, str) and is_missing(given):
        raise ValueError(_("this should be a whole number"))
    return _tidy(given) if isinstance(given, str) else given


def _status(typed: object) -> object:
    return {fold(status): status for status in get_args(Status)}.get(fold(str(typed)), typed)


def _listed(given: object) -> object:
    if given is None:
        return []
    return given if isinstance(given, list | tuple) else [given]


def _boxed(given: object) -> object:
    return {"box": given} if isinstance(given, list | tuple) else given


def _valued(field: object) -> object:
    """A field may be given as just its text, or its texts."""
    if isinstance(field, list):
        return {"values": field}
    return {"value": field} if type(field) in (str, int, float) else field


Name = Annotated[str, AfterValidator(_tidy)]
WordId = Annotated[int | str, AfterValidator(_word_id)]
# Two annotators' files can also be compared by ids that are no indices into a page's words.
WordIndex = Annotated[int | str, Field(union_mode="left_to_right"), AfterValidator(_word_id)]


class _Part(BaseModel):
    # Other programs may add keys of their own to a file of predictions.
    model_config = ConfigDict(extra="ignore", allow_inf_nan=False, coerce_numbers_to_str=True)


class LineBox(_Part):
    box: Box
    text: str = ""
    page: int = Field(default=0, ge=0, le=10_000)


class LineWord(_Part):
    text: str
    box: Box
    source_id: int | str | None = None
    occurrence: int = 0


class SourceIds(_Part):
    """KoDocXAI's way to name words: by ids that can repeat, and which occurrence of each."""

    annotation_ids: list[WordId] = []
    annotation_occ: list[int] = []

    @model_validator(mode="after")
    def _one_occurrence_each(self) -> Self:
        if self.annotation_occ and len(self.annotation_occ) != len(self.annotation_ids):
            raise ValueError("len(annotation_occ) ≠ len(annotation_ids)")
        return self

    def identified(self) -> list[tuple[int | str, int]]:
        occurrences = self.annotation_occ or [0] * len(self.annotation_ids)
        return list(zip(self.annotation_ids, occurrences, strict=True))


class LineCorrection(_Part):
    word: WordIndex
    text: str


class LineSpan(SourceIds):
    words: list[WordIndex] | None = None
    boxes: list[Annotated[LineBox, BeforeValidator(_boxed)]] | None = None
    value: str | None = None
    row: int | None = None
    corrections: list[LineCorrection] = []
    text: str | None = None


class LineField(LineSpan):
    """`spans` is the record. Without it the field is its own one span, or only `values`."""

    status: Annotated[Status, BeforeValidator(_status)] = "ok"
    values: Annotated[list[str], BeforeValidator(_listed)] = []
    #: What OCR read, where any of the values is corrected.
    values_ocr: list[str] = []
    #: The line items of which it is a column.
    group: Name | None = None
    spans: list[LineSpan] | None = None
    secondary: list[LineSpan] = []
    evidence: list[int] | None = None
    confidence: float | None = Field(default=None, ge=0, le=1)
    cues: list[int] = []


class LineEnd(_Part):
    """The span of a field that holds this word, or else this drawn box."""

    field: Name
    word: WordIndex | None = None
    drawn: LineBox | None = None


class LineLink(_Part):
    source: LineEnd
    target: LineEnd


class _Record(_Part):
    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: object) -> object:
        """pandas gives every line every key, and writes null where the line had none."""
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value is not None}


class _Named(_Record):
    doc_id: Name = Field(validation_alias=AliasChoices("doc_id", "page"))


class _Authored(_Record):
    annotator: Name | None = None
    simulated: bool = False
    skipped: bool = False


class Provenance(_Authored):
    #: Only gold has an origin.
    origin: Origin | None = None
    guideline: int | None = Field(default=None, ge=1, le=10**6)
    created_at: datetime | None = None
    seconds: float | None = Field(default=None, ge=0)
    #: With the person's earlier revisions of the page, if those took any time.
    total_seconds: float | None = Field(default=None, ge=0)
    #: The page was sent back, referred or ruled on and reopened, so its answers make no gold.
    unsettled: bool = False
    flagged: bool = False
    note: str = Field(default="", max_length=NOTE_LENGTH)
    #: For each field whose draft was shown, whether it was kept.
    accepted: dict[str, bool] = {}


class Answered(_Authored):
    #: A field that is null is undecided.
    fields: dict[Name, Annotated[LineField | None, BeforeValidator(_valued)]]
    links: dict[Name, list[LineLink]] = {}


class AnswerLine(_Named, Answered):
    """All that is read of another program's line."""


class Revision(Answered, Provenance):
    """One saved answer."""


class HistoryLine(AnswerLine, Revision):
    #: The person's earlier revisions, oldest first, in an export of everyone's work.
    earlier: list[Revision] | None = None


class PageLine(_Named):
    width: int | None = None
    height: int | None = None
    meta: dict[str, str] = {}
    words: list[LineWord] | None = None


class DocumentLine(PageLine):
    #: In place of its own size and words. Indices then count on through the pages.
    pages: list[PageLine] | None = None


class Line(HistoryLine, DocumentLine):
    #: Version 2 adds rows, corrections, links and pages.
    format: Literal["blindmark/1", "blindmark/2"] = "blindmark/1"

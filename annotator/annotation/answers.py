"""What an annotator says about a page: for each field, a status and its spans (KoDocXAI §3.4)."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PlainSerializer

from assessment.files.blindmark_lines import NOTE_LENGTH
from assessment.records import Status

TEXT_LENGTH = 2000


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class DrawnBox(Frozen):
    """A word that OCR missed, drawn and typed by a person."""

    box: tuple[float, float, float, float]
    text: str = Field(default="", max_length=1000)
    #: Its place among the item's pages.
    page: int = Field(default=0, ge=0)


class Correction(Frozen):
    """What a word reads, where OCR got it wrong."""

    word: int
    text: str = Field(max_length=1000)


class Span(Frozen):
    """One occurrence of a value. `words` are indices into the item's, in the value's order."""

    words: tuple[int, ...] = ()
    boxes: tuple[DrawnBox, ...] = Field(default=(), max_length=200)
    #: For a cell of a group's column.
    row: int | None = None
    corrections: tuple[Correction, ...] = ()
    #: The value, where correcting word by word cannot give it.
    text: str | None = Field(default=None, max_length=TEXT_LENGTH)


class LinkEnd(Frozen):
    """The span of a field that holds this word, or else this drawn box."""

    field: str
    word: int | None = None
    drawn: DrawnBox | None = None


class Link(Frozen):
    source: LinkEnd
    target: LinkEnd


class FieldAnswer(Frozen):
    """`evidence` holds the words that the person would cite, or None if that was not asked.

    Under the name of a kind of link, an answer has `links` in place of spans.
    """

    status: Status
    spans: tuple[Span, ...] = Field(default=(), max_length=5000)
    secondary: tuple[Span, ...] = Field(default=(), max_length=1000)
    evidence: tuple[int, ...] | None = None
    links: tuple[Link, ...] = Field(default=(), max_length=5000)

    @property
    def words(self) -> tuple[int, ...]:
        return tuple(word for span in self.spans for word in span.words)


class FieldDraft(FieldAnswer):
    """A proposed answer. `cues` are the words on which a model rested its prediction."""

    confidence: float | None = Field(default=None, ge=0, le=1)
    cues: tuple[int, ...] = ()


# A field without an entry is undecided, which is not the same as absent.
Answer = dict[str, FieldAnswer]
Draft = dict[str, FieldDraft]


def without_hints(draft: Mapping[str, FieldAnswer]) -> Answer:
    """A draft as an answer, without its confidence and cues."""
    keys = FieldAnswer.model_fields
    return {
        name: FieldAnswer(**{key: getattr(entry, key) for key in keys})
        for name, entry in draft.items()
    }


def _briefly(answer: Mapping[str, FieldAnswer]) -> dict[str, object]:
    return {name: entry.model_dump(exclude_defaults=True) for name, entry in answer.items()}


StoredAnswer = Annotated[Answer, PlainSerializer(_briefly)]
StoredDraft = Annotated[Draft, PlainSerializer(_briefly)]


class PageSubmission(Frozen):
    """What the editor sends. `revision` is the one that the person was looking at."""

    key: str = Field(min_length=1, max_length=64)
    revision: int
    answer: Annotated[Answer, AfterValidator(without_hints)] = {}
    seconds: float | None = Field(default=None, ge=0)
    guideline: int | None = Field(default=None, ge=1)
    skipped: bool = False
    flagged: bool = False
    note: str = Field(default="", max_length=NOTE_LENGTH)

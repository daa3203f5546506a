"""What an annotator says about a page: for each field, a status and its spans (KoDocXAI §3.4)."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PlainSerializer

from assessment.files.blindmark_lines import NOTE_LENGTH
from assessment.records import Status


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class DrawnBox(Frozen):
    """A word that OCR missed, drawn and typed by a person."""

    box: tuple[float, float, float, float]
    text: str = Field(default="", max_length=1000)


class Span(Frozen):
    """One occurrence of a value. `words` are indices into the page's, in the value's order."""

    words: tuple[int, ...] = ()
    boxes: tuple[DrawnBox, ...] = Field(default=(), max_length=200)


class FieldAnswer(Frozen):
    """`evidence` holds the words that the person would cite, or None if that was not asked."""

    status: Status
    spans: tuple[Span, ...] = Field(default=(), max_length=1000)
    secondary: tuple[Span, ...] = Field(default=(), max_length=1000)
    evidence: tuple[int, ...] | None = None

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

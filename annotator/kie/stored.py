"""What the JSON columns of a layout model and of a KIE run hold."""

from typing import Literal

from pydantic import BaseModel, Field

from annotator.runs.stored import ImportNotes, PageSummary
from xai_core.kie.options import Boxes
from xai_core.kie.pages import Span


class Extraction(BaseModel):
    """One row behind Table 3. It counts words: `gold` is 0 if absent, and None if unknown."""

    seed: int
    field: str
    gold: int | None = None
    shared: int = 0
    predicted: int = 0
    correct: bool | None = None
    skipped: str | None = None


class TaggerSource(BaseModel):
    """A layout model. Only one that was trained here has `labels` and what follows them."""

    base: str
    seeds: list[int]
    fields: list[str]
    # Release 0.1.0 stored none, and gave every model word boxes.
    boxes: Boxes = "word"
    multiple: list[str] = []
    places: dict[str, list[float]] = {}
    trained_on: list[str] = []
    labels: Literal["gold", "rules"] | None = None
    held_out: float | None = None
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    held_out_pages: int = 0
    outcomes: list[Extraction] = []


class WordImport(ImportNotes):
    """The settings of a run that has no model."""

    file: str
    dilation: float


class PredictedField(BaseModel):
    """`candidates` are all the spans that the model tagged, of which `span` is its answer."""

    span: Span
    value: str
    candidates: tuple[Span, ...]
    confidence: float | None
    is_gold: bool
    correct: bool | None


class FieldsSummary(PageSummary):
    """`fields` are the first seed's, and `outcomes` every seed's."""

    fields: dict[str, PredictedField]
    outcomes: list[Extraction] = Field(default=[])
    units: dict[str, int] = Field(default={})


class WordEvidence(BaseModel):
    """An explanation's data: a value, and a score for each word of the page that was read."""

    span: Span
    value: str
    confidence: float | None
    scores: list[float | None]

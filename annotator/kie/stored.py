"""What the JSON columns of a layout model and of a KIE run hold."""

from typing import Literal

from pydantic import BaseModel, Field

from annotator.runs.stored import Candidate, ImportNotes, PageSummary
from annotator.runs.tables import Explanation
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
    trained_layouts: list[str] = []
    #: The study that it learned from.
    study_id: int | None = None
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
    #: Kept here only if the field has no explanation to hold them, as when no span is predicted.
    rivals: list[Candidate] = []


class FieldsSummary(PageSummary):
    """`fields` are the first seed's, and `outcomes` every seed's."""

    fields: dict[str, PredictedField]
    outcomes: list[Extraction] = Field(default=[])
    units: dict[str, int] = Field(default={})


class ValueEvidence(BaseModel):
    """A value, and a score for each word of the page that was read; none if it is not explained."""

    span: Span
    value: str
    confidence: float | None
    scores: list[float | None]


class WordEvidence(ValueEvidence):
    """An explanation's data: of the prediction, and of the candidates after it."""

    rivals: list[ValueEvidence] = Field(default=[])


def evidence_for(explanation: Explanation, candidate: int) -> ValueEvidence:
    """By its index among the explanation's candidates, of which the prediction is 0."""
    data = explanation.data.read(WordEvidence)
    return [data, *data.rivals][candidate]

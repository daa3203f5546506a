"""What the JSON columns of every kind of run have in common."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from annotator.core.json_columns import Variant
from annotator.jobs.params import JobParams

Seed = Annotated[int, Field(ge=0, lt=2**31)]


class Settings(BaseModel):
    """The choices for a training, an import or a run, as commands and forms give them."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class ImportNotes(BaseModel):
    """The part of a run's settings that says what its import left unread."""

    notes: list[str] = []


class PageSummary(BaseModel):
    """A kind adds what it notes about a page. `seconds` is the time of each method and step."""

    seconds: dict[str, float] = {}


class Candidate(BaseModel):
    """An answer that the model weighed. `is_explained`: the row's data explains it."""

    label: str
    is_true: bool | None
    confidence: float | None
    is_explained: bool


Candidates = list[Candidate]


class ModelLayer(BaseModel):
    """`refused` says, for each method that would not be right here, why."""

    name: str
    kind: str
    shape: tuple[int, ...]
    refused: dict[str, str]


class StoredWeights(BaseModel):
    """The result of a job that makes a model."""

    file: str


class RunJob(JobParams):
    run_id: int


class PageStep(BaseModel):
    page_id: int


class OwnSource(BaseModel):
    """An image model that `code` builds."""

    class_count: int
    classes: list[str] | None = None
    #: A `Preprocessing`, whose module only those who load the model may import.
    preprocessing: Variant = Variant({})
    layers: list[ModelLayer] = []
    code: str | None = None
    #: Weights in its file that the model has no place for.
    unused: list[str] = []

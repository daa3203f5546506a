"""What the segmentation jobs are given, and what they return."""

from pydantic import BaseModel

from annotator.jobs.params import JobParams
from annotator.runs.stored import StoredWeights
from annotator.segmentation.settings import Importing, Scoring, UnetTraining


class MaskImport(JobParams):
    upload: str
    name: str
    options: Importing
    #: A class list that was typed.
    classes: str | None = None


class MapImport(JobParams):
    upload: str
    name: str
    collection_id: int
    scoring: Scoring
    stretch: bool = False
    encoding: str | None = None


class UnetTrainingJob(JobParams):
    name: str
    base_id: int | None
    plan: UnetTraining
    #: Both are pages' ids.
    learning: list[int]
    validating: list[int]


class ValidatedPages(StoredWeights):
    """Their names stay with the job, which goes when the pages do."""

    validated: list[str]


class PatchAnalysis(JobParams):
    model_id: int
    collection_id: int
    page_id: int
    names: list[str]
    draws: int


class PatchSize(BaseModel):
    side: int

"""What these runs keep in their JSON columns."""

from typing import Literal

from pydantic import BaseModel, Field

from annotator.formats.words import Box
from annotator.jobs.params import JobParams
from annotator.runs.stored import ImportNotes, PageSummary

#: Maps on images, scored tokens of text, and finished pictures.
Kind = Literal["classification", "text", "picture"]


class Brought(ImportNotes):
    """The settings of a run that was made elsewhere."""

    #: Of all that it holds, by which the same import is known a second time.
    fingerprint: str = ""
    #: Finished pictures can come without what the model was given.
    has_inputs: bool = True
    #: Its collection was made for it.
    own_collection: bool = False


class PageNotes(PageSummary):
    #: Why a method was not run on this page.
    refused: list[str] = Field(default=[])
    #: The reference region.
    boxes: list[Box] = Field(default=[])
    #: What a model's crop kept of the page. Brought maps do not say.
    seen: Box | None = None
    #: A text's tokens, with their spaces.
    pieces: list[str] = Field(default=[])


class Part(BaseModel):
    """One candidate's explanation, under this key in the page's file.

    Level 127 of a map or of a text's scores stands for `peak`. A picture has a `size` instead.
    """

    key: str
    peak: float = 0
    size: tuple[int, int] | None = None


class Stored(BaseModel):
    """An explanation's data."""

    #: By the candidate's index.
    parts: dict[int, Part] = {}
    curves: dict[str, list[float]] = {}


class ExplanationImport(JobParams):
    upload: str
    name: str
    #: Whose pages the table names, if it names no image files.
    collection_id: int | None = None
    stretch: bool = False
    encoding: str | None = None

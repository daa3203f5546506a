"""What the JSON columns of a segmentation model and its maps hold. Reading them needs no NumPy."""

from pydantic import BaseModel, Field

from annotator.runs.stored import OwnSource, PageSummary
from annotator.runs.tables import Model
from xai_core.segmentation.models.architectures import PAPER_LAYERS


class PixelScores(BaseModel):
    """The fields of the library's `Accuracy`."""

    accuracy: float | None
    classes: list[dict[str, float | None]]
    means: dict[str, float | None]


class BestStep(BaseModel):
    step: int
    loss: float
    scores: PixelScores


class SegmenterSource(OwnSource):
    """One of our U-Nets has an `architecture`, and anyone else's model its `code`."""

    usual_layers: list[str] = Field(default=[])
    architecture: str | None = None
    training: dict[str, str | int | float] | None = None
    #: The hash of the model that it was fine-tuned from.
    base: str | None = None
    best: BestStep | None = None
    #: The images that it, or its base, was trained on.
    learned: list[str] = Field(default=[])
    #: Those of their masks that tell which page it is.
    learned_masks: list[str] = Field(default=[])

    @property
    def marks(self) -> set[str]:
        """The files by which a training page is known."""
        return {*self.learned, *self.learned_masks}

    def label_of(self, layer: str) -> str:
        """The paper's name for a layer of our own U-Nets; otherwise the layer's own."""
        return layer if self.code else PAPER_LAYERS.get(layer, layer)


class MapsSummary(PageSummary):
    """Classes are `skipped` if predicted nowhere, and `flagged` if their target is not positive."""

    skipped: tuple[str, ...] = ()
    flagged: tuple[str, ...] = ()
    refused: tuple[str, ...] = ()
    confusion: list[list[int]] | None = None


class StoredMap(BaseModel):
    """An explanation's data. `key` names its array in the page's file."""

    key: str
    in_mask: bool = False
    #: Whether several cells share the maximum.
    tied: bool = False


def source_of(model: Model) -> SegmenterSource:
    return model.source.read(SegmenterSource)

"""What the JSON columns of a segmentation model and run hold."""

from pydantic import BaseModel

from annotator.core.json_columns import Variant
from annotator.runs.stored import ImportNotes, ModelLayer, PageSummary
from annotator.runs.tables import Model, Run
from annotator.segmentation.settings import Scoring, Sweeping, UnetTraining
from xai_core.segmentation.metrics.accuracy import Accuracy
from xai_core.segmentation.models.architectures import PAPER_LAYERS


class BestStep(BaseModel):
    step: int
    loss: float
    scores: Accuracy


class SegmenterSource(BaseModel):
    """One of our U-Nets has an `architecture`, and anyone else's model its `code`."""

    class_count: int
    classes: list[str] | None = None
    #: A `Preprocessing`, whose module only those who load the model may import.
    preprocessing: Variant = Variant({})
    layers: list[ModelLayer] = []
    usual_layers: list[str] = []
    code: str | None = None
    #: Weights in its file that the model has no place for.
    unused: list[str] = []
    architecture: str | None = None
    training: UnetTraining | None = None
    #: The hash of the model that it was fine-tuned from.
    base: str | None = None
    best: BestStep | None = None
    #: The images that it, or its base, was trained on.
    learned: list[str] = []

    def label_of(self, layer: str) -> str:
        """The paper's name for a layer of our own U-Nets; otherwise the layer's own."""
        return layer if self.code else PAPER_LAYERS.get(layer, layer)


class MapSettings(ImportNotes, Scoring):
    """The settings of imported maps. `names` are the classes, in the order of their labels."""

    names: list[str]
    background: str | None


class SweepSettings(MapSettings, Sweeping):
    """The settings of a model's run, with every default and loose spelling resolved."""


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


def settings_of(run: Run) -> SweepSettings:
    return run.settings.read(SweepSettings)

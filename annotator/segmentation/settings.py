"""The choices for an import, a training and a run, as commands and forms give them."""

from typing import Literal

from pydantic import Field

from annotator.runs.stored import ImportNotes, Seed, Settings
from annotator.runs.tables import Run
from xai_core.engine.settings import RiseSettings
from xai_core.maps.postprocess import ClipRule, Normalisation, OtsuRule
from xai_core.segmentation.catalogue import LAYER_METHODS, MisureSettings


class Importing(Settings):
    ignore: list[str] = Field(default=[], json_schema_extra={"separator": ","})
    background: str | None = None
    partial: bool = False
    encoding: str | None = None


class UnetTraining(Settings):
    architecture: Literal["l-unet", "s-unet"] = "l-unet"
    steps: int = Field(default=600, ge=1, le=10**7)
    # Four poolings leave a crop of 32 px two cells wide, the least that batch norm can use.
    crop: int = Field(default=128, ge=32, le=4096)
    batch: int = Field(default=8, ge=1, le=1024)
    learning_rate: float | None = Field(default=None, gt=0, le=1)
    validation: float = Field(default=0.2, gt=0, lt=1)
    seed: Seed = 0


class Scoring(Settings):
    """What happens to a raw map, whether it is made here or imported."""

    clip: float = Field(default=0.05, ge=0, lt=0.5)
    clip_rule: ClipRule = "each_sign"
    otsu_rule: OtsuRule = "released"
    normalisation: Normalisation = "bipolar"


class Sweeping(Scoring):
    """An empty list of layers means the model's usual ones, and of classes, all."""

    methods: list[str] = Field(default=list(LAYER_METHODS), min_length=1)
    layers: list[str] = Field(default=[])
    classes: list[str] = Field(default=[])
    held_out: bool = False
    guided_layer: str | None = None
    rise_masks: int = Field(default=RiseSettings.masks, ge=1, le=10**5)
    rise_cell: int = Field(default=RiseSettings.cell, ge=1, le=4096)
    misure_steps: int = Field(default=MisureSettings.steps, ge=1, le=10**5)
    infidelity: bool = False
    sensitivity: bool = False
    seed: Seed = 0


class MapSettings(ImportNotes, Scoring):
    """The settings of imported maps. `names` are the classes, in the order of their labels."""

    names: list[str]
    background: str | None


class SweepSettings(MapSettings, Sweeping):
    """The settings of a model's run, with every default and loose spelling resolved."""


def settings_of(run: Run) -> SweepSettings:
    return run.settings.read(SweepSettings)

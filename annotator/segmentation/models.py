"""Register segmentation models and load them again. Only commands and workers import this."""

from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from PIL import Image
from sqlalchemy.orm import Session

from annotator.core.errors import UserError
from annotator.core.files import FileStore
from annotator.core.home import home_of
from annotator.core.json_columns import Variant
from annotator.runs.kinds import OwnModel
from annotator.runs.operations import register_model
from annotator.runs.own_models import absolute, given_names, keep_weights, reopen
from annotator.runs.stored import ModelLayer
from annotator.runs.tables import Model
from annotator.segmentation.stored import SegmenterSource, source_of
from assessment.language import gettext as _
from xai_core.engine.settings import INPUT
from xai_core.loading.preprocessing import Preprocessing
from xai_core.loading.sources import LoadedModel
from xai_core.models import best_device, model_hash
from xai_core.segmentation.layers import list_layers
from xai_core.segmentation.models.architectures import PAPER_LAYERS
from xai_core.segmentation.models.checkpoints import Checkpoint, checkpoint_bytes, load_checkpoint
from xai_core.segmentation.models.loading import load_model

_PROBE = Image.new("RGB", (128, 128), "grey")


class UnnamedModel(NamedTuple):
    """Its weights are stored already."""

    source: SegmenterSource
    digest: str
    file: str

    def register(self, session: Session, name: str) -> Model:
        return register_model(session, name=name, kind="segmentation", **self._asdict())


def describe_unet(files: FileStore, checkpoint: Checkpoint) -> UnnamedModel:
    file = files.put(checkpoint_bytes(checkpoint), ".safetensors")
    described = _describe(_as_loaded(checkpoint), file)
    described.source.architecture = checkpoint.architecture
    described.source.usual_layers = list(PAPER_LAYERS)
    return described


def add_model(session: Session, own: OwnModel, classes: list[str] | None) -> Model:
    """Register a checkpoint of ours, a factory or a Hugging Face checkpoint. This runs its code."""
    files, source = home_of(session).files, own.source
    if source.endswith(".safetensors"):
        if own.weights or own.preprocessing or classes:
            raise UserError(
                _("%(source)s names its own weights, preprocessing and classes.", source=source)
            )
        return describe_unet(files, load_checkpoint(Path(source))).register(session, own.name)
    loaded = load_model(source, weights=own.weights, preprocessing=own.preprocessing)
    if classes and len(classes) != loaded.class_count:
        raise UserError(
            _(
                "%(source)s has %(count)s classes, and the list %(listed)s.",
                source=source,
                count=loaded.class_count,
                listed=len(classes),
            )
        )
    described = _describe(loaded, keep_weights(files, loaded))
    described.source.code, described.source.unused = absolute(source), list(loaded.unused[:20])
    if classes:
        described.source.classes = classes
    return described.register(session, own.name)


def _describe(loaded: LoadedModel, file: str) -> UnnamedModel:
    layers = list_layers(loaded.module, loaded.preprocessing.apply(_PROBE))
    source = SegmenterSource(
        classes=given_names(loaded),
        class_count=loaded.class_count,
        preprocessing=Variant.of(loaded.preprocessing),
        layers=[ModelLayer(**asdict(layer)) for layer in layers],
        usual_layers=list(dict.fromkeys([INPUT, layers[-1].name])),
    )
    return UnnamedModel(source, model_hash(loaded.module), file)


def _as_loaded(checkpoint: Checkpoint) -> LoadedModel:
    module, names = checkpoint.model.eval().to(best_device()), list(checkpoint.classes)
    return LoadedModel(module, Preprocessing(), len(names), names)


def open_model(files: FileStore, model: Model) -> LoadedModel:
    if source_of(model).code is None:
        return _as_loaded(load_checkpoint(files.path(model.file or "")))
    return reopen(files, model, load_model)

"""Register segmentation models and load them again. Only commands and workers import this."""

from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from PIL import Image
from safetensors.torch import save
from sqlalchemy.orm import Session

from annotator.core.errors import UserError
from annotator.core.files import FileStore
from annotator.core.home import home_of
from annotator.core.json_columns import Variant
from annotator.runs.kinds import OwnModel
from annotator.runs.operations import register_model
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
            raise UserError(f"{source} names its own weights, preprocessing and classes.")
        return describe_unet(files, load_checkpoint(Path(source))).register(session, own.name)
    loaded = load_model(source, weights=own.weights, preprocessing=own.preprocessing)
    if classes and len(classes) != loaded.class_count:
        raise UserError(f"{source} has {loaded.class_count} classes, and the list {len(classes)}.")
    # The home keeps its own copy, so that a later training cannot change this model's runs.
    state = {
        key: value.cpu().contiguous().clone() for key, value in loaded.module.state_dict().items()
    }
    described = _describe(loaded, files.put(save(state), ".safetensors"))
    described.source.code, described.source.unused = _absolute(source), list(loaded.unused[:20])
    if classes:
        described.source.classes = classes
    return described.register(session, own.name)


def _absolute(source: str) -> str:
    """A source that a worker in any folder can load."""
    place, colon, function = source.rpartition(":")
    if not colon or Path(source).exists():
        return str(Path(source).resolve()) if Path(source).exists() else source
    return f"{Path(place).resolve()}:{function}" if place.endswith(".py") else source


def _describe(loaded: LoadedModel, file: str) -> UnnamedModel:
    layers = list_layers(loaded.module, loaded.preprocessing.apply(_PROBE))
    source = SegmenterSource(
        # Hugging Face fills in LABEL_0… where a checkpoint has no names.
        classes=None if "LABEL_0" in (loaded.class_names or ()) else loaded.class_names,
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
    weights, source = files.path(model.file or ""), source_of(model)
    if source.code is None:
        return _as_loaded(load_checkpoint(weights))
    # With every setting given, nothing is taken from a processor that may since have changed.
    preprocessing = Preprocessing(**source.preprocessing.read(Preprocessing).model_dump())
    loaded = load_model(source.code, weights=weights, preprocessing=preprocessing)
    if model_hash(loaded.module) != model.digest:
        message = _(
            "The code of the model %(name)s has changed since it was added. Add it again.",
            name=model.name,
        )
        raise UserError(message)
    return loaded

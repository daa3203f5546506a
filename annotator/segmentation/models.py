"""Register segmentation models and load them again. Only commands and workers import this."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from PIL import Image
from safetensors.torch import save
from sqlalchemy.orm import Session

from annotator.core.errors import UserError
from annotator.core.files import FileStore
from annotator.core.home import home_of
from annotator.runs.operations import register_model
from annotator.runs.tables import Model
from assessment.language import gettext as _
from xai_core.engine.settings import INPUT
from xai_core.loading.preprocessing import Preprocessing
from xai_core.models import best_device, model_hash
from xai_core.segmentation.layers import list_layers
from xai_core.segmentation.models.architectures import PAPER_LAYERS
from xai_core.segmentation.models.checkpoints import Checkpoint, checkpoint_bytes, load_checkpoint
from xai_core.segmentation.models.loading import LoadedModel, load_model

_PROBE = Image.new("RGB", (128, 128), "grey")


def describe_unet(files: FileStore, checkpoint: Checkpoint, **notes: object) -> dict[str, Any]:
    """Store the weights, and return what `register_model` needs besides a name."""
    loaded = _as_loaded(checkpoint)
    source = {"architecture": checkpoint.architecture, "usual_layers": list(PAPER_LAYERS), **notes}
    return _describe(loaded, source, files.put(checkpoint_bytes(checkpoint), ".safetensors"))


def add_model(
    session: Session,
    name: str,
    source: str,
    *,
    weights: Path | None,
    preprocessing: Preprocessing | None,
    classes: list[str] | None,
) -> Model:
    """Register a checkpoint of ours, a factory or a Hugging Face checkpoint. This runs its code."""
    files = home_of(session).files
    if source.endswith(".safetensors"):
        if weights or preprocessing or classes:
            raise UserError(f"{source} names its own weights, preprocessing and classes.")
        checkpoint = load_checkpoint(Path(source))
        return register_model(session, name=name, **describe_unet(files, checkpoint))
    loaded = load_model(source, weights=weights, preprocessing=preprocessing)
    if classes and len(classes) != loaded.class_count:
        raise UserError(f"{source} has {loaded.class_count} classes, and the list {len(classes)}.")
    # The home keeps its own copy, so that a later training cannot change this model's runs.
    state = {
        key: value.cpu().contiguous().clone() for key, value in loaded.module.state_dict().items()
    }
    about: dict[str, Any] = {"code": _absolute(source), "unused": list(loaded.unused[:20])}
    if classes:
        about["classes"] = classes
    described = _describe(loaded, about, files.put(save(state), ".safetensors"))
    return register_model(session, name=name, **described)


def _absolute(source: str) -> str:
    """A source that a worker in any folder can load."""
    place, colon, function = source.rpartition(":")
    if not colon or Path(source).exists():
        return str(Path(source).resolve()) if Path(source).exists() else source
    return f"{Path(place).resolve()}:{function}" if place.endswith(".py") else source


def _describe(loaded: LoadedModel, source: dict[str, Any], file: str) -> dict[str, Any]:
    layers = list_layers(loaded.module, loaded.preprocessing.apply(_PROBE))
    known = {
        # Hugging Face fills in LABEL_0… where a checkpoint has no names.
        "classes": None if "LABEL_0" in (loaded.class_names or ()) else loaded.class_names,
        "class_count": loaded.class_count,
        "preprocessing": loaded.preprocessing.model_dump(mode="json"),
        "layers": [asdict(layer) for layer in layers],
        "usual_layers": list(dict.fromkeys([INPUT, layers[-1].name])),
    }
    digest = model_hash(loaded.module)
    return {"kind": "segmentation", "digest": digest, "file": file, "source": known | source}


def _as_loaded(checkpoint: Checkpoint) -> LoadedModel:
    module, names = checkpoint.model.eval().to(best_device()), list(checkpoint.classes)
    return LoadedModel(module, Preprocessing(), len(names), names)


def open_model(files: FileStore, model: Model) -> LoadedModel:
    weights = files.path(model.file or "")
    if "code" not in model.source:
        return _as_loaded(load_checkpoint(weights))
    # With every setting given, nothing is taken from a processor that may since have changed.
    preprocessing = Preprocessing(**Preprocessing().model_dump() | model.source["preprocessing"])
    loaded = load_model(model.source["code"], weights=weights, preprocessing=preprocessing)
    if model_hash(loaded.module) != model.digest:
        message = _(
            "The code of the model %(name)s has changed since it was added. Add it again.",
            name=model.name,
        )
        raise UserError(message)
    return loaded

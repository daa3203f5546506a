"""Keeping someone's own image model in the home, and loading it again just as it was."""

from collections.abc import Callable
from pathlib import Path

from safetensors.torch import save

from annotator.core.errors import UserError
from annotator.core.files import FileStore
from annotator.runs.stored import OwnSource
from annotator.runs.tables import Model
from assessment.language import gettext as _
from xai_core.loading.preprocessing import Preprocessing
from xai_core.loading.sources import LoadedModel
from xai_core.models import model_hash


def keep_weights(files: FileStore, loaded: LoadedModel) -> str:
    """The home keeps its own copy, so that a later training cannot change this model's runs."""
    state = loaded.module.state_dict()
    copies = {key: value.cpu().contiguous().clone() for key, value in state.items()}
    return files.put(save(copies), ".safetensors")


def given_names(loaded: LoadedModel) -> list[str] | None:
    """Hugging Face fills in LABEL_0… where a checkpoint has no names."""
    return None if "LABEL_0" in (loaded.class_names or ()) else loaded.class_names


def absolute(source: str) -> str:
    """A source that a worker in any folder can load."""
    place, colon, function = source.rpartition(":")
    if not colon or Path(source).exists():
        return str(Path(source).resolve()) if Path(source).exists() else source
    return f"{Path(place).resolve()}:{function}" if place.endswith(".py") else source


def reopen(files: FileStore, model: Model, load: Callable[..., LoadedModel]) -> LoadedModel:
    source = model.source.read(OwnSource)
    # With every setting given, nothing is taken from a processor that may since have changed.
    preprocessing = Preprocessing(**source.preprocessing.read(Preprocessing).model_dump())
    loaded = load(source.code, weights=files.path(model.file or ""), preprocessing=preprocessing)
    if model_hash(loaded.module) != model.digest:
        message = _(
            "The code of the model %(name)s has changed since it was added. Add it again.",
            name=model.name,
        )
        raise UserError(message)
    return loaded

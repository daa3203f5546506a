"""The user's own model: a Python factory with a weights file, or a Hugging Face checkpoint."""

import hashlib
import pkgutil
import re
import runpy
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
import torch
from PIL import Image
from torch import Tensor, nn

from xai_core.errors import XaiError
from xai_core.models import best_device
from xai_core.segmentation.inference import ModelError, as_batch, image_logits
from xai_core.segmentation.preprocessing import Preprocessing

_FACTORY = re.compile(r"(.+):([\w.]+)")
_WRAPPERS = ("state_dict", "model_state_dict", "model")
_PREFIXES = ("module.", "_orig_mod.", "model.")
_PROBE_SIDE = 128
_MULTIPLES = (1, 2, 4, 8, 16, 32, 64, 128)


@dataclass(frozen=True)
class LoadedModel:
    module: nn.Module
    """In eval mode and float32, on the GPU if there is one."""
    preprocessing: Preprocessing
    class_count: int
    class_names: list[str] | None
    """Where the checkpoint gives them."""


def load_model(
    source: str, *, weights: Path | None = None, preprocessing: Preprocessing | None = None
) -> LoadedModel:
    """Load `package.module:function`, `file.py:function`, or a Hugging Face folder or name.

    A factory is the user's code and is run. The model is tried on a blank picture, which also finds
    the multiple that its input's sides must have. A checkpoint's own preprocessing holds wherever
    `preprocessing` sets nothing.
    """
    names = None
    if factory := _FACTORY.fullmatch(source):
        module = _from_factory(*factory.groups())
    elif source.endswith(".py") or Path(source).is_file():
        raise XaiError(f"{source}: give file.py:function, or a Hugging Face checkpoint's folder.")
    else:
        from xai_core.segmentation.pretrained import (
            load_pretrained,
        )  # transformers is slow to load.

        module, own, names = load_pretrained(source)
        changes = preprocessing.model_dump(exclude_unset=True) if preprocessing else {}
        preprocessing = own.model_copy(update=changes)
    if weights is not None:
        load_weights(module, weights)
    module.eval().to(best_device(), torch.float32)
    preprocessing, class_count = _probe(source, module, preprocessing or Preprocessing())
    return LoadedModel(
        module, preprocessing, class_count, names if class_count == len(names or ()) else None
    )


def _from_factory(place: str, name: str) -> nn.Module:
    is_file = place.endswith(".py")
    if is_file and not Path(place).is_file():
        raise XaiError(f"{place}: there is no such file.")
    # As with `python file.py`, the code may import its neighbours.
    folder = str(Path(place).resolve().parent if is_file else Path.cwd())
    sys.path.insert(0, folder)
    try:
        factory = (
            runpy.run_path(place).get(name) if is_file else pkgutil.resolve_name(f"{place}:{name}")
        )
        module = factory() if callable(factory) else None
    except Exception as error:  # The user's code may raise anything.
        raise XaiError(f"{place}:{name} failed with {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(folder)
    if not isinstance(module, nn.Module):
        raise XaiError(f"{place} has no function {name} that returns a torch.nn.Module.")
    return module


def _probe(source: str, module: nn.Module, given: Preprocessing) -> tuple[Preprocessing, int]:
    """The preprocessing with the least multiple that the model runs on, and its class count."""
    for multiple in _MULTIPLES:
        side = _PROBE_SIDE + multiple
        tried = given.model_copy(update={"multiple": max(multiple, given.multiple)})
        try:
            batch = as_batch(module, tried.apply(Image.new("RGB", (side, side))))
            return tried, image_logits(module, batch).shape[1]
        except ModelError as error:
            failure = error
            if given.size:
                break
    raise XaiError(f"{source}: {failure} Check the preprocessing's channels and size.")


def _read_weights(path: Path) -> dict[str, Tensor]:
    try:
        if path.suffix.lower() == ".safetensors":
            return safetensors.torch.load_file(path)
        state = torch.load(path, map_location="cpu", weights_only=True)
    except OSError as error:
        raise XaiError(f"{path}: the weights cannot be read ({error}).") from error
    except Exception as error:  # Unpickling a damaged file can raise anything.
        raise XaiError(
            f"{path} is damaged, or holds more than weights and so could run code. "
            "Save the model's state_dict() with torch.save or safetensors."
        ) from error
    if isinstance(state, Mapping):
        state = next((state[k] for k in _WRAPPERS if isinstance(state.get(k), Mapping)), state)
    if not isinstance(state, Mapping) or not all(isinstance(v, Tensor) for v in state.values()):
        raise XaiError(f"{path} holds no state_dict, at its top or under {' or '.join(_WRAPPERS)}.")
    return dict(state)


def load_weights(module: nn.Module, path: Path) -> None:
    """Load every weight from a safetensors or torch file, running no code from it."""
    state, expected = _read_weights(path), module.state_dict()
    for prefix in _PREFIXES:
        if state.keys() != expected.keys() and all(name.startswith(prefix) for name in state):
            state = {name.removeprefix(prefix): value for name, value in state.items()}
    try:
        module.load_state_dict(state)
    except RuntimeError as error:
        causes = [line.strip()[:200] for line in str(error).splitlines()[1:3]]
        raise XaiError(f"{path} does not fit the model. {' '.join(causes)}") from error


def model_hash(module: nn.Module) -> str:
    """SHA-256 of the layers and weights, the same on any device and in any memory layout."""
    digest = hashlib.sha256()
    for name, layer in module.named_modules():
        digest.update(f"{name}:{type(layer).__name__}({layer.extra_repr()})\n".encode())
    for name, value in module.state_dict().items():
        digest.update(f"{name}:{value.dtype}{list(value.shape)}\n".encode())
        digest.update(value.cpu().contiguous().flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()

"""The user's own model: a Python factory with a weights file, or a Hugging Face checkpoint."""

import pkgutil
import re
import runpy
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from PIL import Image
from torch import nn

from xai_core.engine.inference import ModelError, as_batch, check_logits
from xai_core.errors import XaiError
from xai_core.loading.preprocessing import Preprocessing
from xai_core.loading.weights import load_weights
from xai_core.models import best_device
from xai_core.segmentation.predictions import image_logits

_FACTORY = re.compile(r"(.+):([\w.]+)")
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
    unused: Sequence[str] = ()
    """The tensors in the weights file that are not the model's."""


def load_model(
    source: str, *, weights: Path | None = None, preprocessing: Preprocessing | None = None
) -> LoadedModel:
    """Load `package.module:function`, `file.py:function`, or a Hugging Face folder or name.

    A factory is the user's code and is run. The model is tried on a blank picture, which also finds
    the multiple that its input's sides must have. A checkpoint's own preprocessing holds wherever
    `preprocessing` sets nothing.
    """
    names, preprocessing = None, preprocessing or Preprocessing()
    if factory := _FACTORY.fullmatch(source):
        module = _from_factory(*factory.groups())
    elif source.endswith(".py") or Path(source).is_file():
        raise XaiError(f"{source}: give file.py:function, or a Hugging Face checkpoint's folder.")
    else:
        from xai_core.segmentation.models import pretrained

        module, preprocessing, names = pretrained.load_pretrained(source, preprocessing)
    unused = load_weights(module, weights) if weights else []
    module.eval().to(best_device(), torch.float32)
    preprocessing, class_count = _probe(source, module, preprocessing)
    names = names if class_count == len(names or ()) else None
    return LoadedModel(module, preprocessing, class_count, names, unused)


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
        # A shorter side that is fixed would hide the sides that the model cannot take.
        probing = tried.model_copy(update={"shortest_edge": None})
        try:
            batch = as_batch(module, probing.apply(Image.new("RGB", (side, side))))
            logits = image_logits(module, batch)
            check_logits(module, batch, logits)
            return tried, logits.shape[1]
        except ModelError as error:
            failure = error
            if given.size:
                break
    raise XaiError(f"{source}: {failure} Check the preprocessing's channels and size.")

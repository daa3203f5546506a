"""A classifier from torchvision, timm, Hugging Face or the user's own code."""

from contextlib import suppress
from pathlib import Path

import torch
from PIL import Image
from torch import nn

from xai_core.classification import zoos
from xai_core.classification.network import output_for
from xai_core.engine.borrowing import borrowed
from xai_core.engine.inference import ModelError, as_batch, own_logits
from xai_core.errors import XaiError
from xai_core.language import gettext as _
from xai_core.loading.preprocessing import Preprocessing
from xai_core.loading.sources import LoadedModel, from_factory
from xai_core.loading.weights import load_weights
from xai_core.models import best_device

PROBE = Image.radial_gradient("L").resize((224, 224))
"""A picture to try a model on."""


def load_classifier(
    source: str, *, weights: Path | None = None, preprocessing: Preprocessing | None = None
) -> LoadedModel:
    """Load `torchvision/NAME`, `timm/NAME`, a Hugging Face folder or name, or `file.py:function`.

    A factory is the user's code and is run. The model's own preprocessing holds wherever
    `preprocessing` sets nothing. `weights` replace the published ones.
    """
    module, preprocessing, names = _build(source, weights, preprocessing or Preprocessing())
    unused = load_weights(module, weights) if weights else []
    module.eval().to(best_device(), torch.float32)
    try:
        count = output_for(module, preprocessing.apply(PROBE)).logits.shape[1]
    except ModelError as error:
        raise XaiError(
            _(
                "%(source)s: %(error)s Check the preprocessing's channels and size.",
                source=source,
                error=error,
            )
        ) from error
    named = names if names and len(names) == count else None
    return LoadedModel(module, preprocessing, count, named, unused)


def is_classifier(source: str, preprocessing: Preprocessing | None = None) -> bool:
    """Whether `source` gives one set of logits for a whole picture. A factory is run."""
    if zoos.holds(source):
        return True
    if (module := from_factory(source)) is None:
        from xai_core.classification.pretrained import is_checkpoint

        return is_checkpoint(source)
    module.to(torch.float32)
    # The small picture spares a segmentation model some work, but a fixed size may be needed.
    for picture in (PROBE.resize((64, 64)), PROBE):
        with suppress(XaiError), borrowed(module):
            batch = as_batch(module, _input_of(module, preprocessing).apply(picture))
            return own_logits(module, batch, dims=None).dim() == 2
    return False


def _input_of(made: nn.Module, given: Preprocessing | None) -> Preprocessing:
    """Of a factory's models, only timm's say what they take."""
    given = given or Preprocessing()
    return zoos.timm_preprocessing(made, given) if hasattr(made, "pretrained_cfg") else given


def _build(
    source: str, weights: Path | None, given: Preprocessing
) -> tuple[nn.Module, Preprocessing, list[str] | None]:
    if zoos.holds(source):
        return zoos.build(source, weights, given)
    if (made := from_factory(source)) is not None:
        return made, _input_of(made, given), None
    from xai_core.classification.pretrained import load_checkpoint  # transformers loads slowly.

    return load_checkpoint(source, given)

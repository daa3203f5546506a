"""The user's own model: a Python factory with a weights file, or a Hugging Face checkpoint."""

import math
from functools import partial
from pathlib import Path

import torch
from PIL import Image
from torch import nn

from xai_core.engine.borrowing import borrowed
from xai_core.engine.inference import ModelError, as_batch, call, check_logits, in_fastest_layout
from xai_core.errors import XaiError
from xai_core.language import gettext as _
from xai_core.loading.preprocessing import Preprocessing
from xai_core.loading.sources import LoadedModel, from_factory
from xai_core.loading.weights import load_weights
from xai_core.models import best_device
from xai_core.segmentation.predictions import image_logits

_PROBE_SIDE = 128
_MULTIPLES = (1, 2, 4, 8, 16, 32, 64, 128)
# Each usual stride or patch divides one of these, so that rounding loses nothing there.
_EVEN_SIDES = (224, 256)
_HARMLESS_MARGINS = 0.05


def load_model(
    source: str, *, weights: Path | None = None, preprocessing: Preprocessing | None = None
) -> LoadedModel:
    """Load `package.module:function`, `file.py:function`, or a Hugging Face folder or name.

    A factory is the user's code and is run. The model is tried on a blank picture, which also finds
    the multiple that its input's sides must have. A checkpoint's own preprocessing holds wherever
    `preprocessing` sets nothing.
    """
    names, preprocessing = None, preprocessing or Preprocessing()
    if preprocessing.crop:
        raise XaiError(
            _("A segmentation must cover the whole page, so its input cannot be cropped.")
        )
    module = from_factory(source)
    if module is None:
        from xai_core.segmentation.models import pretrained

        module, preprocessing, names = pretrained.load_segmenter(source, preprocessing)
    unused = load_weights(module, weights) if weights else []
    module.eval().to(best_device(), torch.float32)
    preprocessing, class_count = _probe(source, module, preprocessing)
    _refuse_margins(source, module, preprocessing)
    names = names if class_count == len(names or ()) else None
    return LoadedModel(module, preprocessing, class_count, names, unused)


def _refuse_margins(source: str, module: nn.Module, given: Preprocessing) -> None:
    """Logits that cover only the middle, as the first U-Net's do, would be stretched over the page.

    Of a side n, such a model gives n ÷ stride − lost cells. So two sizes show how many are lost.
    """

    def cells(side: int) -> int:
        sized = given.model_copy(update={"size": (side, side)})
        with borrowed(module):
            batch = as_batch(module, sized.apply(Image.new("RGB", (side, side))))
            return in_fastest_layout(partial(call, module), batch).shape[-1]

    def loses_margins(least: int) -> bool:
        side = math.ceil(least / given.multiple) * given.multiple
        try:
            kept = cells(side)
            lost = 0 if kept >= side else cells(2 * side) - 2 * kept
        except XaiError:  # A model that takes only one size cannot be measured so.
            return False
        return lost > max(1, _HARMLESS_MARGINS * (kept + lost))

    if all(map(loses_margins, _EVEN_SIDES)):
        raise XaiError(
            _(
                "%(source)s gives no logits for the image's margins, as with unpadded "
                "convolutions, so its maps and predictions would lie in the wrong place. Pad "
                "its convolutions.",
                source=source,
            )
        )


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
    raise XaiError(
        _(
            "%(source)s: %(failure)s Check the preprocessing's channels and size.",
            source=source,
            failure=failure,
        )
    )

"""Hugging Face image classification checkpoints."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from PIL import Image
from torch import nn
from transformers import AutoModelForImageClassification, PreTrainedConfig

from xai_core.errors import XaiError
from xai_core.language import gettext as _
from xai_core.loading.preprocessing import Preprocessing
from xai_core.loading.pretrained import colours, load_pretrained, processed

_PROBES = ((161, 100), (90, 137), (100, 103))
_RESAMPLINGS = ("bilinear", "bicubic", "lanczos", "nearest", "box", "hamming")
_ROUNDING = 1e-3


def is_checkpoint(source: str) -> bool:
    """By its configuration alone, which is transformers' or timm's."""
    try:
        config, _unused = PreTrainedConfig.get_config_dict(source)
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise XaiError(
            _(
                "%(source)s is no Hugging Face folder or name that loads: %(cause)s",
                source=source,
                cause=cause,
            )
        ) from error
    architectures = config.get("architectures") or ()
    return "pretrained_cfg" in config or any("ImageClassification" in a for a in architectures)


def load_checkpoint(
    source: str, given: Preprocessing
) -> tuple[nn.Module, Preprocessing, list[str]]:
    loader = AutoModelForImageClassification
    return load_pretrained(source, given, loader=loader, task="classification", sizes=_sizes)


def _sizes(processor: Any, source: str) -> dict[str, Any]:
    """The settings that give the processor's very pixels, on noise of several shapes.

    Its attributes do not say: ConvNeXt's, for one, crops while `do_center_crop` is off.
    """
    random = np.random.default_rng(0)
    pictures = [Image.fromarray(random.integers(0, 256, (h, w, 3), np.uint8)) for w, h in _PROBES]
    expected = [processed(processor, picture) for picture in pictures]
    scaling = colours(processor)
    stated = getattr(processor, "resample", None)
    resamplings = _RESAMPLINGS if stated is None else [Image.Resampling(stated).name.lower()]
    for resample, sizing in product(resamplings, _sizings(*expected[0].shape[:0:-1])):
        ours = Preprocessing(**scaling, **sizing, resample=resample)
        found = (ours.apply(picture).numpy() for picture in pictures)
        if all(map(_is_same, found, expected)):
            return {**sizing, "resample": resample}
    raise XaiError(
        _("%(source)s: its image processor sizes pages in its own way. Give a size.", source=source)
    )


def _sizings(width: int, height: int) -> Iterator[dict[str, Any]]:
    """Every usual way to arrive at this size."""
    yield from ({}, {"size": (width, height)}, {"shortest_edge": min(width, height)})
    for margin, rounding in product(range(max(width, height) // 2 + 1), ("down", "even")):
        crop = {"crop": (width, height), "crop_rounding": rounding}
        yield {"shortest_edge": max(width, height) + margin, **crop}
        yield {"size": (width + margin, height + margin), **crop}


def _is_same(ours: np.ndarray, theirs: np.ndarray) -> bool:
    return ours.shape == theirs.shape and np.abs(ours - theirs).max() <= _ROUNDING * np.ptp(theirs)

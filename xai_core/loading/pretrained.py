"""Hugging Face checkpoints of image models, and what their image processors do to a picture."""

from collections.abc import Callable
from typing import Any

import numpy as np
import transformers
from PIL import Image
from safetensors import SafetensorError
from torch import nn
from transformers import AutoImageProcessor

from xai_core.errors import XaiError
from xai_core.language import gettext as _
from xai_core.loading.preprocessing import Preprocessing

_PRIMARIES = ("black", "red", "lime", "blue")
PROBE_SIZE = (150, 100)
Sizes = Callable[[Any, str], dict[str, Any]]
"""From a processor and its checkpoint's name, to the settings that size a picture as it does."""


def load_pretrained(
    source: str, given: Preprocessing, *, loader: Any, task: str, sizes: Sizes
) -> tuple[nn.Module, Preprocessing, list[str]]:
    """The model, its preprocessing and its class names. No code from the checkpoint is run."""
    transformers.logging.disable_progress_bar()
    try:
        module, report = loader.from_pretrained(
            source, trust_remote_code=False, output_loading_info=True
        )
    except (OSError, ValueError, RuntimeError, ImportError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise XaiError(
            _(
                "%(source)s is not a %(task)s checkpoint that loads: %(cause)s",
                source=source,
                task=task,
                cause=cause,
            )
        ) from error
    if missing := sorted(report["missing_keys"]):
        raise XaiError(
            _(
                "%(source)s has no weights for %(name)s, which would be random. Use a checkpoint "
                "trained for %(task)s.",
                source=source,
                name=missing[0],
                task=task,
            )
        )
    labels = module.config.id2label
    preprocessing = _preprocessing(source, module.config, given, sizes)
    return module, preprocessing, [labels[index] for index in sorted(labels)]


def _preprocessing(source: str, config: Any, given: Preprocessing, sizes: Sizes) -> Preprocessing:
    """What the checkpoint's image processor does to a page, wherever `given` sets nothing."""
    changes = given.model_dump(exclude_unset=True)
    if changes.keys() == Preprocessing.model_fields.keys():
        return given
    try:
        processor = _processor(source, config)
        own = colours(processor) | ({} if given.size else sizes(processor, source))
        return given.over(Preprocessing(**own))
    except XaiError:
        raise
    except (ValueError, ImportError, TypeError, KeyError) as error:
        if {"mean", "std"} <= changes.keys():
            return given
        raise XaiError(
            _(
                "%(source)s has no image processor that runs here, so its input is not known. Give "
                "its mean, std and size. %(cause)s",
                source=source,
                cause=str(error).strip().splitlines()[0],
            )
        ) from error


def _processor(source: str, config: Any) -> Any:
    """A checkpoint that was saved without one gets its architecture's, at the page's size."""
    try:
        return AutoImageProcessor.from_pretrained(source, trust_remote_code=False, backend="pil")
    except OSError:
        backends: Any = transformers.IMAGE_PROCESSOR_MAPPING[type(config)]
        return backends["pil"](do_resize=False, do_center_crop=False)


def processed(processor: Any, picture: Image.Image) -> np.ndarray:
    return np.asarray(processor(picture)["pixel_values"][0], float)


def colours(processor: Any) -> dict[str, Any]:
    """Measured, since each processor has its own defaults and its own order of steps."""
    plain = (processed(processor, Image.new("RGB", PROBE_SIZE, colour)) for colour in _PRIMARIES)
    # The middle pixel, since the edges may be padding.
    black, *primaries = (image[:, image.shape[1] // 2, image.shape[2] // 2] for image in plain)
    rises = np.array(primaries) - black
    is_bgr = not rises[0, 0]
    if is_bgr:
        black, rises = black[::-1], rises[:, ::-1]
    std = 1 / rises.diagonal()
    # Single precision leaves 0.229 as 0.22900001.
    mean, std = ([float(f"{value:.6g}") + 0 for value in some] for some in (-black * std, std))
    return {"mean": mean, "std": std, "bgr": is_bgr}

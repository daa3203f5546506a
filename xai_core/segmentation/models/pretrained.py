"""Hugging Face semantic segmentation checkpoints, such as SegFormer's."""

from typing import Any

import numpy as np
import transformers
from PIL import Image
from safetensors import SafetensorError
from torch import nn
from transformers import AutoImageProcessor, AutoModelForSemanticSegmentation

from xai_core.errors import XaiError
from xai_core.loading.preprocessing import Preprocessing

_PRIMARIES = ("black", "red", "lime", "blue")
_PROBE_SIZE = (150, 100)


def load_pretrained(
    source: str, given: Preprocessing
) -> tuple[nn.Module, Preprocessing, list[str]]:
    """The model, its preprocessing and its class names. No code from the checkpoint is run."""
    transformers.logging.disable_progress_bar()
    try:
        module, report = AutoModelForSemanticSegmentation.from_pretrained(
            source, trust_remote_code=False, output_loading_info=True
        )
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        cause = str(error).splitlines()[0]
        raise XaiError(f"{source} is not a segmentation checkpoint that loads: {cause}") from error
    if missing := sorted(report["missing_keys"]):
        raise XaiError(
            f"{source} has no weights for {missing[0]}, which would be random. "
            "Use a checkpoint trained for segmentation."
        )
    labels = module.config.id2label
    preprocessing = _preprocessing(source, module.config, given)
    return module, preprocessing, [labels[index] for index in sorted(labels)]


def _preprocessing(source: str, config: Any, given: Preprocessing) -> Preprocessing:
    """What the checkpoint's image processor does to a page, wherever `given` sets nothing."""
    changes = given.model_dump(exclude_unset=True)
    if changes.keys() == Preprocessing.model_fields.keys():
        return given
    try:
        processor = _processor(source, config)
        _keep_whole(processor)
        own = _colours(processor) | ({} if given.size else _sizes(processor, source))
        return Preprocessing(**own | changes)
    except XaiError:
        raise
    except (ValueError, ImportError, TypeError, KeyError) as error:
        if {"mean", "std"} <= changes.keys():
            return given
        raise XaiError(
            f"{source} has no image processor that runs here, so its input is not known. Give its "
            f"mean, std and size. {str(error).strip().splitlines()[0]}"
        ) from error


def _processor(source: str, config: Any) -> Any:
    """A checkpoint that was saved without one gets its architecture's, at the page's size."""
    try:
        return AutoImageProcessor.from_pretrained(source, trust_remote_code=False, backend="pil")
    except OSError:
        backends: Any = transformers.IMAGE_PROCESSOR_MAPPING[type(config)]
        return backends["pil"](do_resize=False, do_center_crop=False)


def _keep_whole(processor: Any) -> None:
    """Maps must cover the page and nothing else, so a crop's size is reached by resizing."""
    keeps_shape = processor.do_resize and dict(processor.size).get("shortest_edge")
    if processor.do_center_crop and not keeps_shape:
        processor.do_resize, processor.size = True, processor.crop_size
    processor.do_center_crop = processor.do_pad = False


def _processed(processor: Any, colour: str) -> np.ndarray:
    return np.asarray(processor(Image.new("RGB", _PROBE_SIZE, colour))["pixel_values"][0], float)


def _colours(processor: Any) -> dict[str, Any]:
    """Measured, since each processor has its own defaults and its own order of steps."""
    black, *primaries = (_processed(processor, colour)[:, 0, 0] for colour in _PRIMARIES)
    rises = np.array(primaries) - black
    is_bgr = not rises[0, 0]
    if is_bgr:
        black, rises = black[::-1], rises[:, ::-1]
    std = 1 / rises.diagonal()
    # Single precision leaves 0.229 as 0.22900001.
    mean, std = ([float(f"{value:.6g}") + 0 for value in some] for some in (-black * std, std))
    return {"mean": mean, "std": std, "bgr": is_bgr}


def _sizes(processor: Any, source: str) -> dict[str, Any]:
    size = dict(processor.size or {}) if processor.do_resize else {}
    sizes: dict[str, Any] = {"resample": Image.Resampling(processor.resample).name.lower()}
    if size.get("shortest_edge"):
        sizes["shortest_edge"] = size["shortest_edge"]
    elif size.get("width"):
        sizes["size"] = size["width"], size["height"]
    ours = Preprocessing(**sizes).input_size(_PROBE_SIZE)
    if ours[::-1] != _processed(processor, "black").shape[1:] or size.get("longest_edge"):
        raise XaiError(f"{source}: its image processor sizes pages in its own way. Give a size.")
    return sizes

"""Hugging Face semantic segmentation checkpoints, such as SegFormer's."""

from typing import Any

from PIL import Image
from torch import nn
from transformers import AutoModelForSemanticSegmentation

from xai_core.errors import XaiError
from xai_core.language import gettext as _
from xai_core.loading.preprocessing import Preprocessing
from xai_core.loading.pretrained import PROBE_SIZE, load_pretrained, processed


def load_segmenter(source: str, given: Preprocessing) -> tuple[nn.Module, Preprocessing, list[str]]:
    loader = AutoModelForSemanticSegmentation
    return load_pretrained(source, given, loader=loader, task="segmentation", sizes=_sizes)


def _keep_whole(processor: Any) -> None:
    """Maps must cover the page and nothing else, so a crop's size is reached by resizing."""
    keeps_shape = processor.do_resize and dict(processor.size).get("shortest_edge")
    if processor.do_center_crop and not keeps_shape:
        processor.do_resize, processor.size = True, processor.crop_size
    processor.do_center_crop = processor.do_pad = False


def _sizes(processor: Any, source: str) -> dict[str, Any]:
    _keep_whole(processor)
    size = dict(processor.size or {}) if processor.do_resize else {}
    sizes: dict[str, Any] = {"resample": Image.Resampling(processor.resample).name.lower()}
    if size.get("shortest_edge"):
        sizes["shortest_edge"] = size["shortest_edge"]
    elif size.get("width"):
        sizes["size"] = size["width"], size["height"]
    ours = Preprocessing(**sizes).resized(PROBE_SIZE)
    theirs = processed(processor, Image.new("RGB", PROBE_SIZE))
    if ours[::-1] != theirs.shape[1:] or size.get("longest_edge"):
        raise XaiError(
            _(
                "%(source)s: its image processor sizes pages in its own way. Give a size.",
                source=source,
            )
        )
    return sizes

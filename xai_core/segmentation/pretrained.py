"""Hugging Face semantic segmentation checkpoints, such as SegFormer's."""

from safetensors import SafetensorError
from torch import nn
from transformers import AutoModelForSemanticSegmentation
from transformers.image_processing_base import ImageProcessingMixin

from xai_core.errors import XaiError
from xai_core.segmentation.preprocessing import Preprocessing

_IMAGENET = Preprocessing(mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225))


def load_pretrained(source: str) -> tuple[nn.Module, Preprocessing, list[str]]:
    """The model, its preprocessing and its class names. No code from the checkpoint is run."""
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
    return module, _preprocessing(source), [labels[index] for index in sorted(labels)]


def _preprocessing(source: str) -> Preprocessing:
    # The settings are read as data: the processors themselves need torchvision, and crop or pad.
    try:
        settings, _ = ImageProcessingMixin.get_image_processor_dict(source)
    except OSError:
        return _IMAGENET
    if settings.get("do_flip_channel_order"):
        raise XaiError(f"{source} takes BGR images. Wrap it in a factory that swaps the channels.")
    size = settings.get("size") if settings.get("do_resize", True) else None
    if isinstance(size, dict):
        size = (size["width"], size["height"]) if "width" in size else None
    elif size:
        size = (size, size)
    if not settings.get("do_normalize", True):
        return Preprocessing(size=size)
    mean, std = settings.get("image_mean", _IMAGENET.mean), settings.get("image_std", _IMAGENET.std)
    return Preprocessing(mean=mean, std=std, size=size)

"""A segmentation model's logits and labels, at the image's size."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from xai_core.engine.borrowing import borrowed
from xai_core.engine.inference import as_batch, call, in_fastest_layout


def at_size(logits: Tensor, size: torch.Size) -> Tensor:
    """Resize logits bilinearly, as the makers of models with small outputs do."""
    if logits.shape[2:] == size:
        return logits
    resized: Tensor = functional.interpolate(logits, size=size, mode="bilinear")
    return resized


def image_logits(model: nn.Module, batch: Tensor) -> Tensor:
    """Logits at the images' own size. They carry a gradient only if the batch asks for one."""
    with borrowed(model):
        return at_size(in_fastest_layout(lambda copy: call(model, copy), batch), batch.shape[2:])


def predict(model: nn.Module, image: Tensor) -> Tensor:
    """The `(H, W)` predicted classes of a `(C, H, W)` image, on the CPU."""
    return image_logits(model, as_batch(model, image))[0].argmax(0).cpu()


def dice(predicted: Tensor, original: Tensor, classes: int) -> Tensor:
    """Each class's Dice between two label maps; 0 for a class in neither."""
    pairs = (predicted * classes + original).flatten()
    counts = torch.bincount(pairs, minlength=classes**2).view(classes, classes).double()
    return 2 * counts.diagonal() / (counts.sum(0) + counts.sum(1)).clamp(min=1)

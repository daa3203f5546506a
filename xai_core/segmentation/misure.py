"""MiSuRe: the smallest part of the image that still gives a class's prediction."""

import torch
from scipy.ndimage import distance_transform_edt
from torch import Tensor, nn

from xai_core.engine.borrowing import borrowed
from xai_core.errors import XaiError
from xai_core.language import gettext as _
from xai_core.segmentation.catalogue import MisureSettings
from xai_core.segmentation.predictions import image_logits

_GROWTH_PIXELS, _GROWTH_FACTOR = 3, 1.25
_FAINT = 0.2  # A network can still read a dimmed pixel, so a faint one is removed outright.


def _dice(found: Tensor, region: Tensor) -> Tensor:
    return 2 * (found * region).sum() / (found.sum() + region.sum()).clamp(min=1)


def sufficient_region(
    model: nn.Module, batch: Tensor, region: Tensor, index: int, *, dice: float
) -> Tensor:
    """Dilate the predicted region until the image, cut to it, gives the class back."""
    distance = torch.from_numpy(distance_transform_edt(~region.cpu().numpy())).to(batch.device)
    radius = 0.0
    while not (mask := distance <= radius).all():
        if _dice(image_logits(model, batch * mask)[0].argmax(0) == index, region) >= dice:
            break
        radius = max(radius + _GROWTH_PIXELS, radius * _GROWTH_FACTOR)
    return mask


def _loss(mask: Tensor, probability: Tensor, region: Tensor, settings: MisureSettings) -> Tensor:
    variation = sum(mask.diff(dim=axis).abs().pow(3).sum() for axis in (0, 1)) / mask.numel()
    return (
        settings.foreground * (1 - _dice(probability, region))
        + settings.background * (1 - _dice(1 - probability, ~region))
        + settings.sparsity * mask.mean()
        + settings.total_variation * variation
    )


def misure_map(
    model: nn.Module, batch: Tensor, region: Tensor, index: int, *, settings: MisureSettings
) -> Tensor:
    """A mask in [0, 1], optimised from the sufficient region with soft Dice."""
    if not region.any():
        return torch.zeros_like(batch[0, 0])
    with borrowed(model):
        region = region.clone()
        allowed = sufficient_region(model, batch, region, index, dice=settings.dice)
        mask = allowed.to(batch).requires_grad_()
        # A pixel's share of a mean is tiny on a large page; Adam's usual ε would swamp it.
        optimiser = torch.optim.Adam([mask], lr=settings.learning_rate, eps=1e-16)
        for _step in range(settings.steps):
            probability = image_logits(model, batch * mask)[0].softmax(0)[index]
            if not probability.requires_grad:
                raise XaiError(_("misure cannot be computed: no gradient flows to the input."))
            optimiser.zero_grad()
            _loss(mask, probability, region, settings).backward(inputs=[mask])
            optimiser.step()
            with torch.no_grad():
                mask.clamp_(0, 1).mul_(allowed & (mask >= _FAINT))
    return mask.detach()

"""The model and the page that both sides are measured on."""

import numpy as np
import torch
from torch import Tensor, nn

from xai_core.maps.control import smooth_noise
from xai_core.segmentation.models.unet import UNet, build_unet

NARROW = "narrow"
"""S-U-Net with a quarter of its channels, on which the sweep's shortcuts gain least."""


def page(width: int, height: int) -> Tensor:
    """Blobs of colour with a grain. An untrained model's classes are scattered all over it."""
    blobs = np.stack([smooth_noise((height, width), channel) for channel in range(3)])
    grain = torch.rand(3, height, width, generator=torch.Generator().manual_seed(0))
    return 0.8 * torch.from_numpy(blobs).sigmoid() + 0.2 * grain


@torch.no_grad()
def unet(architecture: str, classes: int) -> UNet:
    """An untrained U-Net whose statistics and head are set so that it predicts every class."""
    torch.manual_seed(0)
    if architecture == NARROW:
        model = UNet(classes, widths=(16, 32, 64, 128, 256), convolutions=2)
    else:
        model = build_unet(architecture, classes)
    sample = page(64, 96)[None]
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1
    model(sample)
    model.eval()
    assert model.head.bias is not None
    model.head.bias.sub_(model(sample).mean((0, 2, 3)) - 2)
    return model


def at_best(model: nn.Module, image: Tensor) -> tuple[nn.Module, Tensor]:
    """Frozen and channels-last, which is how a CPU runs convolutions fastest."""
    layout = torch.channels_last
    model.requires_grad_(False).to(memory_format=layout)  # type: ignore[call-overload]
    return model, image[None].contiguous(memory_format=layout)[0]

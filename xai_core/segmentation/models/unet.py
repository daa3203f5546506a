"""The two U-Nets of the SegClarity paper (§4.2).

Every pooling and ReLU is a module of its own and is used once, which is what Captum's LRP and
DeepLIFT need.
"""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from xai_core.errors import XaiError
from xai_core.language import gettext as _
from xai_core.segmentation.models.architectures import ARCHITECTURES


def _block(inputs: int, outputs: int, convolutions: int) -> nn.Sequential:
    block = nn.Sequential()
    for channels in [inputs] + [outputs] * (convolutions - 1):
        block.extend(
            [nn.Conv2d(channels, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()]
        )
    return block


class UNet(nn.Module):
    """Maps `(N, 3, H, W)` images in [0, 1] to `(N, classes, H, W)` logits, for any H and W."""

    ends_in_logits = True

    def __init__(self, classes: int, *, widths: Sequence[int], convolutions: int) -> None:
        super().__init__()
        down = list(pairwise([3, *widths[:-1]]))
        up = list(pairwise(reversed(widths)))
        self.enc = nn.ModuleList(_block(a, b, convolutions) for a, b in down)
        self.pool = nn.ModuleList(nn.MaxPool2d(2, ceil_mode=True) for _ in down)
        self.bottleneck = _block(widths[-2], widths[-1], convolutions)
        self.up = nn.ModuleList(nn.ConvTranspose2d(a, b, 2, stride=2) for a, b in up)
        self.dec = nn.ModuleList(_block(2 * b, b, convolutions) for _, b in up)
        self.head = nn.Conv2d(widths[0], classes, 1)

    def forward(self, x: Tensor) -> Tensor:
        skips = []
        for enc, pool in zip(self.enc, self.pool, strict=True):
            skips.append(enc(x))
            x = pool(skips[-1])
        x = self.bottleneck(x)
        for up, dec in zip(self.up, self.dec, strict=True):
            skip = skips.pop()
            x = up(x)
            if x.shape[2:] != skip.shape[2:]:
                x = x[:, :, : skip.shape[2], : skip.shape[3]]
            x = dec(torch.cat([skip, x], dim=1))
        logits: Tensor = self.head(x)
        return logits


def build_unet(architecture: str, classes: int) -> UNet:
    """Make an untrained `l-unet` or `s-unet`."""
    if architecture not in ARCHITECTURES:
        raise XaiError(
            _(
                "%(architecture)r is not one of %(choices)s.",
                architecture=architecture,
                choices=", ".join(ARCHITECTURES),
            )
        )
    widths, convolutions = ARCHITECTURES[architecture]
    return UNet(classes, widths=widths, convolutions=convolutions)

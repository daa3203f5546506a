"""A decoder's convolutions, run backwards with less work than autograd would do.

Two things save most of a U-Net's backward pass. Channels that come from the encoder are left out
unless a layer there is asked for. And a transposed convolution is folded into the convolution
after it, so that the gradient between them, the largest tensor of all, is never made.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from xai_core.engine.steps import Pull, notes

Size = int | Sequence[int]


def pair(value: Size) -> tuple[int, int]:
    return (value, value) if isinstance(value, int) else (value[0], value[-1])


@dataclass(frozen=True)
class Tiling:
    """A transposed convolution whose windows neither overlap nor leave gaps."""

    source: Tensor
    version: int
    weight: Tensor


def tiling(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Size = 1,
    padding: Size = 0,
    output_padding: Size = 0,
    groups: int = 1,
    dilation: Size = 1,
) -> Tiling | None:
    """From the arguments of `conv_transpose2d`."""
    found = (*map(pair, (stride, padding, output_padding, dilation)), groups)
    tiles = found == (tuple(weight.shape[2:]), (0, 0), (0, 0), (1, 1), 1)
    return Tiling(x, x._version, weight) if tiles else None


class Shortcut(NamedTuple):
    pull: Pull
    sources: list[Tensor]
    is_pointwise: bool
    """Whether it has one source, and reads each pixel of it alone."""


def shortcut(
    parts: Sequence[Tensor],
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Size = 1,
    padding: str | Size = 0,
    dilation: Size = 1,
    groups: int = 1,
) -> Shortcut | None:
    """The backward step and sources of `conv2d` on `parts` joined by channel, if it is plain."""
    if isinstance(padding, str) or pair(stride) != (1, 1) or groups != 1:
        return None
    sides = zip(weight.shape[2:], pair(dilation), pair(padding), strict=True)
    margins = [(size - 1) * spacing - pad for size, spacing, pad in sides]
    if min(margins) < 0:
        return None
    sources, routes = [], []
    for part, block in zip(parts, weight.split([p.shape[1] for p in parts], 1), strict=True):
        if not part.requires_grad:
            continue
        kernel, leap, spacing = block.transpose(0, 1).flip(2, 3), (1, 1), pair(dilation)
        tiled = notes(part).get("tiling")
        if tiled and tiled.source._version == tiled.version:
            kernel = functional.conv_transpose2d(tiled.weight, kernel, dilation=spacing)
            part, leap, spacing = tiled.source, tiled.weight.shape[2:], (1, 1)
        sources.append(part)
        routes.append((kernel.contiguous(memory_format=torch.channels_last), leap, spacing))

    def pull(gradient: Tensor, _: bool) -> list[Tensor]:
        return [
            functional.conv2d(gradient, kernel, None, leap, margins, spacing)
            for kernel, leap, spacing in routes
        ]

    return Shortcut(pull, sources, [route[0].shape[2:] for route in routes] == [(1, 1)])

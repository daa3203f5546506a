"""A decoder's convolutions, run backwards with less work than autograd would do.

Three things save most of a U-Net's backward pass. Channels that come from the encoder are left out
unless a layer there is asked for. Upsampling is folded into the convolution after it, so that
the gradient between them, the largest tensor of all, is never made. And wide layers use
Winograd's algorithm. The forward pass does not, as its rounding would flip ReLUs.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from xai_core.engine import winograd
from xai_core.engine.kernels import Kernel
from xai_core.engine.steps import Function, Operation, notes, step

Size = int | Sequence[int]


def pair(value: Size) -> tuple[int, int]:
    return (value, value) if isinstance(value, int) else (value[0], value[-1])


@dataclass(frozen=True)
class Tiling:
    """A transposed convolution whose windows neither overlap nor leave gaps."""

    source: Tensor
    version: int
    weight: Tensor
    """With one channel, it serves each channel by itself."""

    def before(self, turned: Tensor, dilation: tuple[int, int]) -> Tensor:
        """One backward kernel for this and for the convolution after it, whose own is `turned`."""
        taps = turned.reshape(self.weight.shape[1], -1, *turned.shape[2:])
        both = functional.conv_transpose2d(self.weight, taps, dilation=dilation)
        return both.reshape(-1, turned.shape[1], *both.shape[2:])


def _transposed(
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


def _doubling(x: Tensor, enlarged: Tensor, options: Mapping[str, Any]) -> Tiling | None:
    """From a call of `interpolate`, if it makes four copies of each pixel."""
    doubles = enlarged.shape[2:] == (2 * x.shape[2], 2 * x.shape[3])
    if doubles and options["mode"] == "nearest" and options["scale_factor"] in (None, 2, (2, 2)):
        return Tiling(x, x._version, x.new_ones(1, 1, 2, 2))
    return None


def upsampled(func: Function, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Tensor | None:
    """Make this call if it may give a tiling, and note which."""
    x, result = args[0], None
    if func is torch.conv_transpose2d:
        result = func(*args, **kwargs)
        notes(result)["tiling"] = _transposed(*args, **kwargs)
    elif func is functional.interpolate:
        result = func(*args, **kwargs)
        notes(result)["tiling"] = _doubling(x, result, kwargs)
    elif func is functional.pad and not any(args[1]):
        # Many U-Nets pad what they have upsampled, which mostly fits already.
        result = step(lambda: func(*args, **kwargs), _unchanged, x)
        notes(result)["tiling"] = notes(x).get("tiling")
    return result


def _unchanged(gradient: Tensor, owns: bool) -> list[Tensor]:
    return [gradient if owns else gradient.clone()]


class Shortcut:
    """A convolution's backward step: a kernel from its output's gradient to each source's."""

    def __init__(self, kernels: Sequence[Kernel]) -> None:
        self.kernels = kernels
        self._fastest: list[Operation] = []

    @property
    def is_pointwise(self) -> bool:
        """Whether it has one source, and reads each pixel of it alone."""
        return [kernel.weight.shape[2:] for kernel in self.kernels] == [(1, 1)]

    def pull(self, gradient: Tensor, _: bool) -> list[Tensor]:
        if not self._fastest:
            self._fastest = [winograd.fastest(kernel, gradient.shape) for kernel in self.kernels]
        return [convolve(gradient) for convolve in self._fastest]


def plain(
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Size = 1,
    padding: str | Size = 0,
    dilation: Size = 1,
    groups: int = 1,
) -> Kernel | None:
    """From the arguments of `conv2d`, unless it has strides, groups or unusual padding."""
    spans = Kernel(weight, dilation=pair(dilation)).spans
    if padding == "same" and not any(span % 2 for span in spans):
        padding = [span // 2 for span in spans]
    if isinstance(padding, str) or pair(stride) != (1, 1) or groups != 1:
        return None
    if any(pad > span for pad, span in zip(pair(padding), spans, strict=True)):
        return None
    return Kernel(weight, (1, 1), pair(padding), pair(dilation))


def shortcut(parts: Sequence[Tensor], kernel: Kernel) -> tuple[Shortcut, list[Tensor]]:
    """The backward step and sources of a `plain` kernel on `parts` joined by channel."""
    margins = pair([span - pad for span, pad in zip(kernel.spans, kernel.padding, strict=True)])
    blocks = kernel.weight.split([part.shape[1] for part in parts], 1)
    sources, kernels = [], []
    for part, block in zip(parts, blocks, strict=True):
        if not part.requires_grad:
            continue
        turned, leap, spacing = block.transpose(0, 1).flip(2, 3), (1, 1), kernel.dilation
        tiled = notes(part).get("tiling")
        if tiled and tiled.source._version == tiled.version:
            turned = tiled.before(turned, spacing)
            part, leap, spacing = tiled.source, pair(tiled.weight.shape[2:]), (1, 1)
        turned = turned.contiguous(memory_format=torch.channels_last)
        sources.append(part)
        kernels.append(Kernel(turned, leap, margins, spacing))
    return Shortcut(kernels), sources

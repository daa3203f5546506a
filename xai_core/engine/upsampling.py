"""Upsampling, run backwards in one step with the convolution after it.

The gradient between the two, the largest tensor of all, is never made, and the multiplications
are done at the smaller size.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from xai_core.engine.kernels import Kernel, Size, as_images, as_rows, pair
from xai_core.engine.steps import Function, Operation, notes, step


class Upsampling(NamedTuple):
    source: Tensor
    version: int
    fold: Callable[[Kernel], Operation]
    """From the next convolution's backward kernel, the step from its gradient to the source's."""


def upsampling_of(x: Tensor) -> Upsampling | None:
    """What made x, unless its source has changed since."""
    found: Upsampling | None = notes(x).get("upsampling")
    return found if found and found.source._version == found.version else None


def upsampled(func: Function, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Tensor | None:
    """Make this call if it may be an upsampling, and note how to fold it."""
    x = args[0]
    if func is functional.pad and not any(args[1]):
        # Many U-Nets pad what they have upsampled, which mostly fits already.
        padded = step(lambda: func(*args, **kwargs), _unchanged, x)
        notes(padded)["upsampling"] = upsampling_of(x)
        return padded
    if func not in (torch.conv_transpose2d, functional.interpolate):
        return None
    result: Tensor = func(*args, **kwargs)
    is_transposed = func is torch.conv_transpose2d
    fold = _transposed(*args, **kwargs) if is_transposed else _interpolated(x, result, kwargs)
    if fold:
        notes(result)["upsampling"] = Upsampling(x, x._version, fold)
    return result


def _unchanged(gradient: Tensor, owns: bool) -> list[Tensor]:
    return [gradient if owns else gradient.clone()]


def _transposed(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Size = 1,
    padding: Size = 0,
    output_padding: Size = 0,
    groups: int = 1,
    dilation: Size = 1,
) -> Callable[[Kernel], Operation] | None:
    """From the arguments of `conv_transpose2d`, if its windows neither overlap nor leave gaps."""
    found = (*map(pair, (stride, padding, output_padding, dilation)), groups)
    tiles = found == (tuple(weight.shape[2:]), (0, 0), (0, 0), (1, 1), 1)
    return partial(_fold_tiles, weight) if tiles else None


def _interpolated(
    x: Tensor, result: Tensor, options: Mapping[str, Any]
) -> Callable[[Kernel], Operation] | None:
    # With any other factor, the sizes alone would not say where the pixels are taken.
    if options["scale_factor"] not in (None, 2, (2, 2)) or options.get("antialias"):
        return None
    before, after = x.shape[2:], result.shape[2:]
    is_larger = after.numel() >= 3 * before.numel()
    if options["mode"] == "nearest" and after == (2 * before[0], 2 * before[1]):
        return partial(_fold_tiles, x.new_ones(1, 1, 2, 2))
    if options["mode"] == "bilinear" and x.is_cpu and len(x) == 1 and is_larger:
        return partial(_fold_bilinear, before, after, options["align_corners"])
    return None


def _fold_tiles(tile: Tensor, kernel: Kernel) -> Kernel:
    """A `tile` with one channel serves each channel by itself."""
    taps = kernel.weight.reshape(tile.shape[1], -1, *kernel.weight.shape[2:])
    both = functional.conv_transpose2d(tile, taps, dilation=kernel.dilation)
    weight = both.reshape(-1, kernel.weight.shape[1], *both.shape[2:])
    weight = weight.contiguous(memory_format=torch.channels_last)
    return Kernel(weight, pair(tile.shape[2:]), kernel.padding)


def _fold_bilinear(
    before: torch.Size, after: torch.Size, corners: bool | None, kernel: Kernel
) -> Operation:
    """The gradient is shrunk once for each tap of the kernel, first down and then across."""
    (height, width), (down, across) = before, kernel.weight.shape[2:]
    rows, row_shares = _shrinking(height, after[0], corners, kernel, axis=0)
    columns, column_shares = _shrinking(width, after[1], corners, kernel, axis=1)
    wide = after[1] + kernel.spans[1] - 2 * kernel.padding[1]
    starts = torch.arange(height * down, dtype=torch.int32).view(height, 1, down, 1, 1) * wide
    pixels = starts + columns.view(width, 1, across, -1)
    shares = column_shares.view(width, 1, across, -1).expand_as(pixels).flatten(0, 3)
    pixels = pixels.flatten(0, 3)
    every_tap = Kernel(kernel.weight.permute(0, 2, 3, 1).flatten(1)[:, :, None, None])

    def pull(gradient: Tensor) -> Tensor:
        lines = as_rows(gradient).view(gradient.shape[2], -1)
        lines = functional.embedding_bag(rows, lines, per_sample_weights=row_shares, mode="sum")
        taps = functional.embedding_bag(
            pixels, lines.view(-1, gradient.shape[1]), per_sample_weights=shares, mode="sum"
        )
        return every_tap(as_images(taps.view(height * width, -1), height, width))

    return pull


def _shrinking(
    small: int, large: int, corners: bool | None, kernel: Kernel, *, axis: int
) -> tuple[Tensor, Tensor]:
    """For each small position and tap: the gradient's positions that reach it, and how much."""
    probe = torch.eye(small, dtype=kernel.weight.dtype)[None]
    shares = functional.interpolate(probe, large, mode="linear", align_corners=corners)[0]
    shares, places = shares.topk(int(shares.count_nonzero(1).max()), sorted=False)
    span, margin = kernel.spans[axis], kernel.padding[axis]
    places = places[:, None] + torch.arange(0, span + 1, kernel.dilation[axis])[:, None] - margin
    inside = places.clamp(0, large + span - 2 * margin - 1)
    return inside.int().flatten(0, 1), (shares[:, None] * (inside == places)).flatten(0, 1)

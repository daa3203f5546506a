"""Wide convolutions with as little as a quarter of the multiplications, after Lavin and Gray.

Each 4 × 4 tile of the output is Aᵀ[(G k Gᵀ) ⊙ (Bᵀ d B)]A, for the kernel k and the input's window
d. The transforms of d and of the product are weighted sums of whole pixels, which `embedding_bag`
makes in one pass. The products, summed over channels, are one grouped 1 × 1 convolution.

The result differs from `conv2d`'s by rounding alone: about 1e-6 of the values around it.
"""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from math import ceil, prod
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from xai_core.engine.kernels import Kernel, Sides, as_images, as_rows

_TILE = 4
# In pairs of opposite sign, which make many weights zero, and near 1, which keeps rounding small.
_POINTS = (0, 0.625, -0.625, 1.5, -1.5)
# With fewer channels the images' transforms cost what is saved. With fewer tiles, the kernel's.
_LEAST_CHANNELS, _LEAST_TILES = 64, 48
_BAND_TILES = 256  # Few enough to stay in the processor's cache from one step to the next.

_Sums = Callable[[Tensor], Tensor]
_Windows = tuple[tuple[int, ...], ...]
"""For each tile along an axis, the positions that it covers, with -1 for those off the image."""


def fastest(kernel: Kernel, shape: torch.Size) -> Callable[[Tensor], Tensor]:
    """The kernel or its `Winograd`, whichever is faster for many batches of this shape."""
    weight, pixels = kernel.weight, shape[0] * prod(kernel.output_size(shape[2:]))
    suits = (
        (weight.shape[2:], kernel.stride) in (((3, 3), (1, 1)), ((4, 4), (2, 2)))
        and kernel.dilation == (1, 1)
        and shape[3] % kernel.stride[1] == 0
        and min(weight.shape[:2]) >= _LEAST_CHANNELS
        and pixels >= _LEAST_TILES * _TILE**2
        and weight.is_cpu
        and weight.dtype == torch.float32
        and torch.backends.mkldnn.is_available()
        and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    )
    return Winograd(kernel, shape) if suits else kernel


class Winograd:
    """A 3 × 3 kernel, or a 4 × 4 with a stride of 2, on batches of one shape and with no graph."""

    def __init__(self, kernel: Kernel, shape: torch.Size) -> None:
        self._kernel, self._size = kernel, kernel.output_size(shape[2:])
        window = (kernel.weight.shape[2], kernel.stride[0], kernel.padding)
        self._tiles, self._bands = _bands(shape[0], shape[2:], self._size, *window)
        cells = kernel.by_cell()
        taps, _, self._channels, inputs = cells.shape
        _, g, _ = _matrices(taps)
        products = torch.kron(g, g).float() @ cells.reshape(taps**2, -1)
        self._layout = ([0, 0], [1, 1], [1, 1], len(products))
        # Unless it is in oneDNN's own order for this very size, it is copied in every call.
        self._weight = torch.ops.mkldnn._reorder_convolution_weight(
            products.view(-1, inputs, 1, 1),
            *self._layout,
            [1, len(products) * inputs, 1, self._tiles],
        )

    def __call__(self, images: Tensor) -> Tensor:
        rows = as_rows(images)
        reached = self._reached(as_images(rows.norm(dim=1, keepdim=True), *images.shape[2:]))
        result = rows.new_empty(len(reached), self._channels)
        for band in self._bands:
            if not reached[band.outputs].any():
                result[band.outputs] = 0
                continue
            windows = band.spread(rows[band.inputs]).view(self._tiles, -1)
            products = torch.ops.mkldnn._convolution_pointwise(
                as_images(windows, 1, self._tiles),
                self._weight,
                None,
                *self._layout,
                "none",
                [],
                "",
            )
            tiles = band.gather(as_rows(products).view(-1, self._channels))
            torch.mul(tiles, reached[band.outputs], out=result[band.outputs])
        return as_images(result, *self._size)

    def _reached(self, norms: Tensor) -> Tensor:
        """For each pixel of the output, 0 if it reads only zeros, and otherwise 1.

        Rounding leaks across a tile, and a map's percentiles depend on which of its values are 0.
        """
        kernel = self._kernel
        ones = torch.ones_like(kernel.weight[:1, :1])
        return Kernel(ones, kernel.stride, kernel.padding)(norms).view(-1, 1).sign_()


@cache
def _matrices(taps: int) -> list[Tensor]:
    """A, G and Bᵀ, by Toom–Cook: polynomials are evaluated at some points and at infinity."""
    size = _TILE + taps - 1

    def evaluation(terms: int) -> np.ndarray:
        finite = np.vander(_POINTS[: size - 1], terms, increasing=True)
        return np.vstack([finite, np.eye(terms)[-1]])

    interpolation = np.linalg.inv(evaluation(size)).T.round(12).copy()
    return [torch.tensor(each) for each in (evaluation(_TILE), evaluation(taps), interpolation)]


class _Band(NamedTuple):
    """Some rows of tiles, with the pixels that they read and write, and their two transforms."""

    inputs: slice
    outputs: slice
    spread: _Sums
    gather: _Sums


@lru_cache(32)
def _bands(
    images: int, before: Sides, after: Sides, side: int, stride: int, padding: Sides
) -> tuple[int, list[_Band]]:
    """How many tiles each band has room for, and the bands of the images stacked on each other."""
    taps, span = side // stride, (_TILE - 1) * stride + side
    down, across = (ceil(length / _TILE) for length in after)
    read = _windows(images, down, _TILE * stride, span, before[0], padding[0])
    written = _windows(images, down, _TILE, _TILE, after[0], 0)
    columns_read = _windows(1, across, _TILE * stride, span, before[1], padding[1])
    columns_written = _windows(1, across, _TILE, _TILE, after[1], 0)
    height = ceil(len(read) / ceil(len(read) * across / _BAND_TILES))
    bands = []
    for top in range(0, len(read), height):
        inputs, rows_read = _from_zero(read[top : top + height], before[1])
        outputs, rows_written = _from_zero(written[top : top + height], after[1])
        spread = _spread(rows_read, columns_read, taps, stride, height * across)
        gather = _gather(rows_written, columns_written, taps)
        bands.append(_Band(inputs, outputs, spread, gather))
    return height * across, bands


def _windows(images: int, tiles: int, leap: int, span: int, length: int, pad: int) -> _Windows:
    return tuple(
        tuple(image * length + at if 0 <= at < length else -1 for at in range(start, start + span))
        for image in range(images)
        for start in range(-pad, tiles * leap - pad, leap)
    )


def _from_zero(rows: _Windows, width: int) -> tuple[slice, _Windows]:
    """The pixels of these rows, and the rows counted from their first, so that bands are alike."""
    inside = [at for window in rows for at in window if at >= 0]
    first, last = min(inside), max(inside)
    shifted = tuple(tuple(max(at - first, -1) for at in window) for window in rows)
    return slice(first * width, (last + 1) * width), shifted


@lru_cache(32)
def _spread(rows: _Windows, columns: _Windows, taps: int, stride: int, tiles: int) -> _Sums:
    """Bᵀ d B of each tile, for each pixel of a cell by itself."""
    _, _, b = _matrices(taps)
    axis = torch.kron(b, torch.eye(stride)).unflatten(0, (-1, stride))
    weights = torch.einsum("ipy,jqx->ijpqyx", axis, axis).flatten(0, 3)
    slots, pixels, shares = _links(weights, rows, columns)
    return _sums(slots, pixels, shares, tiles * len(weights))


@lru_cache(32)
def _gather(rows: _Windows, columns: _Windows, taps: int) -> _Sums:
    """Aᵀ m A of each tile's products m."""
    a, _, _ = _matrices(taps)
    slots, pixels, shares = _links(torch.einsum("iy,jx->ijyx", a, a).flatten(0, 1), rows, columns)
    pixels, order = pixels.sort(stable=True)
    return _sums(pixels, slots[order], shares[order], int(pixels[-1]) + 1)


def _links(weights: Tensor, rows: _Windows, columns: _Windows) -> list[Tensor]:
    """From one tile's `(slots, height, width)` weights, every tile's slots, pixels and weights."""
    slot, down, across = weights.nonzero().T
    y, x = torch.tensor(rows)[:, None, down], torch.tensor(columns)[None, :, across]
    tiles = torch.arange(len(rows) * len(columns)).view(len(rows), -1, 1)
    links = (tiles * len(weights) + slot, y * (x.max() + 1) + x, weights[slot, down, across])
    inside = (y >= 0) & (x >= 0)
    return [each.masked_select(inside) for each in links]


def _sums(targets: Tensor, sources: Tensor, shares: Tensor, count: int) -> _Sums:
    """Makes `count` rows, each from shares of its sources' rows. The targets are in order."""
    starts = torch.searchsorted(targets, torch.arange(count), out_int32=True)
    return partial(
        functional.embedding_bag,
        sources.int(),
        offsets=starts,
        per_sample_weights=shares.float(),
        mode="sum",
    )

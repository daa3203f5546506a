"""A convolution of an image that is zero outside a region, with work for that region alone.

Each of the region's cells is multiplied by every tap of the kernel, and each pixel of the output
then adds up the products that fall on it.
"""

from collections.abc import Callable
from itertools import product

import torch
from torch import Tensor
from torch.nn import functional

from xai_core.engine.kernels import Kernel, as_images, as_rows

# Beyond so many products for a pixel of the output, convolving the zeros too is as quick. The
# fewer channels a cell has, the sooner that is.
_MOST_PRODUCTS = {64: 3, 32: 2}
_BLOCK = 1024  # oneDNN makes code for each new size, so cells come in whole blocks.


def region_convolution(kernel: Kernel, region: Tensor) -> Callable[[Tensor], Tensor] | None:
    """From an image to `kernel(image * region)`, if that is quicker for this `(H, W)` mask."""
    sides = zip(kernel.weight.shape[2:], kernel.stride, strict=True)
    if not region.is_cpu or any(side % leap for side, leap in sides):
        return None
    weight, inside = kernel.by_cell(), _by_cell(region.view(torch.uint8), kernel)
    occupied = inside.amax(0)
    cells = occupied.flatten().nonzero()[:, 0]
    taps = list(product(range(weight.shape[0]), range(weight.shape[1])))
    most = next((n for least, n in _MOST_PRODUCTS.items() if weight.shape[3] >= least), 0)
    if len(cells) * len(taps) > most * occupied.numel():
        return None

    # The last block ends in cells of zeros, which stand for all that are left out.
    spare = (0, 0, 0, _BLOCK - len(cells) % _BLOCK)
    numbers = torch.arange(region.numel(), dtype=torch.int32).view(region.shape)
    pixels, shares = (
        functional.pad(each.flatten(1)[:, cells].T, spare).reshape(-1, 1)
        for each in (_by_cell(numbers, kernel), inside.to(weight.dtype))
    )
    firsts = torch.full(occupied.shape, len(cells) * len(taps), dtype=torch.int32)
    firsts.view(-1)[cells] = torch.arange(len(cells), dtype=torch.int32) * len(taps)
    (height, width), (down, across) = kernel.output_size(region.shape), kernel.dilation
    moved = [firsts[y * down :, x * across :][:height, :width] for y, x in taps]
    falling = torch.stack([first + tap for tap, first in enumerate(moved)], dim=2).flatten(0, 1)
    every_tap = Kernel(weight.flatten(0, 2)[:, :, None, None])

    def convolve(image: Tensor) -> Tensor:
        rows = functional.embedding_bag(
            pixels, as_rows(image), per_sample_weights=shares, mode="sum"
        )
        blocks = as_images(rows.view(-1, weight.shape[3]), 1, _BLOCK)
        products = as_rows(every_tap(blocks)).view(-1, weight.shape[2])
        return as_images(functional.embedding_bag(falling, products, mode="sum"), height, width)

    return convolve


def _by_cell(values: Tensor, kernel: Kernel) -> Tensor:
    """`(H, W)` values, padded as the kernel pads them, as `(pixels of a cell, down, across)`."""
    (top, left), (height, width) = kernel.padding, kernel.stride
    padded = functional.pad(values, (left, left, top, top))
    cells = padded.unfold(0, height, height).unfold(1, width, width)
    return cells.permute(2, 3, 0, 1).flatten(0, 1)

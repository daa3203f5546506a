"""A convolution without bias, and the views of images that its faster forms share."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

Sides = tuple[int, int]
Size = int | Sequence[int]


def pair(value: Size) -> Sides:
    return (value, value) if isinstance(value, int) else (value[0], value[-1])


def as_rows(images: Tensor) -> Tensor:
    """A row of channels for each pixel, which in channels-last layout is no copy."""
    return images.permute(0, 2, 3, 1).reshape(-1, images.shape[1]).contiguous()


def as_images(rows: Tensor, height: int, width: int) -> Tensor:
    return rows.view(-1, height, width, rows.shape[1]).permute(0, 3, 1, 2)


@dataclass(frozen=True)
class Kernel:
    """The arguments of `conv2d`."""

    weight: Tensor
    stride: Sides = (1, 1)
    padding: Sides = (0, 0)
    dilation: Sides = (1, 1)

    def __call__(self, images: Tensor) -> Tensor:
        return functional.conv2d(
            images, self.weight, None, self.stride, self.padding, self.dilation
        )

    @property
    def spans(self) -> Sides:
        """From the first tap to the last."""
        down, across = self.weight.shape[2:]
        return (down - 1) * self.dilation[0], (across - 1) * self.dilation[1]

    def output_size(self, size: torch.Size) -> Sides:
        axes = zip(size, self.padding, self.spans, self.stride, strict=True)
        height, width = ((side + 2 * pad - span - 1) // leap + 1 for side, pad, span, leap in axes)
        return height, width

    def by_cell(self) -> Tensor:
        """The weight as `(down, across, outputs, inputs)`, for a stride of one over cells.

        A cell is a stride high and wide, and has the channels of all its pixels in row order. The
        weight must be a whole number of cells.
        """
        split = self.weight.unflatten(3, (-1, self.stride[1])).unflatten(2, (-1, self.stride[0]))
        return torch.flatten(split.permute(2, 4, 0, 3, 5, 1), 3)

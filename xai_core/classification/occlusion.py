"""Occlusion: how far each logit falls when a sliding square is set to zero (Zeiler and Fergus)."""

from collections.abc import Iterator, Sequence
from itertools import product

import torch
from torch import Tensor

from xai_core.classification.network import Network
from xai_core.errors import XaiError
from xai_core.language import gettext as _

_WINDOWS_A_SIDE = 7


def occlusion(
    network: Network, classes: Sequence[int], *, window: int | None, stride: int | None
) -> Tensor:
    """`(classes, H, W)`: for each pixel, the mean fall over the squares that cover it."""
    image = network.image
    squares = _squares(image.shape[1:], window, stride)

    def variations() -> Iterator[Tensor]:
        yield image
        for rows, columns in squares:
            occluded = image.clone()
            occluded[:, rows, columns] = 0
            yield occluded

    logits = network.logits(variations())[:, classes]
    total = image.new_zeros(len(classes), *image.shape[1:])
    covers = torch.zeros_like(image[0])
    for (rows, columns), fall in zip(squares, logits[0] - logits[1:], strict=True):
        total[:, rows, columns] += fall[:, None, None]
        covers[rows, columns] += 1
    return total / covers


def _squares(
    shape: Sequence[int], window: int | None, stride: int | None
) -> list[tuple[slice, ...]]:
    """The last square of a row or column may hang over the edge."""
    window = window or max(1, min(shape) // _WINDOWS_A_SIDE)
    stride = stride or max(1, window // 2)
    if not stride <= window <= min(shape):
        raise XaiError(
            _(
                "Occlusion's window (%(window)d) must be at least its stride (%(stride)d), and at "
                "most the input's shorter side (%(side)d).",
                window=window,
                stride=stride,
                side=min(shape),
            )
        )
    starts = (range(0, side - window + stride, stride) for side in shape)
    return list(product(*([slice(at, at + window) for at in some] for some in starts)))

"""Convolutions of DeepLIFT's all-zero baseline, whose rows repeat away from the image's edges."""

import numpy as np
import torch
from torch import Tensor

from xai_core.engine.kernels import Kernel
from xai_core.engine.steps import Operation

_PERIODS = (1, 2, 4, 8, 16, 32)  # Each upsampling doubles the period.
_LEAST_PRODUCTS = 256  # For a value of the input. With fewer, comparing rows takes as long.


def convolve_once(operation: Operation, kernel: Kernel, x: Tensor) -> Tensor:
    """`operation(x)`, a convolution like `kernel`, with the rows that repeat computed once.

    It may round differently, as the way of convolving depends on the input's size.
    """
    rows = x[0].permute(1, 2, 0)
    is_costly = kernel.weight[:, 0].numel() >= _LEAST_PRODUCTS
    if not (is_costly and len(x) == 1 and x.is_cpu and rows.is_contiguous()):
        return operation(x)
    first, end, period = _repeating(rows.detach().flatten(1).view(torch.uint8).numpy())
    cut = (end - first - kernel.spans[0]) // period * period
    if cut <= 0:
        return operation(x)
    short = operation(torch.cat([x[:, :, :first], x[:, :, first + cut :]], dim=2))
    top, kept = first + kernel.padding[0], torch.arange(short.shape[2])
    order = torch.cat([kept[:top], top + torch.arange(cut) % period, kept[top:]])
    return short[0].permute(1, 2, 0).index_select(0, order)[None].permute(0, 3, 1, 2)


def _repeating(rows: np.ndarray) -> tuple[int, int, int]:
    """The start and end of the middle rows that recur a period later, and the period."""

    def repeats(row: int, period: int) -> bool:
        return 0 <= row < len(rows) - period and rows[row].tobytes() == rows[row + period].tobytes()

    middle = len(rows) // 2
    period = next((each for each in _PERIODS if repeats(middle - each // 2, each)), 1)
    first = end = middle - period // 2
    while repeats(end, period):
        end += 1
    while repeats(first - 1, period):
        first -= 1
    return first, end, period

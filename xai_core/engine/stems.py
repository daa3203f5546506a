"""The gradient of a network's first convolution, which has a stride and reads few channels.

Autograd's kernel fills its vectors with those channels, and so leaves most of each unused. Here
every offset within the stride is a channel of its own, and the step is an ordinary convolution.
"""

import torch
from torch import Tensor
from torch.nn import functional

from xai_core.engine.kernels import Size, pair
from xai_core.engine.steps import step

_FEW_CHANNELS = 4


def conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Size = 1,
    padding: str | Size = 0,
    dilation: Size = 1,
    groups: int = 1,
) -> Tensor:
    """`torch.conv2d` of frozen weights, with the quicker gradient where it applies."""

    def value() -> Tensor:
        return functional.conv2d(input, weight, bias, stride, padding, dilation, groups)

    leap, sideways = pair(stride)
    is_stem = input.dim() == 4 and input.shape[1] <= _FEW_CHANNELS and leap == sideways > 1
    is_plain = groups == 1 and pair(dilation) == (1, 1)
    if isinstance(padding, str) or not (is_stem and is_plain and input.requires_grad):
        return value()
    whole = functional.pad(weight, (0, -weight.shape[3] % leap, 0, -weight.shape[2] % leap))
    kernel = functional.pixel_unshuffle(whole, leap).transpose(0, 1).flip(2, 3)
    kernel = kernel.contiguous(memory_format=torch.channels_last)
    (top, left), (height, width) = pair(padding), input.shape[2:]

    def pull(gradient: Tensor, _: bool) -> list[Tensor]:
        phases = functional.conv2d(gradient, kernel, padding=[n - 1 for n in kernel.shape[2:]])
        padded = functional.pixel_shuffle(phases, leap)
        bottom, right = top + height - padded.shape[2], left + width - padded.shape[3]
        return [functional.pad(padded, (-left, right, -top, bottom))]

    return step(value, pull, input)

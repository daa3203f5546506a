"""A decoder's convolutions, run backwards with less work than autograd would do.

Channels that come from the encoder are left out unless a layer there is asked for. Upsampling is
folded into the convolution after it. And wide layers use Winograd's algorithm, which the forward
pass does not, as its rounding would flip ReLUs.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from xai_core.engine import winograd
from xai_core.engine.kernels import Kernel, Size, pair
from xai_core.engine.steps import Operation
from xai_core.engine.upsampling import upsampling_of


class Shortcut:
    """A convolution's backward step: a route from its output's gradient to each source's."""

    def __init__(self, routes: Sequence[Operation]) -> None:
        self._routes = routes
        self._fastest: list[Operation] = []
        kernels = [route for route in routes if isinstance(route, Kernel)]
        self.kernels = kernels if len(kernels) == len(routes) else []

    @property
    def is_pointwise(self) -> bool:
        """Whether it has one source, and reads each pixel of it alone."""
        return [kernel.weight.shape[2:] for kernel in self.kernels] == [(1, 1)]

    def pull(self, gradient: Tensor, _: bool) -> list[Tensor]:
        self._fastest = self._fastest or [
            winograd.fastest(route, gradient.shape) if isinstance(route, Kernel) else route
            for route in self._routes
        ]
        return [route(gradient) for route in self._fastest]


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
    sources: list[Tensor] = []
    routes: list[Operation] = []
    for part, block in zip(parts, blocks, strict=True):
        if not part.requires_grad:
            continue
        turned = block.transpose(0, 1).flip(2, 3).contiguous(memory_format=torch.channels_last)
        back = Kernel(turned, (1, 1), margins, kernel.dilation)
        upsampling = upsampling_of(part)
        sources.append(upsampling.source if upsampling else part)
        routes.append(upsampling.fold(back) if upsampling else back)
    return Shortcut(routes), sources

"""Guided backpropagation, the input's half of Guided Grad-CAM, done by Captum.

Its rule is not linear in the gradient, so it cannot use the shared pass.
"""

import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from captum.attr import GuidedBackprop
from torch import Tensor, nn
from torch.nn import functional

from xai_core.engine.borrowing import borrowed
from xai_core.engine.inference import call, in_fastest_layout
from xai_core.engine.steps import Function, Interceptor
from xai_core.errors import XaiError
from xai_core.language import gettext as _


class _ThroughModule(Interceptor):
    """Sends every ReLU through one module, as Captum would miss a functional one."""

    def __init__(self, relu: nn.ReLU) -> None:
        super().__init__()
        self._relu = relu

    def run(self, func: Function, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        if func.__name__ not in ("relu", "relu_") or not args or not args[0].requires_grad:
            return func(*args, **kwargs)
        # The copy keeps Captum's hook off any other branch that starts from the same tensor.
        y = self._relu(args[0].clone())
        return args[0].copy_(y) if func.__name__ == "relu_" or kwargs.get("inplace") else y


class _Target(nn.Module):
    def __init__(self, model: nn.Module, index: int, region: Tensor) -> None:
        super().__init__()
        self.relu = nn.ReLU()
        # Not a child module, so Captum sets no hook on the caller's model.
        self._call = partial(call, model)
        self._index, self._region = index, region

    def forward(self, batch: Tensor) -> Tensor:
        with _ThroughModule(self.relu):
            logits = in_fastest_layout(self._call, batch)
        if not logits.requires_grad:
            raise XaiError(_("gradcam cannot be computed at 'input': no gradient flows to it."))
        return (logits[:, self._index] * self._region).sum((1, 2))


def guided_gradcam(
    model: nn.Module, batch: Tensor, gradcam: Tensor, *, index: int, region: Tensor
) -> Tensor:
    """Guided backpropagation, summed over channels, × the positive part of a Grad-CAM map."""
    with borrowed(model), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Setting backward hooks")
        method = GuidedBackprop(_Target(model, index, region.clone()))
        guided: Tensor = method.attribute(batch.detach().requires_grad_())
    enlarged: Tensor = functional.interpolate(gradcam.relu()[None, None], batch.shape[2:])
    return guided[0].sum(0) * enlarged[0, 0]

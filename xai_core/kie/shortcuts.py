"""Temporary changes to a model that save work and leave its results as they are."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

_SMALLEST_WORTH_CONVERTING = 256 * 256


@contextmanager
def onednn_linears(model: nn.Module) -> Iterator[None]:
    """Multiply with oneDNN on the CPU: torch's default, MKL, leaves AVX-512 unused on AMD."""
    with ExitStack() as undo:
        for module in model.modules():
            if type(module) is nn.Linear and _suits_onednn(module.weight):
                vars(module)["forward"] = partial(_onednn_linear, module)
                undo.callback(vars(module).pop, "forward", None)
        yield


def _suits_onednn(weight: Tensor) -> bool:
    return bool(
        torch.backends.mkldnn.is_available()
        and weight.is_cpu
        and weight.dtype == torch.float32
        and weight.numel() >= _SMALLEST_WORTH_CONVERTING
    )


def _onednn_linear(linear: nn.Linear, inputs: Tensor) -> Tensor:
    return nn.functional.linear(inputs.to_mkldnn(), linear.weight, linear.bias).to_dense()


@contextmanager
def only_tokens(model: Any, tokens: Tensor) -> Iterator[None]:
    """Make the model give logits for `tokens` alone.

    After the last attention no token sees another, so the others' rows are dropped there.
    """

    def keep(_: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        return tuple(states[:, tokens] for states in inputs)

    with model.base_model.encoder.layer[-1].attention.output.register_forward_pre_hook(keep):
        yield

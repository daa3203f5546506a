"""Faster ways for a CPU to do a transformer's products, attention and GELU, with equal results.

torch's default library, MKL, leaves AVX-512 unused on AMD. oneDNN uses it, and torch gives oneDNN
its convolutions. So each matrix product is written as a convolution with a 1 × 1 kernel.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from xai_core.engine.steps import Function, Interceptor, linearised, step

_NARROWEST_MODEL = 256
# torch gives an input of up to 20,480 numbers to a slow convolution of its own.
_SMALLEST_INPUT = 20_481


def fast_kernels(model: Any) -> AbstractContextManager[object]:
    """For a frozen model. A narrow one would lose more by being watched than it gains."""
    return Kernels() if _suits_onednn(model) else nullcontext()


@contextmanager
def onednn_linears(model: Any) -> Iterator[None]:
    """For a model in training, since a convolution's gradient for its kernels is slow."""
    with ExitStack() as undo:
        for module in model.modules() if _suits_onednn(model) else ():
            if type(module) is nn.Linear and module.weight.numel() >= _NARROWEST_MODEL**2:
                vars(module)["forward"] = partial(_onednn_linear, module)
                undo.callback(vars(module).pop, "forward", None)
        yield


def _onednn_linear(linear: nn.Linear, inputs: Tensor) -> Tensor:
    outputs: Tensor = functional.linear(inputs.to_mkldnn(), linear.weight, linear.bias).to_dense()
    return outputs


def _suits_onednn(model: Any) -> bool:
    return bool(
        model.config.hidden_size >= _NARROWEST_MODEL
        and torch.backends.mkldnn.is_available()
        and model.device.type == "cpu"
        and model.dtype == torch.float32
    )


class Kernels(Interceptor):
    def run(self, func: Function, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        if func is functional.linear and args[0].numel() >= _SMALLEST_INPUT:
            return _product(*args, **kwargs)
        if func is functional.gelu and not kwargs:
            return _gelu(args[0])
        if func is functional.scaled_dot_product_attention and _gains(*args, **kwargs):
            scale = kwargs.get("scale") or args[0].shape[-1] ** -0.5
            return torch.stack(list(map(_attend, args[0] * scale, *args[1:3]))).transpose(1, 2)
        return func(*args, **kwargs)


def _product(rows: Tensor, weight: Tensor, bias: Tensor | None = None, groups: int = 1) -> Tensor:
    """`linear`, for which each row is a pixel of a channels-last image, so nothing is copied."""
    pixels = rows.reshape(1, 1, -1, rows.shape[-1]).permute(0, 3, 1, 2)
    # Dilation changes nothing for this kernel. Without it, a single thread would not use oneDNN.
    product = functional.conv2d(pixels, weight[:, :, None, None], bias, dilation=2, groups=groups)
    return product.permute(0, 2, 3, 1).reshape(*rows.shape[:-1], -1)


def _gelu(x: Tensor) -> Tensor:
    """Its slope is worked out once, for the backward passes of all spans."""
    if not x.requires_grad:
        # No family reads this input again, and it is the largest tensor of a pass.
        overwritten: Tensor = torch.ops.aten.gelu_(x)
        return overwritten
    value, back = linearised(functional.gelu, x)
    slope = back(torch.ones_like(value))
    return step(value.detach, lambda gradient, _: [gradient * slope], x)


def _gains(
    query: Tensor, key: Tensor, value: Tensor, attn_mask: Tensor | None = None, **options: Any
) -> bool:
    """Whether every token attends to all, with no option but the scale, and AVX-512 is there."""
    is_open = attn_mask is None or (attn_mask.is_floating_point() and not attn_mask.any())
    return (
        is_open
        and not any(given for name, given in options.items() if name != "scale")
        and query[0].numel() >= _SMALLEST_INPUT
        and torch.backends.cpu.get_cpu_capability() == "AVX512"
    )


def _attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """From `(heads, tokens, width)` to `(tokens, heads, width)`.

    Unlike fused attention, this keeps its weights for the backward passes of all spans.
    """
    return _by_head(_by_head(query.transpose(0, 1), key).softmax(-1), value.transpose(1, 2))


def _by_head(rows: Tensor, matrices: Tensor) -> Tensor:
    """`einsum("thi,hoi->tho")`. The matrices' gradient is faster as a plain product."""
    plain_rows, plain_matrices = rows.detach(), matrices.detach()

    def pull(gradient: Tensor, _owns: bool) -> list[Tensor]:
        return [
            _grouped(gradient, plain_matrices.transpose(1, 2)),
            gradient.permute(1, 2, 0) @ plain_rows.transpose(0, 1),
        ]

    return step(lambda: _grouped(plain_rows, plain_matrices), pull, rows, matrices)


def _grouped(rows: Tensor, matrices: Tensor) -> Tensor:
    heads = len(matrices)
    product = _product(rows.flatten(1), matrices.flatten(0, 1), groups=heads)
    return product.view(len(rows), heads, -1)

"""Temporary changes to a model that save work and leave its results as they are."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from xai_core.engine.steps import Function, Interceptor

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
    if torch.is_grad_enabled():
        return nn.functional.linear(inputs.to_mkldnn(), linear.weight, linear.bias).to_dense()
    # This has no gradient, and needs no copy of its input or output.
    outputs: Tensor = torch.ops.mkldnn._linear_pointwise(
        inputs, linear.weight, linear.bias, "none", [], ""
    )
    return outputs


def onednn_attention(model: Any) -> AbstractContextManager[object]:
    """The same for fused attention, in passes without gradients. It gains only with AVX-512."""
    if model.config._attn_implementation != "sdpa":
        return nullcontext()
    is_wide = _suits_onednn(model.base_model.encoder.layer[0].attention.output.dense.weight)
    has_avx512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return Attention() if is_wide and has_avx512 else nullcontext()


class Attention(Interceptor):
    def run(self, func: Function, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        if func is nn.functional.scaled_dot_product_attention and _is_plain(*args, **kwargs):
            scale = kwargs.get("scale") or args[0].shape[-1] ** -0.5
            return torch.stack(list(map(_attend, args[0] * scale, *args[1:3]))).transpose(1, 2)
        return func(*args, **kwargs)


def _is_plain(
    query: Tensor, key: Tensor, value: Tensor, attn_mask: Tensor | None = None, **options: Any
) -> bool:
    """Whether every token attends to all, with no option but the scale."""
    is_open = attn_mask is None or (attn_mask.is_floating_point() and not attn_mask.any())
    return is_open and not any(given for name, given in options.items() if name != "scale")


def _attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """From `(heads, tokens, width)` to `(tokens, heads, width)`."""
    return _by_head(_by_head(query.transpose(0, 1), key).softmax(-1), value.transpose(1, 2))


def _by_head(rows: Tensor, matrices: Tensor) -> Tensor:
    """`einsum("thi,hoi->tho")` as a grouped convolution, torch's one batched product in oneDNN."""
    tokens, heads, width = rows.shape
    pixels = rows.reshape(1, tokens, 1, heads * width).permute(0, 3, 1, 2)
    kernels = matrices.reshape(-1, width, 1, 1)
    product = torch.mkldnn_convolution(pixels, kernels, None, (0, 0), (1, 1), (1, 1), heads)
    return product.permute(0, 2, 3, 1).reshape(tokens, heads, -1)


@contextmanager
def only_tokens(model: Any, tokens: Tensor) -> Iterator[None]:
    """Make the model give logits for `tokens` alone.

    After the last attention no token sees another, so the others' rows are dropped there.
    """

    def keep(_: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        return tuple(states[:, tokens] for states in inputs)

    with model.base_model.encoder.layer[-1].attention.output.register_forward_pre_hook(keep):
        yield

"""Leaving out the part of a model's last layer that no wanted logit depends on."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from torch import Tensor, nn

from xai_core.engine.steps import Function, Interceptor


@contextmanager
def only_tokens(model: Any, tokens: Tensor) -> Iterator[None]:
    """Make the model give logits for `tokens` alone.

    Only they attend in the last layer. After that no token sees another, so the others' rows are
    dropped.
    """
    attention = model.base_model.encoder.layer[-1].attention
    attending = ExitStack()

    def narrow(*_: object) -> None:
        attending.enter_context(_Queries(tokens))

    def keep(_: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        attending.close()
        return tuple(states[:, tokens] for states in inputs)

    with (
        attending,
        attention.register_forward_pre_hook(narrow),
        attention.output.register_forward_pre_hook(keep),
    ):
        yield


class _Queries(Interceptor):
    """Fused attention from some tokens only. The others' rows are left at zero."""

    def __init__(self, tokens: Tensor) -> None:
        super().__init__()
        self._tokens = tokens

    def run(self, func: Function, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        if func is not nn.functional.scaled_dot_product_attention or kwargs.get("is_causal"):
            return func(*args, **kwargs)
        query, key, value = args
        mask = kwargs.get("attn_mask")
        if mask is not None and mask.shape[-2] > 1:
            mask = mask[..., self._tokens, :]
        rows = func(query[:, :, self._tokens], key, value, **{**kwargs, "attn_mask": mask})
        attended = query.new_zeros(query.transpose(1, 2).shape)
        attended[:, self._tokens] = rows.transpose(1, 2)
        return attended.transpose(1, 2)

"""Batch normalisation folded into the convolution before it, for the many passes of one image.

It works on torch functions, so the model is neither copied nor changed.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from xai_core.engine.auditing import Audit
from xai_core.engine.inference import in_fastest_layout, own_logits
from xai_core.engine.steps import Function, Interceptor, notes

_Weights = tuple[Tensor, Tensor | None]


def _weights(func: Function, args: Sequence[Any]) -> _Weights | None:
    """Of a convolution, unless they are computed anew in each pass."""
    if func is not torch.conv2d or len(args) < 3:
        return None
    is_fixed = all(part is None or isinstance(part, nn.Parameter) for part in args[1:3])
    return (args[1], args[2]) if is_fixed else None


class _Survey(Interceptor):
    """Finds each normalisation that is given a convolution's output."""

    def __init__(self) -> None:
        super().__init__()
        self.uses: Counter[int] = Counter()
        self.found: list[tuple[Any, _Weights, Sequence[Tensor], Mapping[str, Any]]] = []

    def run(self, func: Function, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        result = func(*args, **kwargs)
        if weights := _weights(func, args):
            self.uses[id(weights[0])] += 1
            notes(result)["weights"] = weights
        elif func is functional.batch_norm and not kwargs["training"]:
            self.uses[id(args[1])] += 1
            if weights := notes(args[0]).get("weights"):
                self.found.append((args[0].grad_fn, weights, args[1:3], kwargs))
        return result


class Folding(Interceptor):
    """While it is entered, a `borrowed` model gives the same logits with less work.

    A pair is folded only if each half runs once, and nothing else reads the convolution's output.
    """

    def __init__(self, model: nn.Module, batch: Tensor) -> None:
        super().__init__()
        self._folded: dict[int, _Weights] = {}
        self._skipped: set[int] = set()
        survey, audit = in_fastest_layout(lambda copy: _surveyed(model, copy), batch)
        for node, (weight, bias), (mean, variance), norm in survey.found:
            if survey.uses[id(weight)] == survey.uses[id(mean)] == audit.readers(node) == 1:
                fused, shift = nn.utils.fuse_conv_bn_weights(
                    weight, bias, mean, variance, norm["eps"], norm["weight"], norm["bias"]
                )
                self._folded[id(weight)] = fused.to(memory_format=torch.channels_last), shift
                self._skipped.add(id(mean))

    def run(self, func: Function, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        if _weights(func, args) and id(args[1]) in self._folded:
            return func(args[0], *self._folded[id(args[1])], *args[3:], **kwargs)
        if func is functional.batch_norm and id(args[1]) in self._skipped:
            return args[0]
        return func(*args, **kwargs)


def _surveyed(model: nn.Module, batch: Tensor) -> tuple[_Survey, Audit]:
    # The copy is no leaf, so the model may write to it.
    image = batch.requires_grad_().clone()
    with _Survey() as survey:
        logits = own_logits(model, image, dims=None)
    return survey, Audit(logits.grad_fn)

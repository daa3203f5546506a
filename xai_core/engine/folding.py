"""A cheaper model for the many passes of one image.

Batch normalisation is folded into the convolution before it, and the ReLU after it needs no new
memory. It works on torch functions, so the model is neither copied nor changed.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.weak import WeakIdKeyDictionary

from xai_core.engine import stems
from xai_core.engine.auditing import Audit
from xai_core.engine.inference import in_fastest_layout, own_logits
from xai_core.engine.steps import Function, Interceptor, notes, tensors_in

_Weights = tuple[Tensor, Tensor | None]


def _weights(func: Function, args: Sequence[Any]) -> _Weights | None:
    """Of a convolution, unless they are computed anew in each pass."""
    if func is not torch.conv2d or len(args) < 3:
        return None
    is_fixed = all(part is None or isinstance(part, nn.Parameter) for part in args[1:3])
    return (args[1], args[2]) if is_fixed else None


class _Survey(Interceptor):
    """Finds each normalisation that is given a convolution's output, and the ReLU after it."""

    def __init__(self) -> None:
        super().__init__()
        self.uses: Counter[int] = Counter()
        self.found: list[tuple[Any, _Weights, Sequence[Tensor], Mapping[str, Any]]] = []
        self.rectified: dict[int, tuple[Any, Any]] = {}
        #: How many calls read the output of each weight's or mean's layer. Unlike the graph, this
        #: knows of a comparison or a `detach`.
        self.reads: Counter[int] = Counter()
        self._layers: Any = WeakIdKeyDictionary()

    def run(self, func: Function, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        result = func(*args, **kwargs)
        if tensors_in(result):
            read = [x for x in tensors_in((args, kwargs)) if x is not result]
            self.reads.update(self._layers[x] for x in read if x in self._layers)
        if weights := _weights(func, args):
            self.uses[id(weights[0])] += 1
            self._layers[result] = id(weights[0])
            notes(result)["weights"] = weights
        elif func is functional.batch_norm and not kwargs["training"]:
            self.uses[id(args[1])] += 1
            if weights := notes(args[0]).get("weights"):
                self.found.append((args[0].grad_fn, weights, args[1:3], kwargs))
                self._layers[result] = id(args[1])
        elif func is functional.relu and args[0] in self._layers and result is not args[0]:
            self.rectified[self._layers[args[0]]] = args[0].grad_fn, result.grad_fn
        return result


class Folding(Interceptor):
    """While it is entered, a `borrowed` model gives the same logits with less work.

    A pair is folded only if each half runs once, and nothing else reads the convolution's output.
    """

    def __init__(self, model: nn.Module, batch: Tensor) -> None:
        super().__init__()
        self._folded: dict[int, _Weights] = {}
        self._skipped: set[int] = set()
        self._spare: Any = WeakIdKeyDictionary()
        survey, audit = in_fastest_layout(lambda copy: _surveyed(model, copy), batch)
        for node, (weight, bias), (mean, variance), norm in survey.found:
            runs_once = survey.uses[id(weight)] == survey.uses[id(mean)] == 1
            if runs_once and survey.reads[id(weight)] == audit.readers(node) == 1:
                fused, shift = nn.utils.fuse_conv_bn_weights(
                    weight, bias, mean, variance, norm["eps"], norm["weight"], norm["bias"]
                )
                self._folded[id(weight)] = fused.to(memory_format=torch.channels_last), shift
                self._skipped.add(id(mean))
        self._before_relu = {
            norm
            for norm, nodes in survey.rectified.items()
            if survey.reads[norm] == 1 and _is_last_use(audit, *nodes)
        }

    def run(self, func: Function, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        if weights := _weights(func, args):
            weights = self._folded.get(id(args[1]), weights)
            return stems.conv2d(args[0], *weights, *args[3:], **kwargs)
        if func is functional.batch_norm and id(args[1]) in self._skipped:
            self._spare[args[0]] = id(args[1]) in self._before_relu
            return args[0]
        if func is functional.relu and self._spare.get(args[0]):
            return args[0].relu_()
        return func(*args, **kwargs)


def _is_last_use(audit: Audit, source: Any, relu: Any) -> bool:
    """Whether this ReLU alone reads a normalised tensor, or its sum with a residual."""
    if audit.readers(source) != 1 or not audit.readers(relu):
        return False
    return str(source.name()).endswith(("BatchNormBackward0", "AddBackward0"))


def _surveyed(model: nn.Module, batch: Tensor) -> tuple[_Survey, Audit]:
    # The copy is no leaf, so the model may write to it.
    image = batch.requires_grad_().clone()
    with _Survey() as survey:
        logits = own_logits(model, image, dims=None)
    return survey, Audit(logits)

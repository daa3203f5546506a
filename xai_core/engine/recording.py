"""Watching a forward pass call by call, to put our backward steps in the graph.

It works on torch functions, not modules, so a functional, reused or in-place ReLU is no special
case.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.weak import WeakIdKeyDictionary

from xai_core.engine import convolutions, steps
from xai_core.engine.baselines import Baseline
from xai_core.engine.pooling import MaxPool
from xai_core.engine.repeats import convolve_once
from xai_core.engine.steps import (
    Function,
    Interceptor,
    Operation,
    Rule,
    Switch,
    notes,
    step,
    tensors_in,
)
from xai_core.engine.upsampling import upsampled

# For these, the secant from zero is the slope.
_RECTIFIERS = {"relu", "leaky_relu", "prelu"}
_ACTIVATIONS = _RECTIFIERS | {
    *("celu", "clamp", "clamp_max", "clamp_min", "clip", "elu", "gelu", "hardsigmoid"),
    *("hardswish", "hardtanh", "mish", "relu6", "selu", "sigmoid", "silu", "softplus"),
    *("softsign", "tanh", "threshold"),
}
# Linear, though several of their arguments may depend on the image.
_SUMS = {
    *("add", "cat", "concat", "concatenate", "copy", "iadd", "isub", "max_unpool2d", "radd"),
    *("rsub", "setitem", "stack", "sub"),
}
# These take only a shape or a type from their other argument.
_CASTS = {"expand_as", "reshape_as", "to", "type_as", "view_as"}


class Recorder(Interceptor):
    """Replaces backward steps downstream of the tapped layers, and notes where each was made."""

    def __init__(self, image: Tensor, baseline: Baseline, rules: Collection[Rule]) -> None:
        super().__init__()
        self.switch = Switch()
        self.running = [""]
        self._baseline = baseline
        self._rules = rules
        self._pooled_by_rule = False
        self._from_image = WeakIdKeyDictionary({image: True})
        self._joined: tuple[Tensor, Sequence[Tensor]] | None = None

    def run(self, func: Function, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        name = func.__name__.strip("_")
        sources = tensors_in(args[:1] if name in _CASTS else [*args, *kwargs.values()])
        varying = [x for x in sources if x in self._from_image or x.requires_grad]
        if not varying or name.endswith("_like") or name.startswith("new_"):
            return func(*args, **kwargs)
        earlier = [x.grad_fn for x in varying]
        result = None
        if len(varying) == 1 and args and varying[0] is args[0]:
            result = self._replace(name, func, args, kwargs)
        if result is None:
            result = func(*args, **kwargs)
        along = args[1] if len(args) > 1 else kwargs.get("dim")
        joins_channels = name == "cat" and isinstance(along, int) and along == 1
        for output in tensors_in([args[0] if name == "setitem" else result]):
            # Only until the next operation, so that neither the whole nor a part has changed.
            self._joined = (output, sources) if joins_channels else None
            self._from_image[output] = True
            if output.grad_fn not in earlier:
                self._note(output, name, mixes=len(varying) > 1, written=output is sources[0])
        return result

    def claim(self, values: Iterable[object]) -> None:
        """Put down to the running layer what it made unseen, by an autograd function of its own."""
        for x in tensors_in(values):
            notes(x).setdefault("layer", self.running[-1])

    def _note(self, output: Tensor, name: str, *, mixes: bool, written: bool) -> None:
        if written and output._base is not None:
            # Writing to a view hides the operation inside a node of its base.
            output = output._base
            self._from_image[output] = True
            notes(output)["linear"] = name in _SUMS or name in _ACTIVATIONS
        notes(output).update(layer=self.running[-1], operation=name)
        if mixes and name not in _SUMS:
            notes(output)["linear"] = False

    def _replace(
        self, name: str, func: Function, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> Tensor | None:
        x = args[0]
        in_place = func.__name__.endswith("_") or kwargs.get("inplace", False)

        def operation(value: Tensor) -> Any:
            return func(value.clone() if in_place else value, *args[1:], **kwargs)

        is_convolution = func is torch.conv2d and x.dim() == 4
        kernel = convolutions.plain(*args[1:], **kwargs) if is_convolution else None
        if kernel and self._baseline.recording and not self._baseline.is_exact:
            return convolve_once(operation, kernel, x)
        if not (x.requires_grad and torch.is_grad_enabled()):
            return None
        if name in _ACTIVATIONS:
            return self._activate(name, operation, x, in_place=in_place)
        if name == "max_pool2d":
            return self._pool(operation, x)
        if self._baseline.recording or x.dim() != 4:
            return None
        if kernel:
            parts = self._joined[1] if self._joined and self._joined[0] is x else [x]
            way, sources = convolutions.shortcut([p for p in parts if p.numel()], kernel)
            result = step(lambda: operation(x), way.pull, *sources)
            notes(result).update(pointwise=way.is_pointwise, kernels=way.kernels)
            return result
        if func is functional.batch_norm and not kwargs["training"]:
            scale = (args[2] + kwargs["eps"]).rsqrt()
            scale = (scale if kwargs["weight"] is None else scale * kwargs["weight"])[:, None, None]
            result = step(lambda: operation(x), steps.scaling(lambda: scale), x)
            notes(result)["pointwise"] = True
            return result
        return upsampled(func, args, kwargs)

    def _activate(self, name: str, operation: Operation, x: Tensor, *, in_place: bool) -> Tensor:
        reference = self._baseline.pair(name, x)
        factors: Mapping[Rule, Tensor] = {}
        if self._baseline.recording or not self._rules:
            y = operation(x.detach())
        else:
            rules = () if name in _RECTIFIERS else self._rules
            y, factors = steps.multipliers(operation, x.detach(), reference, rules=rules)
        switch = self.switch
        pull = steps.scaling(lambda: factors[switch.rule])
        result = step(lambda: x.copy_(y) if in_place else y, pull, x)
        offset = name not in _RECTIFIERS and bool(operation(torch.zeros_like(x)).any())
        if offset:
            notes(result).update(offset=True, layer=self.running[-1], operation=name)
        notes(result).update(activated=True, pointwise=True)
        return result

    def _pool(self, operation: Operation, x: Tensor) -> Tensor | None:
        activated = bool(notes(x).get("activated"))
        self.switch.needs_mirror |= activated and self._pooled_by_rule
        self._pooled_by_rule |= not activated or "taps" in notes(x)
        reference = self._baseline.pair("max_pool2d", x) if self._pooled_by_rule else None
        if reference is None:
            return None
        pool = MaxPool(operation, x, reference, self.switch)
        return step(pool.value.clone, pool.pull, x)

"""Operations whose backward step depends on the rule in force.

Gradient, DeepLIFT and LRP differ only in what a nonlinearity multiplies by on the way back: its
slope, its secant from the baseline, or its secant from zero. So one forward pass, recorded with
these steps, serves every rule and every class.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, get_args

import torch
from torch import Tensor
from torch.autograd.graph import GradientEdge
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from xai_core.engine.checkpoints import is_checkpointed, keeping_activations
from xai_core.engine.precision import autocast_devices, without_autocast

Rule = Literal["gradient", "deeplift", "lrp"]
Function = Callable[..., Any]
Place = Tensor | GradientEdge
"""Where in a graph a gradient starts or is collected."""
Operation = Callable[[Tensor], Tensor]
Pull = Callable[[Tensor, bool], Sequence[Tensor | None]]
"""From the output's gradient, and whether it may be overwritten, to the sources' gradients."""

_FLAT = 1e-10  # Captum's threshold, under which a secant gives way to the slope.


@dataclass
class Switch:
    """The rule of the backward pass under way."""

    rule: Rule = "gradient"
    mirror: bool = False
    """Whether this is DeepLIFT's pass for the baseline's side, which `pooling` explains."""
    needs_mirror: bool = False


class Interceptor(TorchFunctionMode):
    """While it is entered, every call of a torch function goes to `run`.

    The call is free of any autocast or checkpoint that the model has put around it.
    """

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if not (is_checkpointed() or autocast_devices()):
            return self.run(func, args, kwargs or {})
        with without_autocast(), keeping_activations() if is_checkpointed() else nullcontext():
            return self.run(func, args, kwargs or {})

    def run(self, func: Function, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        raise NotImplementedError


class RuleStep(torch.autograd.Function):
    """Gives a value, already computed, a backward step of our choosing."""

    @staticmethod
    def forward(ctx: Any, value: Callable[[], Tensor], pull: Pull, *sources: Tensor) -> Tensor:
        ctx.pull = pull
        result = value()
        if result is sources[0]:
            ctx.mark_dirty(result)
        return result

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *ctx.pull(gradients[0], ctx.metadata.get("owns", False))


def step(value: Callable[[], Tensor], pull: Pull, *sources: Tensor) -> Tensor:
    """`value()`, joined to its sources by `pull`."""
    result: Tensor = RuleStep.apply(value, pull, *sources)  # type: ignore[no-untyped-call]
    return result


def run_back(
    starts: Sequence[Place], gradients: Sequence[Tensor], ends: Sequence[Place]
) -> Sequence[Tensor]:
    """Send gradients from `starts` back to `ends`, keeping the graph for the next ones."""
    # This is `autograd.grad` without its checks, which import SymPy and outlast a small sweep.
    found: Sequence[Tensor] = torch.autograd.graph._engine_run_backward(
        tuple(starts), tuple(gradients), True, False, tuple(ends), True, accumulate_grad=False
    )
    return found


def tensors_in(values: object) -> list[Tensor]:
    """However deep they lie in lists, tuples and dictionaries."""
    return [x for x in tree_leaves(values) if isinstance(x, Tensor)]


def notes(x: Tensor) -> dict[str, Any]:
    """What we know of the graph node that made x."""
    return {} if x.grad_fn is None else x.grad_fn.metadata  # type: ignore[return-value]


def scaling(factor: Callable[[], Tensor]) -> Pull:
    """Multiply, in place where possible: fresh memory costs more than the arithmetic."""
    return lambda gradient, owns: [gradient.mul_(factor()) if owns else gradient * factor()]


def linearised(operation: Operation, x: Tensor) -> tuple[Tensor, Operation]:
    """The operation's value at x, and its ordinary backward step there."""
    leaf = x.detach().requires_grad_()
    y = operation(leaf)
    return y.detach(), lambda gradient: run_back([y], [gradient], [leaf])[0]


def secant(rise: Tensor, run: Tensor, slope: Callable[[], Tensor]) -> Tensor:
    """rise ÷ run, or the slope where there is no run. The result takes the memory of `run`."""
    flat = (run < _FLAT).logical_and_(run > -_FLAT)
    torch.div(rise, run, out=run)
    del rise  # Freed before the slope is made, as this is the peak of a sweep's memory.
    return torch.where(flat, slope(), run, out=run)


def multipliers(
    operation: Operation, x: Tensor, reference: Tensor | None, *, rules: Collection[Rule]
) -> tuple[Tensor, Mapping[Rule, Tensor]]:
    """An elementwise nonlinearity's value and its factor under each rule. Uses up `reference`."""
    y, back = linearised(operation, x)
    slope = cache(lambda: back(y.new_ones(()).expand_as(y)))
    factors: dict[Rule, Tensor] = {}
    if reference is not None:
        factors["deeplift"] = secant(operation(reference).sub_(y), reference.sub_(x), slope)
    if "lrp" in rules:
        factors["lrp"] = secant(y, x.clone(), slope)
    return y, {rule: factors.get(rule, slope()) for rule in get_args(Rule)}

"""Operations whose backward step depends on the rule in force.

Gradient, DeepLIFT and LRP differ only in what a nonlinearity multiplies by on the way back: its
slope, its secant from the baseline, or its secant from zero. So one forward pass, recorded with
these steps, serves every rule and every class.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor
from torch.nn import functional

Rule = Literal["gradient", "deeplift", "lrp"]
Operation = Callable[[Tensor], Tensor]
Pull = Callable[[Tensor, bool], Sequence[Tensor | None]]
"""From the output's gradient, and whether it may be overwritten, to the sources' gradients."""

_FLAT = 1e-10  # Captum's threshold, under which a secant gives way to the slope.


@dataclass
class Switch:
    """The rule of the backward pass under way."""

    rule: Rule = "gradient"


class Step(torch.autograd.Function):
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
    result: Tensor = Step.apply(value, pull, *sources)
    return result


def scaling(factor: Callable[[], Tensor]) -> Pull:
    """Multiply, in place where possible: fresh memory costs more than the arithmetic."""
    return lambda gradient, owns: [gradient.mul_(factor()) if owns else gradient * factor()]


def _linearised(operation: Operation, x: Tensor) -> tuple[Tensor, Operation]:
    """The operation's value at x, and its ordinary backward step there."""
    leaf = x.detach().requires_grad_()
    y = operation(leaf)
    return y.detach(), lambda gradient: torch.autograd.grad(y, leaf, gradient, retain_graph=True)[0]


def _secant(rise: Tensor, run: Tensor, slope: Tensor) -> Tensor:
    """rise ÷ run, or the slope where there is no run. Overwrites both."""
    rise.div_(run)
    return torch.where(run.abs_() < _FLAT, slope, rise, out=rise)


def multipliers(
    operation: Operation, x: Tensor, reference: Tensor | None, *, rules: Collection[Rule]
) -> tuple[Tensor, Mapping[Rule, Tensor]]:
    """An elementwise nonlinearity's value and its factor under each rule. Uses up `reference`."""
    y, back = _linearised(operation, x)
    slope = back(y.new_ones(()).expand_as(y))
    factors: dict[Rule, Tensor] = {"gradient": slope, "deeplift": slope, "lrp": slope}
    if reference is not None:
        factors["deeplift"] = _secant(operation(reference).sub_(y), reference.sub_(x), slope)
    if "lrp" in rules:
        factors["lrp"] = _secant(y.clone(), x.clone(), slope)
    return y, factors


def max_pool(
    operation: Operation, x: Tensor, reference: Tensor
) -> tuple[Tensor, Operation, Operation]:
    """A max-pooling's value, its ordinary backward step, and DeepLIFT's.

    DeepLIFT gives a window's rise to the image's winner, and its fall to the baseline's.
    """
    y, back = _linearised(operation, x)
    y_reference, back_reference = _linearised(operation, reference)
    change, run = y - y_reference, x - reference

    def rescaled(gradient: Tensor) -> Tensor:
        rise = back(gradient * change.clamp(min=0)) + back_reference(gradient * change.clamp(max=0))
        return _secant(rise, run.clone(), back(gradient))

    return y.clone(), back, rescaled


def convolution_pull(
    weight: Tensor, channels: Sequence[slice], *, padding: Sequence[int], dilation: Sequence[int]
) -> Pull:
    """The backward step of a stride-1 convolution, to the given input channels only.

    In a U-Net's decoder half the channels come from the encoder, which is seldom asked about.
    """
    kernels = [
        weight[:, part].transpose(0, 1).flip(2, 3).contiguous(memory_format=torch.channels_last)
        for part in channels
    ]
    return lambda gradient, _: [
        functional.conv2d(gradient, kernel, padding=padding, dilation=dilation)
        for kernel in kernels
    ]

"""The classes of a segmentation, run back together for as long as their gradients cannot meet.

Each class is explained over its own pixels, and no two classes have a pixel in common. The last
layers of a model, its tail, work on each pixel by itself, so there one backward pass holds every
class's gradient, side by side. Each class goes on alone from the border of the tail. If that is a
convolution, it reads the class's own pixels only.
"""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property, partial
from itertools import chain

import torch
from torch import Tensor
from torch.autograd.graph import GradientEdge

from xai_core.engine.auditing import Node
from xai_core.engine.borrowing import borrowed
from xai_core.engine.kernels import as_rows
from xai_core.engine.sparse import region_convolution
from xai_core.engine.steps import Rule
from xai_core.engine.taps import GRADIENT
from xai_core.engine.tracing import Pair, Trace, plan_of, stabilised

_Entrance = tuple[Sequence[GradientEdge], Callable[[Tensor], Sequence[Tensor]]]
"""Where one class's passes start, and its gradients there from all classes' at the border."""


class Partition:
    """The `wanted` (method, layer) maps of some `classes`, whose pixels `labels` gives."""

    def __init__(
        self, trace: Trace, labels: Tensor, wanted: Collection[Pair], *, classes: Collection[int]
    ) -> None:
        self._trace, self._labels, self._classes = trace, labels, classes
        self._steps = trace.audit.tail()
        self._tail = [node.metadata["tap"] for node in self._steps if "tap" in node.metadata]
        self._in_tail = plan_of(pair for pair in wanted if pair[1] in self._tail)
        self._before_tail = plan_of(pair for pair in wanted if pair[1] not in self._tail)
        self._plan = plan_of(wanted)
        self._joint: dict[Rule, dict[Pair, Tensor]] = {}
        self._at_border: dict[Rule, Tensor] = {}
        self._gradcams: dict[str, dict[int, Tensor]] = {}

    def maps(self, index: int, target: float) -> dict[Pair, Tensor]:
        region, maps = self._labels == index, {}
        shares = region.to(self._trace.logits.dtype)
        with borrowed(self._trace.model):
            entrance = None
            for rule, methods in self._plan.items():
                with self._trace.stopwatch.timing(*dict.fromkeys(chain(*methods.values()))):
                    if rule not in self._joint:
                        self._run_together(rule)
                    found = {pair: joint * shares for pair, joint in self._joint[rule].items()}
                    if rule in self._before_tail:
                        entrance = entrance or self._entrance(region, shares)
                        found |= self._run_alone(rule, entrance)
                for pair, values in found.items():
                    maps[pair] = values.mul_(target) if rule == "lrp" else values
        return maps | {("gradcam", at): each.pop(index) for at, each in self._gradcams.items()}

    @cached_property
    def _border(self) -> GradientEdge:
        return GradientEdge(*self._steps[-1].next_functions[0]) if self._steps else self._trace.root

    def _run_together(self, rule: Rule) -> None:
        logits, winners = self._trace.logits, self._labels[None, None]
        shares = logits.new_ones(winners.shape)
        if rule == "lrp":
            shares /= stabilised(logits.gather(1, winners))
        seed = torch.zeros_like(logits).scatter_(1, winners, shares)
        # Grad-CAM averages the gradient over the image, which it has to do for each class.
        methods = {
            layer: {GRADIENT if name == "gradcam" else name for name in names}
            for layer, names in self._in_tail[rule].items()
        }
        ends = [self._border] if rule in self._before_tail else []
        maps, found = self._trace.run_back(rule, methods, [self._trace.root], lambda: [seed], ends)
        if found:
            self._at_border[rule] = found[0]
        for layer in [layer for method, layer in maps if method == GRADIENT]:
            self._gradcams[layer] = self._gradcam(layer, maps.pop((GRADIENT, layer)))
        self._joint[rule] = maps

    def _gradcam(self, layer: str, gradient: Tensor) -> dict[int, Tensor]:
        rows = as_rows(gradient)
        sums = torch.stack([rows.index_select(0, pixels).sum(0) for pixels in self._pixels])
        maps = self._trace.taps[layer].weighted(sums / len(rows))
        return dict(zip(self._classes, maps, strict=True))

    @cached_property
    def _pixels(self) -> list[Tensor]:
        return [(self._labels.flatten() == index).nonzero()[:, 0] for index in self._classes]

    def _entrance(self, region: Tensor, shares: Tensor) -> _Entrance:
        node: Node = self._border.node
        kernels = node.metadata.get("kernels", [])
        ways = [way for kernel in kernels if (way := region_convolution(kernel, region))]
        if ways and len(ways) == len(kernels):
            sources = [GradientEdge(*edge) for edge in node.next_functions]
            return sources, lambda joint: [convolve(joint) for convolve in ways]
        return [self._border], lambda joint: [joint * shares]

    def _run_alone(self, rule: Rule, entrance: _Entrance) -> dict[Pair, Tensor]:
        starts, part_of = entrance
        gradients = partial(part_of, self._at_border[rule])
        return self._trace.run_back(rule, self._before_tail[rule], starts, gradients)[0]

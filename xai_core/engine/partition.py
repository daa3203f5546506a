"""The classes of a segmentation, run back together for as long as their gradients cannot meet.

Each class is explained over its own pixels, and no two classes have a pixel in common. The last
layers of a model work on each pixel by itself, so there one backward pass holds every class's
gradient, side by side. Each class goes on alone from the earliest tap among those layers.
"""

from collections.abc import Collection
from itertools import chain

import torch
from torch import Tensor

from xai_core.engine.inference import borrowed
from xai_core.engine.steps import Rule
from xai_core.engine.taps import GRADIENT
from xai_core.engine.tracing import Pair, Trace, plan_of, stabilised


class Partition:
    """The `wanted` (method, layer) maps of so many `classes`, whose pixels `labels` gives."""

    def __init__(
        self, trace: Trace, labels: Tensor, wanted: Collection[Pair], *, classes: int
    ) -> None:
        self._trace, self._labels, self._wanted = trace, labels, wanted
        self._tail = trace.audit.pointwise_taps() if classes > 1 else []
        self._plan = plan_of(wanted)
        self._joint: dict[Rule, dict[Pair, Tensor]] = {}

    def maps(self, index: int, target: float) -> dict[Pair, Tensor]:
        region = self._labels == index
        if not self._tail:
            return self._trace.maps(self._wanted, index, region, target)
        region, maps = region.to(self._trace.logits.dtype), {}
        with borrowed(self._trace.model):
            for rule, methods in self._plan.items():
                with self._trace.stopwatch.timing(*dict.fromkeys(chain(*methods.values()))):
                    if rule not in self._joint:
                        self._joint[rule] = self._run_together(rule)
                    found = self._in_tail(rule, region) | self._before_tail(rule, region)
                for pair, values in found.items():
                    maps[pair] = values.mul_(target) if rule == "lrp" else values
        return maps

    def _run_together(self, rule: Rule) -> dict[Pair, Tensor]:
        logits, winners = self._trace.logits, self._labels[None, None]
        shares = logits.new_ones(winners.shape)
        if rule == "lrp":
            shares /= stabilised(logits.gather(1, winners))
        seed = torch.zeros_like(logits).scatter_(1, winners, shares)
        # Grad-CAM averages the gradient over the image, so it has to wait for the class.
        methods = {
            layer: {GRADIENT if name == "gradcam" else name for name in names}
            for layer, names in self._plan[rule].items()
            if layer in self._tail
        }
        if len(methods) < len(self._plan[rule]):
            methods.setdefault(self._tail[-1], set()).add(GRADIENT)
        return self._trace.run_back(rule, lambda: seed, methods)

    def _in_tail(self, rule: Rule, region: Tensor) -> dict[Pair, Tensor]:
        joint, maps = self._joint[rule], {}
        for layer in self._tail:
            for method in self._plan[rule].get(layer, ()):
                if method == "gradcam":
                    # Row by row, since one product over all pixels would lose precision.
                    rows = torch.einsum("hw,chw->hc", region, joint[GRADIENT, layer][0])
                    weights = rows.mean(0) / region.shape[1]
                    maps[method, layer] = self._trace.taps[layer].weighted(weights)
                else:
                    maps[method, layer] = joint[method, layer] * region
        return maps

    def _before_tail(self, rule: Rule, region: Tensor) -> dict[Pair, Tensor]:
        methods = {at: names for at, names in self._plan[rule].items() if at not in self._tail}
        if not methods:
            return {}
        gradient = self._joint[rule][GRADIENT, self._tail[-1]]
        return self._trace.run_back(rule, lambda: gradient * region, methods, start=self._tail[-1])

"""Every attribution method, for the spans of one window."""

import dataclasses
from contextlib import AbstractContextManager
from functools import cached_property
from random import Random

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from xai_core.kie.gradients import Gradients
from xai_core.kie.options import Protocol
from xai_core.kie.perturbations import Perturbation
from xai_core.kie.prior import Places, nearness
from xai_core.kie.probes import Probe, Rival, Target, span_of
from xai_core.kie.rollout import rollout
from xai_core.kie.units import Attribution, Units
from xai_core.timing import Stopwatch


@dataclasses.dataclass(frozen=True)
class Attributor:
    """Work that serves several spans or methods is done once, when it is first needed."""

    probe: Probe
    protocol: Protocol
    places: Places
    stopwatch: Stopwatch = dataclasses.field(default_factory=Stopwatch)

    def __call__(self, field: str, span: Target) -> dict[str, Attribution]:
        """The protocol's methods, less the position prior of a field with no known place."""
        attributions = {}
        for method in self.protocol.methods:
            if method != "position_prior" or field in self.places:
                with self.stopwatch.timing(method):
                    attributions[method] = self._attribute(method, field, span)
        return attributions

    def _attribute(self, method: str, field: str, span: Target) -> Attribution:
        window = self.probe.window
        if method == "occlusion":
            return Attribution(self._occlusion(span), "word")
        if method == "position_prior":
            return Attribution(nearness(window.page, window.words, self.places[field]), "word")
        if method == "random":
            # The same words for every candidate would give this control away.
            subject = f"{field}/{span.span}" if isinstance(span, Rival) else field
            draws = Random(f"{self.protocol.seed}/{window.page.name}/{subject}/random")
            return Attribution(np.array([draws.random() for _ in window.ids[1:-1]]), "subword")
        return Attribution(self._by_token(method, span)[1:-1].double().numpy(), "subword")

    def _by_token(self, method: str, span: Target) -> Tensor:
        if method == "integrated_gradients":
            return self._integrated[self.probe.spans.index(span)].abs()
        if method == "gradient_x_input":
            return self._gradients.times_input()[self.probe.spans.index(span)].abs()
        rows = self._rollout[self.probe.window.tokens(span_of(span))]
        return rows[0] if method == "rollout_first" else rows.mean(0)

    def _occlusion(self, span: Target) -> NDArray[np.float64]:
        return np.array([self.probe.drop(span, without) for without in self._each_word])

    @cached_property
    def units(self) -> Units:
        return Units(self.probe.window)

    @cached_property
    def _each_word(self) -> list[Perturbation]:
        each_word = [Perturbation(frozenset([word])) for word in self.probe.window.words]
        self.probe.measure(each_word)
        return each_word

    @cached_property
    def _gradients(self) -> Gradients:
        with self._shared_by("integrated_gradients", "gradient_x_input"):
            return Gradients(self.probe)

    @cached_property
    def _integrated(self) -> Tensor:
        return self._gradients.integrated(self.protocol.steps)

    @cached_property
    def _rollout(self) -> Tensor:
        with self._shared_by("rollout_first", "rollout_span"):
            return rollout(self.probe.tagger, self.probe.window)

    def _shared_by(self, *methods: str) -> AbstractContextManager[None]:
        return self.stopwatch.timing(*(each for each in methods if each in self.protocol.methods))

"""Integrated Gradients and Gradient × Input at the word embeddings (KoDocXAI §3.5)."""

from collections.abc import Sequence

import torch
from torch import Tensor

from xai_core.kie.perturbations import Perturbation
from xai_core.kie.probes import Probe


class Gradients:
    """Signed attributions, as spans by tokens. One forward pass for each step serves all spans."""

    def __init__(self, probe: Probe) -> None:
        self._probe = probe
        self._layer = probe.tagger.model.get_input_embeddings()
        masked = probe.perturb(Perturbation(frozenset(probe.window.words)))
        device = probe.tagger.model.device
        self._input: Tensor = self._layer(probe.window.ids.to(device))
        self._baseline: Tensor = self._layer(torch.from_numpy(masked.ids).to(device))
        self._at_input = self._summed([1.0])

    def times_input(self) -> Tensor:
        return (self._at_input * self._input).sum(-1).cpu()

    def integrated(self, steps: int) -> Tensor:
        """A right Riemann sum from the [MASK] embedding, whose last step is the input itself."""
        total = self._at_input.clone()
        for batch in self._probe.batches(range(1, steps), gradients=True):
            total += self._summed([step / steps for step in batch])
        return (total / steps * (self._input - self._baseline)).sum(-1).cpu()

    @torch.enable_grad()
    def _summed(self, shares: Sequence[float]) -> Tensor:
        """Each span's gradient, summed over points on the path."""
        points = torch.stack([self._baseline.lerp(self._input, share) for share in shares])
        points.requires_grad_()
        # A hook, since not every family treats `inputs_embeds` as it does `input_ids`.
        with self._layer.register_forward_hook(lambda *_: points):
            targets = self._probe.targets([self._probe.perturb(Perturbation())] * len(shares))
        return torch.stack(
            [
                torch.autograd.grad(target, points, retain_graph=True)[0].sum(0)
                for target in targets.sum(0)
            ]
        )

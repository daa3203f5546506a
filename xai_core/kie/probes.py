"""Passes through the model, each serving every span of a window and made only once."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from xai_core.kie.pages import Span
from xai_core.kie.perturbations import Perturbation, Perturbed, Perturber
from xai_core.kie.shortcuts import only_tokens
from xai_core.kie.taggers import Tagger
from xai_core.kie.windows import Window

T = TypeVar("T")

# Larger batches are no faster on a CPU, and a base-size model's gradients take 1.5 GB at this size.
_BATCH_TOKENS = 768


class Probe:
    """The target of each span, under any perturbation of its window.

    A span's target is the geometric mean probability, over its tokens, of the labels predicted
    there on the unperturbed page (KoDocXAI §3.5). `reading` holds that page's log-probabilities.
    """

    def __init__(
        self, tagger: Tagger, window: Window, reading: Tensor, spans: Iterable[Span], *, seed: int
    ) -> None:
        self.tagger, self.window = tagger, window
        self.spans = list(dict.fromkeys(spans))
        self.perturb = Perturber(tagger, window, seed)
        self._rows = torch.from_numpy(window.tokens(set().union(*self.spans)))
        owners = window.owners[self._rows.numpy()]
        self._members = torch.tensor(np.array([np.isin(owners, span) for span in self.spans]))
        best, self._labels = reading[self._rows].max(1)
        self._known = {Perturbation(): _geometric_means(best[None], self._members)[0].tolist()}

    def probability(self, span: Span, perturbation: Perturbation | None = None) -> float:
        """The span's target, unperturbed or under a perturbation that has been measured."""
        return float(self._known[perturbation or Perturbation()][self.spans.index(span)])

    def drop(self, span: Span, perturbation: Perturbation) -> float:
        return self.probability(span) - self.probability(span, perturbation)

    @torch.no_grad()
    def measure(self, perturbations: Iterable[Perturbation]) -> None:
        new = [each for each in dict.fromkeys(perturbations) if each not in self._known]
        # Deletions differ in length, and padding them to a batch would cost more than it saves.
        alone = [[each] for each in new if each.strategy == "delete"]
        for batch in (*alone, *self.batches([each for each in new if each.strategy != "delete"])):
            targets = self.targets([self.perturb(each) for each in batch])
            self._known.update(zip(batch, targets.tolist(), strict=True))

    def targets(self, inputs: Sequence[Perturbed]) -> Tensor:
        """Every span's target, as inputs by spans. The inputs keep the same tokens."""
        kept = inputs[0].kept
        present = kept[self._rows]
        if not present.any():
            return torch.zeros(len(inputs), len(self.spans))
        images = [each.image for each in inputs if each.image is not None]
        with only_tokens(self.tagger.model, (kept.cumsum(0) - 1)[self._rows[present]]):
            logits = self.tagger(
                torch.stack([each.ids for each in inputs]),
                torch.stack([each.boxes for each in inputs]),
                torch.stack(images) if images else None,
            ).logits
        logs = logits.cpu().double().log_softmax(-1)
        chosen = logs[:, torch.arange(logs.shape[1]), self._labels[present]]
        return _geometric_means(chosen, self._members[:, present])

    def batches(self, items: Sequence[T]) -> Iterator[Sequence[T]]:
        patches = 0 if self.window.image is None else 200
        size = max(1, _BATCH_TOKENS // (len(self.window.ids) + patches))
        return (items[start : start + size] for start in range(0, len(items), size))


def _geometric_means(logs: Tensor, members: Tensor) -> Tensor:
    """A span whose tokens have all been deleted has probability 0."""
    counts = members.sum(1)
    return (logs @ members.T.double() / counts.clamp(min=1)).exp() * (counts > 0)

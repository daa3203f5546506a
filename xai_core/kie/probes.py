"""Passes through the model, each serving every span of a window and made only once."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from xai_core.kie.kernels import fast_kernels
from xai_core.kie.pages import Span
from xai_core.kie.perturbations import Perturbation, Perturbed, Perturber
from xai_core.kie.shortcuts import only_tokens
from xai_core.kie.taggers import Tagger
from xai_core.kie.tags import labels_of
from xai_core.kie.windows import Window

T = TypeVar("T")

# Above the first, a base-size model's largest tensor passes 32 MB, and glibc maps it afresh each
# time. Its gradients take 1.5 GB at the second.
_BATCH_TOKENS, _GRADIENT_BATCH_TOKENS = 2560, 768
_UNPERTURBED = Perturbation()


class Rival(NamedTuple):
    """A span as the value of a field that the model did not give it."""

    field: str
    span: Span


Target = Span | Rival


def span_of(target: Target) -> Span:
    return target.span if isinstance(target, Rival) else target


class _Readout(NamedTuple):
    """Where the targets' tokens are in an input, and how their labels average to the targets."""

    tokens: Tensor
    entries: Tensor
    weights: Tensor
    #: A span whose tokens have all been deleted has probability 0.
    is_left: Tensor

    def means(self, logs: Tensor) -> Tensor:
        """From log-probabilities, as inputs by `tokens` by labels."""
        return (logs.flatten(1).index_select(1, self.entries) @ self.weights).exp() * self.is_left


class Probe:
    """The target of each span, under any perturbation of its window.

    A span's target is the geometric mean probability, over its tokens, of the labels predicted
    there on the unperturbed page (KoDocXAI §3.5). A rival's labels are the likeliest of its
    field's. `reading` holds that page's log-probabilities.
    """

    def __init__(
        self, tagger: Tagger, window: Window, reading: Tensor, spans: Iterable[Target], *, seed: int
    ) -> None:
        self.tagger, self.window = tagger, window
        self.spans = list(dict.fromkeys(spans))
        self.perturb = Perturber(tagger, window, seed)
        tokens = [window.tokens(span_of(target)) for target in self.spans]
        # Spans can share a token and want different labels of it, so each has entries of its own.
        self._rows, self._entry_rows = np.unique(np.concatenate(tokens), return_inverse=True)
        self._labels = np.concatenate([self._labels_of(each, reading) for each in self.spans])
        self._members = np.repeat(np.eye(len(tokens)), list(map(len, tokens)), axis=1)
        self._whole = self._readout(np.ones(len(window.ids), bool))
        unperturbed = self._whole.means(reading[None, self._rows])
        self._known: dict[Perturbation, list[float]] = {_UNPERTURBED: unperturbed[0].tolist()}
        self._unperturbed = self._known[_UNPERTURBED]

    def _readout(self, kept: np.ndarray) -> _Readout:
        present = kept[self._rows]
        left = present[self._entry_rows]
        rows = (present.cumsum() - 1)[self._entry_rows[left]]
        counts = self._members[:, left].sum(1)
        arrays = (
            (kept.cumsum() - 1)[self._rows[present]],
            rows * len(self.tagger.tags) + self._labels[left],
            self._members[:, left].T / np.maximum(counts, 1),
            counts > 0,
        )
        return _Readout(*map(torch.from_numpy, arrays))

    def _labels_of(self, target: Target, reading: Tensor) -> np.ndarray:
        logs = reading.numpy()[self.window.tokens(span_of(target))]
        if not isinstance(target, Rival):
            return np.asarray(logs.argmax(1))
        labels = np.array(labels_of(self.tagger.tags, target.field))
        return np.asarray(labels[logs[:, labels].argmax(1)])

    def probability(self, span: Target, perturbation: Perturbation | None = None) -> float:
        """The span's target, unperturbed or under a perturbation that has been measured."""
        known = self._known[perturbation] if perturbation else self._unperturbed
        return known[self.spans.index(span)]

    def drop(self, span: Target, perturbation: Perturbation) -> float:
        return self.probability(span) - self.probability(span, perturbation)

    @torch.no_grad()
    def measure(self, perturbations: Iterable[Perturbation]) -> None:
        new = [each for each in dict.fromkeys(perturbations) if each not in self._known]
        # Deletions differ in length, and padding them to a batch would cost more than it saves.
        alone = [[each] for each in new if each.strategy == "delete"]
        others = self.batches([each for each in new if each.strategy != "delete"], gradients=False)
        for batch in (*alone, *others):
            inputs = [self.perturb(each) for each in batch]
            self._known.update(zip(batch, self.targets(inputs).tolist(), strict=True))

    def targets(self, inputs: Sequence[Perturbed]) -> Tensor:
        """Every span's target, as inputs by spans. The inputs keep the same tokens."""
        kept = inputs[0].kept
        readout = self._whole if kept.all() else self._readout(kept)
        if not len(readout.tokens):
            return torch.zeros(len(inputs), len(self.spans))
        images = [each.image for each in inputs if each.image is not None]
        with fast_kernels(self.tagger.model), only_tokens(self.tagger.model, readout.tokens):
            logits = self.tagger(
                torch.from_numpy(np.array([each.ids for each in inputs])),
                torch.from_numpy(np.array([each.boxes for each in inputs])),
                torch.stack(images) if images else None,
            ).logits
        return readout.means(logits.cpu().double().log_softmax(-1))

    def batches(self, items: Sequence[T], *, gradients: bool) -> Iterator[Sequence[T]]:
        patches = 0 if self.window.image is None else 200
        tokens = _GRADIENT_BATCH_TOKENS if gradients else _BATCH_TOKENS
        size = max(1, tokens // (len(self.window.ids) + patches))
        return (items[start : start + size] for start in range(0, len(items), size))

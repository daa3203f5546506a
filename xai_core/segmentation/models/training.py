"""Train or fine-tune a segmentation model on random crops, keeping the best validation loss."""

import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from xai_core.errors import XaiError
from xai_core.language import gettext as _
from xai_core.segmentation.classes import IGNORE
from xai_core.segmentation.masks import Labels
from xai_core.segmentation.metrics.accuracy import Accuracy, confusion, segmentation_scores

_VALIDATIONS = 8
_BATCHES_A_POOL = 50
_PAGES_A_POOL = 16


class Example(NamedTuple):
    """An RGB image of shape `(height, width, 3)`, and its labels."""

    image: NDArray[np.uint8]
    labels: Labels


class Examples(Protocol):
    """A list of examples, or anything that loads them by position."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> Example: ...


@dataclass(frozen=True)
class Validation:
    """The model's loss and accuracy on the validation pages after `step` steps."""

    step: int
    loss: float
    scores: Accuracy


def train(
    model: nn.Module,
    examples: Examples,
    validation: Examples,
    *,
    steps: int = 600,
    crop: int = 128,
    batch: int = 8,
    learning_rate: float = 0.01,
    seed: int = 0,
    on_step: Callable[[int, float], None] | None = None,
) -> Validation:
    """Train `model` in place, on its own device, and leave it at its lowest validation loss.

    Only a few examples are held at a time. `on_step` gets each step's
    number and loss, and can stop the training by raising.
    """
    if not examples or not validation or steps < 1:
        raise XaiError(_("Training needs a page to learn from, one to validate on, and a step."))
    model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.Adam(model.parameters(), learning_rate, eps=1e-5)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: _rate(step / steps))
    checks = {math.ceil(steps * part / _VALIDATIONS) for part in range(1, _VALIDATIONS + 1)}
    batches = _batches(examples, crop, batch, np.random.default_rng(seed))
    best, weights = None, model.state_dict()
    for step in range(1, steps + 1):
        crops = next(batches)
        labelled = int(np.count_nonzero(crops.labels != IGNORE)) or 1
        loss = _forward(model.train(), crops)[1] / labelled
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        if step in checks:
            result = Validation(step, *evaluate(model, validation))
            if math.isfinite(result.loss) and (best is None or result.loss < best.loss):
                best, weights = result, copy.deepcopy(model.state_dict())
        if on_step:
            on_step(step, loss.item())
    if best is None:
        raise XaiError(_("The training diverged: its loss is not finite. Lower the learning rate."))
    model.load_state_dict(weights)
    return best


@torch.no_grad()
def evaluate(model: nn.Module, examples: Examples) -> tuple[float, Accuracy]:
    """The mean cross-entropy and the accuracy over the labelled pixels of whole pages."""
    total, matrices = 0.0, []
    for index in range(len(examples)):
        image, labels = examples[index]
        logits, loss = _forward(model.eval(), Example(image[None], labels[None]))
        total += loss.item()
        matrices.append(confusion(logits.argmax(1)[0].cpu().numpy(), labels, logits.shape[1]))
    matrix = np.sum(matrices, axis=0)
    if not matrix.any():
        raise XaiError(
            _("Every pixel of the validation pages is ignored, so nothing can be measured.")
        )
    return total / int(matrix.sum()), segmentation_scores(matrix)


def _rate(progress: float) -> float:
    """A short warm-up, then a cosine decay."""
    return min(0.1 + progress / 0.05, 1) * (1 + math.cos(math.pi * progress)) / 2


def _forward(model: nn.Module, batch: Example) -> tuple[Tensor, Tensor]:
    """The logits of stacked examples, and their summed loss."""
    device = next(model.parameters()).device
    images = torch.tensor(batch.image, device=device).permute(0, 3, 1, 2) / 255
    labels = torch.tensor(batch.labels, device=device).long()
    logits = model(images)
    return logits, cross_entropy(logits, labels, ignore_index=IGNORE, reduction="sum")


def _batches(
    examples: Examples, crop: int, batch: int, random: np.random.Generator
) -> Iterator[Example]:
    """Endless crops, each on a pixel of a class drawn evenly, so that small classes are seen."""
    pool: list[tuple[Example, list[NDArray[np.intp]]]] = []
    while True:
        if len(pool) < len(examples):
            pages = [examples[i] for i in random.permutation(len(examples))[:_PAGES_A_POOL]]
            pool = [(page, _anchors(page.labels, random)) for page in pages]
        size = [min(crop, *(page.labels.shape[axis] for page, _at in pool)) for axis in (0, 1)]
        for _batch in range(_BATCHES_A_POOL):
            chosen = [pool[i] for i in random.integers(len(pool), size=batch)]
            crops = [_crop(page, anchors, size, random) for page, anchors in chosen]
            images, labels = zip(*crops, strict=True)
            yield Example(np.stack(images), np.stack(labels))


def _anchors(labels: Labels, random: np.random.Generator) -> list[NDArray[np.intp]]:
    """A sample of each label's pixels."""
    return [random.choice(np.flatnonzero(labels == label), 1000) for label in np.unique(labels)]


def _crop(
    page: Example, anchors: list[NDArray[np.intp]], size: list[int], random: np.random.Generator
) -> Example:
    pixel = random.choice(anchors[random.integers(len(anchors))])
    corner = np.array(np.unravel_index(pixel, page.labels.shape)) - random.integers(size)
    top, left = corner.clip(0, np.subtract(page.labels.shape, size))
    window = np.s_[top : top + size[0], left : left + size[1]]
    return Example(page.image[window], page.labels[window])

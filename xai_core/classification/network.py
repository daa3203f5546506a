"""A classifier, run on many variations of one image."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.autograd import grad

from xai_core.engine.borrowing import borrowed
from xai_core.engine.folding import Folding
from xai_core.engine.inference import (
    as_batch,
    call,
    check_logits,
    chunks,
    in_fastest_layout,
    own_logits,
    repeatable,
    takes_batches,
)
from xai_core.engine.outputs import Squashings
from xai_core.errors import XaiError
from xai_core.language import gettext as _

CPU_PIXELS = 2**19
"""Ten images of 224 × 224. With fewer, laying out the weights for each pass starts to count."""
_PROBLEMS = {"single_label_classification": False, "multi_label_classification": True}


def bare_logits_error(single: str, multi: str) -> XaiError:
    """`single` and `multi` are the options by which people say what the model does not."""
    return XaiError(
        _(
            "The model returns bare logits, which do not say how they become probabilities. "
            "Add %(single)s if an image has one class (softmax, as with CrossEntropyLoss), or "
            "%(multi)s if it may have several (sigmoid, as with BCEWithLogitsLoss).",
            single=single,
            multi=multi,
        )
    )


class Output(NamedTuple):
    logits: Tensor
    """`(images, classes)`, in float64."""
    multi_label: bool | None
    """Whether the classes do not compete; `None` if neither the model nor the caller says."""

    def probabilities(self) -> Tensor:
        if self.multi_label is None:
            raise bare_logits_error("multi_label=False", "multi_label=True")
        return self.logits.sigmoid() if self.multi_label else self.logits.softmax(1)


def output_for(model: nn.Module, image: Tensor, multi_label: bool | None = None) -> Output:
    """What the model gives for a `(C, H, W)` image, on the CPU."""
    batch, squashings = as_batch(model, image), Squashings()
    with borrowed(model), repeatable(model, batch):
        logits = in_fastest_layout(partial(own_logits, model, dims=2, squashings=squashings), batch)
    if not logits.isfinite().all():
        raise XaiError(_("The model's logits hold NaN or infinite values."))
    check_logits(model, batch, logits)
    return _output(model, logits.cpu(), squashings, multi_label)


def predict(model: nn.Module, image: Tensor, *, multi_label: bool | None = None) -> Tensor:
    """Each class's probability for a `(C, H, W)` image, on the CPU.

    They are a softmax, or with `multi_label` a sigmoid each. It is needed unless the model says.
    """
    return output_for(model, image, multi_label).probabilities()[0]


def _output(
    model: nn.Module, logits: Tensor, squashings: Squashings, multi_label: bool | None
) -> Output:
    """One logit is the log-odds of class 1."""
    if logits.shape[1] == 1:
        return Output(torch.cat([torch.zeros_like(logits), logits], dim=1).double(), False)
    if multi_label is None:
        multi_label = squashings.found_sigmoid
    if multi_label is None:
        multi_label = _PROBLEMS.get(getattr(getattr(model, "config", None), "problem_type", ""))
    return Output(logits.double(), multi_label)


class Network:
    """Each pass serves every class. Images are `(C, H, W)`, and sized like the batch of one."""

    def __init__(self, model: nn.Module, batch: Tensor, multi_label: bool | None = None) -> None:
        self._model, self._batch, self.image = model, batch, batch[0]
        self._multi_label = multi_label
        with borrowed(model), repeatable(model, batch):
            self._folding = Folding(model, batch)
        self._takes_batches = takes_batches(model, batch)

    def logits(self, images: Iterable[Tensor]) -> Tensor:
        """`(images, classes)`."""
        with borrowed(self._model):
            return torch.cat([self._logits(chunk) for chunk in self._chunks(images)])

    def probabilities(self, images: Iterable[Tensor]) -> Tensor:
        squashings = Squashings()
        run = partial(own_logits, self._model, dims=2, squashings=squashings)
        with borrowed(self._model), self._folding:
            parts = [in_fastest_layout(run, chunk) for chunk in self._chunks(images)]
        return _output(self._model, torch.cat(parts), squashings, self._multi_label).probabilities()

    def gradients(self, images: Iterable[Tensor], classes: Sequence[int]) -> Iterator[Tensor]:
        """For each image, the `(classes, C, H, W)` gradients of those logits."""
        # Half as many at a time, since every activation is kept.
        for chunk in self._chunks(images, CPU_PIXELS // 2):
            with borrowed(self._model):
                leaf = chunk.clone().requires_grad_()
                totals = self._logits(leaf).sum(0)
                if not totals.requires_grad:
                    raise XaiError(_("No gradient flows from the model's logits to its input."))
                slopes = [grad(totals[index], leaf, retain_graph=True)[0] for index in classes]
                del totals  # Its graph holds every activation.
            yield from torch.stack(slopes, dim=1)

    def _chunks(self, images: Iterable[Tensor], pixels: int = CPU_PIXELS) -> Iterator[Tensor]:
        if self._takes_batches:
            return chunks(images, self._batch, pixels)
        return (image[None] for image in images)

    def _logits(self, chunk: Tensor) -> Tensor:
        with self._folding:
            return in_fastest_layout(partial(call, self._model, dims=2), chunk)

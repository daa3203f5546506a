"""Square occlusions (SegClarity Algorithm 1), and the analysis that chose their size (Table 3)."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from xai_core.engine.inference import as_batch
from xai_core.errors import XaiError
from xai_core.language import gettext as _
from xai_core.segmentation.classes import IGNORE
from xai_core.segmentation.masks import Labels
from xai_core.segmentation.metrics.accuracy import confusion, segmentation_scores
from xai_core.segmentation.patch_effects import PatchEffect, Spread
from xai_core.segmentation.predictions import image_logits

Mask = NDArray[np.bool_]


def check_truth(
    truth: Labels, batch: Tensor, *, draws: int, squares: int, sides: Sequence[int]
) -> None:
    if truth.shape != batch.shape[2:]:
        raise XaiError(
            _(
                "The mask is %(mask)s and the image %(image)s; give both one size.",
                mask=truth.shape,
                image=tuple(batch.shape[2:]),
            )
        )
    if min(draws, squares, *sides) < 1:
        raise XaiError(_("The draws, the squares and their side must each be at least 1."))


def random_squares(
    shape: tuple[int, ...], rng: np.random.Generator, *, squares: int, side: int
) -> list[tuple[slice, slice]]:
    """Squares that lie wholly inside the image, where they fit it."""
    corners = rng.integers(
        np.maximum(np.subtract(shape, side), 0), size=(squares, 2), endpoint=True
    )
    return [(slice(top, top + side), slice(left, left + side)) for top, left in corners.tolist()]


def _painted(shape: tuple[int, ...], places: Sequence[tuple[slice, slice]]) -> Mask:
    mask = np.zeros(shape, dtype=bool)
    for place in places:
        mask[place] = True
    return mask


def targeted_masks(
    region: Mask, rng: np.random.Generator, *, squares: int, side: int
) -> Iterator[Mask]:
    """Random squares cut to a region that is not empty. Draws that miss it are passed over."""
    while True:
        places = random_squares(region.shape, rng, squares=squares, side=side)
        if any(region[place].any() for place in places):
            yield _painted(region.shape, places) & region


def _quality(model: nn.Module, batch: Tensor, truth: Labels) -> tuple[list[float], Labels]:
    """Confidence, mean IoU and mean Dice; and the prediction."""
    logits = image_logits(model, batch)[0]
    if (largest := int(truth[truth != IGNORE].max())) >= len(logits):
        raise XaiError(
            _(
                "The mask has class %(largest)s, and the model only %(count)s classes.",
                largest=largest,
                count=len(logits),
            )
        )
    confidence, winners = logits.softmax(0).max(0)
    prediction = winners.cpu().numpy()
    means = segmentation_scores(confusion(prediction, truth, len(logits))).means
    return [float(confidence.mean()), means["iou"] or 0, means["f1"] or 0], prediction


def patch_analysis(
    model: nn.Module,
    image: Tensor,
    truth: Labels,
    *,
    sides: Sequence[int] = (2, 4, 8, 16, 32, 64),
    draws: int = 100,
    squares: int = 50,
    seed: int = 0,
) -> list[PatchEffect]:
    """For each side, the mean and standard deviation over draws of what random squares change."""
    batch = as_batch(model, image)
    check_truth(truth, batch, draws=draws, squares=squares, sides=sides)
    if (truth == IGNORE).all():
        raise XaiError(_("The mask has no labelled pixel."))
    before, original = _quality(model, batch, truth)
    effects = []
    for side in sides:
        rng = np.random.default_rng([seed % 2**63, side])
        rows = []
        for _draw in range(draws):
            mask = _painted(
                truth.shape, random_squares(truth.shape, rng, squares=squares, side=side)
            )
            occluded = batch.masked_fill(torch.from_numpy(mask).to(batch.device), 0)
            after, prediction = _quality(model, occluded, truth)
            rows.append([*np.subtract(before, after), np.mean(prediction != original)])
        spreads = map(Spread, np.mean(rows, 0).tolist(), np.std(rows, 0).tolist())
        effects.append(PatchEffect(side, *spreads))
    return effects

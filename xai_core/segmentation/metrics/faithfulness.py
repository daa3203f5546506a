"""Infidelity and max-sensitivity (SegClarity §3.5.1, §3.5.2), with shared perturbed passes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from xai_core.engine.inference import as_batch
from xai_core.errors import XaiError
from xai_core.language import gettext as _
from xai_core.maps.postprocess import Map, nearest
from xai_core.segmentation.catalogue import Key
from xai_core.segmentation.masks import Labels
from xai_core.segmentation.occlusion import check_truth, targeted_masks
from xai_core.segmentation.predictions import image_logits
from xai_core.segmentation.sweep import explain


def infidelity(
    model: nn.Module,
    image: Tensor,
    maps: Mapping[Key, Map],
    truth: Labels,
    *,
    draws: int = 10,
    squares: int = 50,
    side: int = 32,
    seed: int = 0,
) -> dict[Key, float | None]:
    """The mean over draws of Σ (fall in the class's logit − map × mask)² ÷ the class's pixels.

    `maps` are bipolar, at any resolution, and `truth` has the image's size. A class's draws depend
    only on the seed and the class, and serve all its maps. A class that is not in `truth`, or a map
    that is all zero, gives `None`.
    """
    batch = as_batch(model, image)
    check_truth(truth, batch, draws=draws, squares=squares, sides=[side])
    original = image_logits(model, batch)[0]
    measurable: dict[int, dict[Key, Map]] = defaultdict(dict)
    for key, values in maps.items():
        if not 0 <= key[2] < len(original):
            raise XaiError(
                _(
                    "The model has no class %(index)s, which the map %(key)s is for.",
                    index=key[2],
                    key=key,
                )
            )
        if values.any():
            measurable[key[2]][key] = values
    figures: dict[Key, float | None] = dict.fromkeys(maps)
    for index, class_maps in measurable.items():
        region = truth == index
        if not region.any():
            continue
        rng = np.random.default_rng([seed % 2**63, index])
        masks = islice(targeted_masks(region, rng, squares=squares, side=side), draws)
        errors = []
        for mask in masks:
            occluded = batch.masked_fill(torch.from_numpy(mask).to(batch.device), 0)
            fall = original[index] - image_logits(model, occluded)[0, index]
            errors.append(list(_squared_errors(fall.double().cpu().numpy(), mask, class_maps)))
        figures.update(zip(class_maps, (np.mean(errors, 0) / region.sum()).tolist(), strict=True))
    return figures


def _squared_errors(fall: Map, mask: NDArray[np.bool_], maps: Mapping[Key, Map]) -> Iterator[float]:
    """Outside the mask the error is the same for every map, so only the inside is read."""
    rows, columns = np.nonzero(mask)
    inside, outside = fall[mask], np.square(fall[~mask]).sum()
    cells = {
        (height, width): nearest(height, len(mask))[rows] * width
        + nearest(width, mask.shape[1])[columns]
        for height, width in {values.shape for values in maps.values()}
    }
    for values in maps.values():
        yield float(outside + np.square(inside - values.take(cells[values.shape])).sum())


def perturbed_images(image: Tensor, *, radius: float, seed: int) -> Iterator[Tensor]:
    """The image plus uniform noise within ±radius, without end."""
    generator = torch.Generator().manual_seed(seed % 2**63)
    while True:
        noise = torch.empty(image.shape).uniform_(-radius, radius, generator=generator)
        yield image + noise.to(image)


def max_sensitivity(
    model: nn.Module,
    image: Tensor,
    maps: Mapping[Key, Tensor | Map],
    *,
    draws: int = 10,
    radius: float = 0.2,
    seed: int = 0,
    **options: Any,
) -> dict[Key, float | None]:
    """The largest ‖perturbed map − map‖ ÷ ‖map‖ over the draws, as Captum's `sensitivity_max`.

    `maps` are the raw ones that `explain` gave with this seed and these options. The target's
    pixels follow each perturbed image; where the class vanishes, its map is zero and the figure is
    1. A map that is all zero gives `None`.
    """
    if draws < 1 or radius < 0:
        raise XaiError(_("Max-sensitivity needs at least one draw and a radius of at least 0."))
    originals = {key: torch.as_tensor(each).cpu() for key, each in maps.items() if each.any()}
    figures: dict[Key, float | None] = dict.fromkeys(maps)
    if not originals:
        return figures
    methods, layers, classes = zip(*originals, strict=True)
    norms = {key: _norm(values) for key, values in originals.items()}
    for perturbed in islice(perturbed_images(image, radius=radius, seed=seed), draws):
        changes = dict.fromkeys(originals, 1.0)
        for key, values in explain(
            model,
            perturbed,
            methods=methods,
            layers=layers,
            classes=classes,
            seed=seed,
            skip_refused=True,
            **options,
        ):
            if key in originals:
                changes[key] = _norm(values - originals[key]) / norms[key]
        figures.update({key: max(figures[key] or 0, change) for key, change in changes.items()})
    return figures


def _norm(values: Tensor) -> float:
    return float(torch.linalg.vector_norm(values, dtype=torch.float64))

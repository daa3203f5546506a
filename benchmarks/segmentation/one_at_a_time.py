"""Infidelity and max-sensitivity of a single map, sharing nothing: baseline and reference."""

from itertools import islice

import numpy as np
import torch
from captum.metrics import sensitivity_max
from torch import Tensor, nn

from benchmarks.segmentation.reference import Target, method_maps
from xai_core.maps.postprocess import Map, enlarge
from xai_core.segmentation.catalogue import Key
from xai_core.segmentation.masks import Labels
from xai_core.segmentation.metrics.faithfulness import perturbed_images
from xai_core.segmentation.occlusion import targeted_masks


@torch.no_grad()
def plain_infidelity(
    model: nn.Module,
    image: Tensor,
    bipolar: Map,
    truth: Labels,
    index: int,
    *,
    draws: int = 10,
    squares: int = 50,
    side: int = 32,
) -> float:
    """The definition, written out, on the masks that `infidelity` draws with seed 0."""
    region, rng = truth == index, np.random.default_rng([0, index])
    enlarged = torch.from_numpy(enlarge(bipolar, truth.shape)).to(image)
    original, total = model(image[None])[0, index], 0.0
    for drawn in islice(targeted_masks(region, rng, squares=squares, side=side), draws):
        mask = torch.from_numpy(drawn).to(image)
        fall = original - model((image * (1 - mask))[None])[0, index]
        total += float((fall - enlarged * mask).double().square().sum())
    return total / draws / int(region.sum())


def captum_sensitivity(model: nn.Module, image: Tensor, key: Key, *, draws: int = 10) -> float:
    """Captum's metric around Captum's map, on the noise of `max_sensitivity` with seed 0."""
    method, layer, index = key
    images = perturbed_images(image, radius=0.2, seed=0)

    def explanation(inputs: tuple[Tensor] | Tensor) -> tuple[Tensor]:
        shown = inputs[0].reshape(image.shape)
        return (method_maps(Target(model, index), shown, method, [layer])[0][None],)

    figure = sensitivity_max(
        explanation,
        image[None],
        perturb_func=lambda _: next(images)[None],
        n_perturb_samples=draws,
        max_examples_per_batch=1,
    )
    return float(figure)

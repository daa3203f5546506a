"""Deletion and insertion curves (Petsiuk et al., *RISE*, §4.1)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn import functional

from xai_core.classification.catalogue import Key
from xai_core.classification.network import Network
from xai_core.engine.choices import class_index
from xai_core.engine.inference import as_batch
from xai_core.errors import XaiError
from xai_core.language import gettext as _

_BLUR_RADIUS, _BLUR_SIGMA = 5, 5.0  # The authors' kernel of 11 pixels.


@dataclass(frozen=True)
class Curves:
    """The class's probability at even steps, from no pixel to all, in the order of the map."""

    deletion: list[float]
    """As pixels are set to zero. A faithful map's falls early."""
    insertion: list[float]
    """As pixels are put back into a blurred image. A faithful map's rises early."""

    def areas(self) -> dict[str, float]:
        return {
            name: float(np.trapezoid(curve, dx=1 / (len(curve) - 1)))
            for name, curve in vars(self).items()
        }


def curves(
    model: nn.Module,
    image: Tensor,
    maps: Mapping[Key, ArrayLike],
    *,
    steps: int = 20,
    multi_label: bool | None = None,
) -> dict[Key, Curves | None]:
    """The curves of raw maps, keyed as `explain` keys them. A flat map has no order: `None`."""
    return curves_on(Network(model, as_batch(model, image), multi_label), maps, steps=steps)


def curves_on(
    network: Network, maps: Mapping[Key, ArrayLike], *, steps: int
) -> dict[Key, Curves | None]:
    """`curves`, on a network that has been set up already, such as a sweep's."""
    if steps < 1:
        raise XaiError(_("The curves need at least one step."))
    image = network.image
    blurred = _blurred(image)
    sharp, blank, vague = network.probabilities([image, torch.zeros_like(image), blurred]).tolist()
    pixels = image[0].numel()
    counts = [pixels * step // steps for step in range(1, steps)]
    found: dict[Key, Curves | None] = dict.fromkeys(maps)
    for key, values in maps.items():
        index = class_index(key[1], len(sharp))
        if (ranks := _ranks(key, values, image)) is None:
            continue
        variations = (
            torch.where(ranks < count, first, rest)
            for count in counts
            for first, rest in ((image.new_zeros(()), image), (image, blurred))
        )
        between = network.probabilities(variations)[:, index].tolist() if counts else []
        if not np.isfinite([*between, sharp[index], blank[index], vague[index]]).all():
            raise XaiError(
                _(
                    "The model gives NaN once pixels are set to zero, so it has no deletion "
                    "curve. Add a small number to any divisor that can be zero, or leave out the "
                    "curves (--no-curves, or curves=False)."
                )
            )
        found[key] = Curves(
            deletion=[sharp[index], *between[::2], blank[index]],
            insertion=[vague[index], *between[1::2], sharp[index]],
        )
    return found


def _ranks(key: Key, values: ArrayLike, image: Tensor) -> Tensor | None:
    """Each pixel's place, from the map's highest value down. Ties go in row order."""
    if isinstance(values, Tensor):
        values = values.detach().cpu().double()
    grid = torch.from_numpy(np.array(np.asarray(values), np.float64))
    if grid.dim() != 2 or not grid.numel() or not grid.isfinite().all():
        raise XaiError(
            _("The map %(key)s must have two dimensions, and no NaN or infinite value.", key=key)
        )
    if grid.min() == grid.max():
        return None
    enlarged = functional.interpolate(grid[None, None], image.shape[1:], mode="bilinear")
    order: Tensor = enlarged.flatten().argsort(descending=True, stable=True)
    return order.argsort().view(image.shape[1:]).to(image.device)


def _blurred(image: Tensor) -> Tensor:
    offsets = torch.arange(-_BLUR_RADIUS, _BLUR_RADIUS + 1).to(image)
    bell = (-offsets.square() / (2 * _BLUR_SIGMA**2)).softmax(0)
    padded = functional.pad(image[:, None], [_BLUR_RADIUS] * 4, mode="replicate")
    return functional.conv2d(padded, torch.outer(bell, bell)[None, None])[:, 0]

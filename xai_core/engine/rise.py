"""RISE: random masks, weighted by how much of the prediction survives each."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor
from torch.nn import functional

from xai_core.engine.inference import chunks
from xai_core.engine.settings import RiseSettings

_FEWEST_CELLS = 7


def random_masks(batch: Tensor, settings: RiseSettings, seed: int) -> Iterator[Tensor]:
    """`(H, W)` masks: a random binary grid, enlarged bilinearly and shifted by part of a cell."""
    height, width = batch.shape[2:]
    cell = max(1, min(settings.cell, min(height, width) // _FEWEST_CELLS))
    cells = (-(-height // cell) + 1, -(-width // cell) + 1)
    generator = torch.Generator().manual_seed(seed)
    for _ in range(settings.masks):
        grid = (torch.rand(1, 1, *cells, generator=generator) < settings.keep).to(batch)
        top, left = torch.randint(cell, (2,), generator=generator).tolist()
        mask = functional.interpolate(grid, scale_factor=cell, mode="bilinear")
        yield mask[0, 0, top : top + height, left : left + width]


def rise_maps(
    score: Callable[[Tensor], Tensor],
    batch: Tensor,
    count: int,
    settings: RiseSettings,
    *,
    seed: int,
    cpu_pixels: int = 2**17,
) -> Tensor:
    """Σ score × mask ÷ (masks × keep), for each of a masked image's `count` scores."""
    shape = batch.shape[2:]
    totals = batch.new_zeros((count, shape.numel()), dtype=torch.float64)
    for masks in chunks(random_masks(batch, settings, seed), batch, cpu_pixels):
        totals.addmm_(score(batch * masks[:, None]).double().T, masks.flatten(1).double())
    return (totals / (settings.masks * settings.keep)).to(batch).view(-1, *shape)

"""RISE for segmentation: random masks, weighted by how much of the prediction survives each."""

from collections.abc import Iterator
from itertools import islice

import torch
from torch import Tensor, nn
from torch.nn import functional

from xai_core.engine.catalogue import RiseSettings
from xai_core.engine.inference import image_logits

_FEWEST_CELLS = 7
_BATCH_PIXELS = {"cuda": 2**22}
_SMALL_BATCH_PIXELS = 2**17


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


def dice(predicted: Tensor, original: Tensor, classes: int) -> Tensor:
    """Each class's Dice between two label maps; 0 for a class in neither."""
    pairs = (predicted * classes + original).flatten()
    counts = torch.bincount(pairs, minlength=classes**2).view(classes, classes).double()
    return 2 * counts.diagonal() / (counts.sum(0) + counts.sum(1)).clamp(min=1)


def rise_maps(
    model: nn.Module,
    batch: Tensor,
    prediction: Tensor,
    classes: list[int],
    *,
    settings: RiseSettings,
    seed: int,
) -> dict[int, Tensor]:
    """Σ Dice × mask ÷ (masks × keep) for each class. Every masked pass serves all classes."""
    totals = torch.zeros(len(classes), prediction.numel(), dtype=torch.float64, device=batch.device)
    size = max(1, _BATCH_PIXELS.get(batch.device.type, _SMALL_BATCH_PIXELS) // prediction.numel())
    stream = random_masks(batch, settings, seed)
    while chunk := list(islice(stream, size)):
        masks = torch.stack(chunk)
        logits = image_logits(model, batch * masks[:, None])
        scores = [dice(labels, prediction, logits.shape[1]) for labels in logits.argmax(1)]
        totals.addmm_(torch.stack(scores)[:, classes].T, masks.flatten(1).double())
    maps = (totals / (settings.masks * settings.keep)).to(batch).view(-1, *prediction.shape)
    return dict(zip(classes, maps, strict=True))

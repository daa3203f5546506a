"""Each side's sweep of one page: at its best, and as it comes.

Captum repeats all its work for each class, so it is timed on one or two and its time is scaled up.
"""

import resource
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.allocator import keep_pages
from benchmarks.harness import seconds
from benchmarks.segmentation.reference import Target, Targets, batch_maps, labels_of
from benchmarks.segmentation.subject import at_best, page, unet
from xai_core.engine.baselines import LastBaseline
from xai_core.segmentation.catalogue import LAYER_METHODS, Key
from xai_core.segmentation.models.architectures import PAPER_LAYERS
from xai_core.segmentation.sweep import explain

Figures = dict[str, Any]
Maps = dict[Key, np.ndarray]
Size = tuple[int, int]

_LAYERS = list(PAPER_LAYERS)
# The classes of each of Captum's calls. The first call warms it, and the fastest counts.
_CALLS = ((0, 1), (0, 1), (0,), (1,))
# More than Captum's heap grows to.
_HEAP_BYTES_A_PIXEL, _LARGEST_HEAP = 100_000, 8 * 10**9


def sweep(model: nn.Module, image: Tensor, last: LastBaseline | None = None) -> Maps:
    maps = explain(model, image, layers=_LAYERS, last_baseline=last)
    return {key: values.numpy() for key, values in maps}


class _Captum:
    def __init__(self, model: nn.Module, image: Tensor) -> None:
        self._model, self._image, self._labels = model, image, labels_of(model, image)
        self.maps: Maps = {}

    def explain(self, method: str, indices: Sequence[int]) -> None:
        target: Target | Targets = Target(self._model, indices[0], self._labels == indices[0])
        images = self._image[None]
        if len(indices) > 1:
            target = Targets(self._model, indices, self._labels)
            images = torch.stack([self._image] * len(indices))
            images = images.contiguous(memory_format=torch.channels_last)
        for layer, maps in zip(_LAYERS, batch_maps(target, images, method, _LAYERS), strict=True):
            for index, values in zip(indices, maps, strict=True):
                self.maps[method, layer, index] = values.numpy()


def _prepare_heap(size: Size) -> bool:
    return keep_pages(ready=min(_HEAP_BYTES_A_PIXEL * size[0] * size[1], _LARGEST_HEAP))


def blindmark_at_best(architecture: str, size: Size, classes: int) -> tuple[Figures, Maps]:
    kept = _prepare_heap(size)
    model, image = at_best(unet(architecture, classes), page(*size))
    maps = sweep(model, image)
    assert len(maps) == len(LAYER_METHODS) * len(_LAYERS) * classes, "A class is not predicted."
    best = min(seconds(partial(sweep, model, image)) for _ in _CALLS[1:])
    following = partial(sweep, model, image, LastBaseline())
    following()
    later = min(seconds(following) for _ in _CALLS[1:])
    figures = {"maps": len(maps), "sweep_s": best, "later_page_s": later}
    return figures | {"threads": torch.get_num_threads(), "allocator_keeps_pages": kept}, maps


def captum_at_best(architecture: str, size: Size, classes: int) -> tuple[Figures, Maps]:
    """Each method counts at its fastest for a class, whether that is in a batch or alone."""
    _prepare_heap(size)
    captum = _Captum(*at_best(unet(architecture, classes), page(*size)))
    best, batches = {}, {}
    for method in LAYER_METHODS:
        rates = [(seconds(partial(captum.explain, method, c)) / len(c), len(c)) for c in _CALLS]
        best[method], batches[method] = min(rates)
    figures = {"sweep_s": classes * sum(best.values()), "classes_timed": 2}
    return figures | {"a_class_s": best, "best_batch": batches}, captum.maps


def blindmark_as_it_comes(architecture: str, size: Size, classes: int) -> Figures:
    sweep(unet("l-unet", 2), page(32, 32))  # For the lazy imports and the thread pools.
    spent = seconds(partial(sweep, unet(architecture, classes), page(*size)))
    return {"sweep_s": spent, "peak_mb": _peak_mb()}


def captum_as_it_comes(architecture: str, size: Size, classes: int) -> Figures:
    def one_class(captum: _Captum) -> float:
        return sum(seconds(partial(captum.explain, method, [0])) for method in LAYER_METHODS)

    one_class(_Captum(unet("l-unet", 2), page(32, 32)))
    spent = one_class(_Captum(unet(architecture, classes), page(*size)))
    return {"sweep_s": classes * spent, "classes_timed": 1, "peak_mb": _peak_mb()}


def _peak_mb() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6

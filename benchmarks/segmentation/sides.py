"""One side's sweep and whole run, measured in a process of its own so that its peak is its own."""

import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from torch import Tensor, nn

from annotator.files import FileStore
from annotator.segmentation.page_maps import PageMaps
from annotator.segmentation.settings import Scoring
from benchmarks.segmentation.subject import page, unet
from xai_core.segmentation.architectures import PAPER_LAYERS
from xai_core.segmentation.catalogue import LAYER_METHODS, Key
from xai_core.segmentation.sweep import explain

Maps = Callable[..., Iterator[tuple[Key, Tensor]]]


def _peak_mb() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def _run(make: Maps, model: nn.Module, image: Tensor, classes: int, kept: Path) -> dict[str, float]:
    """A run's work on one page. Making the maps is timed apart, and keeping them is not timed."""
    width = image.shape[2]
    truth = np.broadcast_to(np.arange(width) * classes // width, image.shape[1:]).astype(np.uint8)
    sweep = keeping = 0.0
    start = time.perf_counter()
    scored = PageMaps(truth, [str(index) for index in range(classes)], Scoring())
    asked = time.perf_counter()
    for (method, layer, index), values in make(
        model, image, methods=LAYER_METHODS, layers=list(PAPER_LAYERS)
    ):
        made = time.perf_counter()
        sweep += made - asked
        np.save(kept / f"{method}-{layer}-{index}.npy", values.numpy())
        keeping += time.perf_counter() - made
        scored.add(values.numpy(), method=method, layer=layer, label=index)
        asked = time.perf_counter()
    with tempfile.TemporaryDirectory() as home:
        result = scored.store(FileStore(Path(home)), {})
        whole = time.perf_counter() - start - keeping
    return {"maps": len(result.explanations), "sweep_s": sweep, "run_s": whole}


def measure(
    side: str, architecture: str, size: tuple[int, int], classes: int, kept: Path
) -> dict[str, float]:
    """Time and memory for `captum` or `blindmark`. The maps are left in `kept`."""
    make: Maps = explain
    if side == "captum":
        from benchmarks.segmentation.reference import captum_maps as make
    # A first pass pays for lazy imports and thread pools, on a model too small to set the peak.
    with tempfile.TemporaryDirectory() as scratch:
        _run(make, unet("l-unet", 2), page(32, 32), 2, Path(scratch))
    model, image = unet(architecture, classes), page(*size)
    idle = _peak_mb()
    kept.mkdir()
    return _run(make, model, image, classes, kept) | {"idle_mb": idle, "peak_mb": _peak_mb()}

"""Infidelity and max-sensitivity over a whole sweep, against one map at a time."""

import math
import time
from collections.abc import Callable

import numpy as np

from benchmarks.allocator import keep_pages
from benchmarks.segmentation.one_at_a_time import captum_sensitivity, plain_infidelity
from benchmarks.segmentation.subject import at_best, page, unet
from xai_core.maps.postprocess import ClippedMap
from xai_core.segmentation.catalogue import Key
from xai_core.segmentation.metrics.faithfulness import infidelity, max_sensitivity
from xai_core.segmentation.models.architectures import PAPER_LAYERS
from xai_core.segmentation.sweep import explain

# In float32 a pixel near a tie can change class, and so move a small class's figure.
_TOLERANCE = 0.02


def measure(size: tuple[int, int], classes: int) -> dict[str, dict[str, float]]:
    """Blindmark does every map. The baseline does one class's, and its time is scaled up to all."""
    keep_pages()
    model, image = at_best(unet("l-unet", classes), page(*size))
    sweep = explain(model, image, layers=list(PAPER_LAYERS))
    raw, truth = dict(sweep), sweep.prediction.numpy().astype(np.uint8)
    bipolar = {key: ClippedMap(values.numpy()).bipolar for key, values in raw.items()}
    sample = [key for key in raw if key[2] == 0]
    sides: dict[str, tuple[Callable[[], dict[Key, float | None]], Callable[[Key], float]]] = {
        "infidelity": (
            lambda: infidelity(model, image, bipolar, truth),
            lambda key: plain_infidelity(model, image, bipolar[key], truth, key[2]),
        ),
        "max_sensitivity": (
            lambda: max_sensitivity(model, image, raw),
            lambda key: captum_sensitivity(model, image, key),
        ),
    }
    figures = {}
    for name, (shared, single) in sides.items():
        start = time.perf_counter()
        ours = shared()
        middle = time.perf_counter()
        theirs = {key: single(key) for key in sample}
        baseline = (time.perf_counter() - middle) * len(raw) / len(sample)
        for key, expected in theirs.items():
            assert math.isclose(ours[key] or 0, expected, rel_tol=_TOLERANCE), (name, key)
        figures[name] = {
            "maps": len(raw),
            "baseline_maps_measured": len(sample),
            "baseline_scaled_s": baseline,
            "blindmark_s": middle - start,
            "speedup": baseline / (middle - start),
        }
    return figures

"""`python -m benchmarks.segmentation [--quick] [--part NAME] [--json]`, on the CPU.

This process never loads torch: a child inherits its parent's peak memory, which must stay small.
"""

import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import harness
from benchmarks.segmentation.processes import apart

CLASSES = 7
SIDES = ("blindmark", "captum")
# In float32 one ReLU near zero that flips can move a deep layer's small map by 1%.
TOLERANCES = {"median": 0.01, "largest": 0.1, "float64": 1e-3}


def _differences(ours: Path, theirs: Path) -> dict[str, float]:
    """‖ours − Captum's‖ ÷ ‖Captum's‖: the median over maps, and the largest."""
    names = sorted(path.name for path in theirs.iterdir())
    assert names == sorted(path.name for path in ours.iterdir()), "The sides made different maps."
    assert len(names) == 4 * 5 * CLASSES, "The model does not predict every class."
    pairs = ((np.load(ours / name), np.load(theirs / name)) for name in names)
    shares = [np.linalg.norm(a - b) / np.linalg.norm(b) for a, b in pairs]
    return {"median": float(np.median(shares)), "largest": float(np.max(shares))}


def _compare(architecture: str, size: tuple[int, int], *, quick: bool) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        apart("preparing:prepare", Path(scratch), architecture, size, CLASSES, quick=quick)
        ours, theirs = (apart("sides:measure", side, Path(scratch), quick=quick) for side in SIDES)
        differences = _differences(*(Path(scratch, side) for side in SIDES))
    if not quick:
        exact = apart("exactness:largest_difference", architecture, CLASSES, quick=quick)
        differences["float64"] = exact
    for name, found in differences.items():
        assert found < TOLERANCES[name], f"{architecture}'s maps are not Captum's: {differences}"
    added = [side["peak_mb"] - side["idle_mb"] for side in (ours, theirs)]
    return {
        "page": "{}x{}".format(*size),
        "blindmark": ours,
        "captum": theirs,
        "difference": differences,
        "speedup": theirs["sweep_s"] / ours["sweep_s"],
        "run_speedup": theirs["run_s"] / ours["run_s"],
        "peak_memory_share": ours["peak_mb"] / theirs["peak_mb"],
        "memory_above_idle_share": added[0] / added[1],
    }


def light(quick: bool) -> dict[str, Any]:
    figures = _compare("l-unet", (320, 480) if quick else (640, 960), quick=quick)
    return {"speedup": figures["speedup"], "l_unet": figures}


def standard(quick: bool) -> dict[str, Any]:
    note = "On a small page, so that Captum fits the memory and the time."
    return {
        "s_unet": _compare("s-unet", (80, 112) if quick else (192, 288), quick=quick)
        | {"note": note}
    }


def metrics(quick: bool) -> dict[str, Any]:
    size = (128, 192) if quick else (256, 384)
    note = "L-U-Net on a smaller page. The baseline is measured on one class's maps and scaled up."
    return {
        "metrics": {"page": "{}x{}".format(*size), "note": note}
        | apart("metrics:measure", size, CLASSES, quick=quick)
    }


def large(quick: bool) -> dict[str, Any]:
    size = (240, 336) if quick else (960, 1344)
    with tempfile.TemporaryDirectory() as scratch:
        apart("preparing:prepare", Path(scratch), "s-unet", size, 4, quick=quick)
        figures = apart("sides:measure", "blindmark", Path(scratch), quick=quick)
    note = "Blindmark alone, with CB55's four classes."
    return {"s_unet_large_page": {"page": "{}x{}".format(*size), "note": note} | figures}


if __name__ == "__main__":
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    parts = {"l-unet": light, "s-unet": standard, "metrics": metrics, "large-page": large}
    harness.main(parts, quick=["l-unet", "s-unet", "metrics"])

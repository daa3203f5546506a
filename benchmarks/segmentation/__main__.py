"""`python -m benchmarks.segmentation [--quick] [--part NAME] [--json]`, on the CPU.

This process never loads torch: a child inherits its parent's peak memory, which must stay small.
"""

import os
from typing import Any

import numpy as np

from benchmarks import harness
from benchmarks.segmentation.processes import apart
from xai_core.segmentation.catalogue import Key

Maps = dict[Key, np.ndarray]

CLASSES = 7
# In float32 one ReLU near zero that flips can move a deep layer's small map by 1%.
TOLERANCES = {"median": 0.01, "largest": 0.1, "float64": 1e-3}


def _differences(ours: Maps, theirs: Maps) -> dict[str, float]:
    """‖ours − Captum's‖ ÷ ‖Captum's‖: the median over Captum's maps, and the largest."""
    shares = [np.linalg.norm(ours[key] - b) / np.linalg.norm(b) for key, b in theirs.items()]
    return {"median": float(np.median(shares)), "largest": float(np.max(shares))}


def _at_their_best(architecture: str, size: tuple[int, int], *, quick: bool) -> dict[str, Any]:
    (ours, our_maps), (theirs, their_maps) = (
        apart(f"sides:{side}_at_best", architecture, size, CLASSES, quick=quick)
        for side in ("blindmark", "captum")
    )
    differences = _differences(our_maps, their_maps)
    if not quick:
        exact = apart("exactness:largest_difference", architecture, CLASSES, quick=quick)
        differences["float64"] = exact
    for name, found in differences.items():
        assert found < TOLERANCES[name], f"{architecture}'s maps are not Captum's: {differences}"
    return {
        "page": "{}x{}".format(*size),
        "speedup": theirs["sweep_s"] / ours["sweep_s"],
        "later_page_speedup": theirs["sweep_s"] / ours["later_page_s"],
        "blindmark": ours,
        "captum": theirs,
        "difference": differences,
    }


def _compare(architecture: str, size: tuple[int, int], *, quick: bool) -> dict[str, Any]:
    figures = _at_their_best(architecture, size, quick=quick)
    ours, theirs = (
        apart(f"sides:{side}_as_it_comes", architecture, size, CLASSES, quick=quick)
        for side in ("blindmark", "captum")
    )
    return figures | {
        "as_they_come": {
            "speedup": theirs["sweep_s"] / ours["sweep_s"],
            "blindmark": ours,
            "captum": theirs,
        },
        "whole_run": apart("whole_run:measure", architecture, size, CLASSES, quick=quick),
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


def narrow(quick: bool) -> dict[str, Any]:
    return {"narrow": _at_their_best("narrow", (128, 192) if quick else (384, 512), quick=quick)}


def metrics(quick: bool) -> dict[str, Any]:
    size = (128, 192) if quick else (256, 384)
    note = "L-U-Net on a smaller page. The baseline is measured on one class's maps and scaled up."
    return {
        "metrics": {"page": "{}x{}".format(*size), "note": note}
        | apart("metrics:measure", size, CLASSES, quick=quick)
    }


def large(quick: bool) -> dict[str, Any]:
    size = (240, 336) if quick else (960, 1344)
    figures = apart("sides:blindmark_as_it_comes", "s-unet", size, 4, quick=quick)
    note = "Blindmark alone, with CB55's four classes."
    return {"s_unet_large_page": {"page": "{}x{}".format(*size), "note": note} | figures}


if __name__ == "__main__":
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    parts = {
        "l-unet": light,
        "s-unet": standard,
        "narrow": narrow,
        "metrics": metrics,
        "large-page": large,
    }
    harness.main(parts, quick=["l-unet", "s-unet", "metrics"])

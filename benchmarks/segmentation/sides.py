"""One side's work on a page of a real run: reading it, the maps, scoring, and storage.

Both sides go through the application's own code, and differ only in what stands for `explain`.
"""

import resource
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from sqlalchemy import select
from torch import Tensor

from annotator.core.home import Home
from annotator.pages.tables import Page
from annotator.runs.operations import store_page
from annotator.runs.tables import Run
from annotator.segmentation import explaining
from benchmarks.segmentation.subject import page, unet
from xai_core.maps.postprocess import ClippedMap
from xai_core.segmentation.catalogue import LAYER_METHODS, Key
from xai_core.segmentation.metrics.scoring import Scorer
from xai_core.segmentation.sweep import explain


class _Timed:
    """Stands for `explain` and its result. It times the library alone, and keeps the maps."""

    def __init__(self, make: Callable[..., Any], kept: Path) -> None:
        self._make, self._kept = make, kept
        self.making_s = self.keeping_s = 0.0

    def __call__(self, *arguments: object, **options: object) -> "_Timed":
        start = time.perf_counter()
        self._sweep = self._make(*arguments, **options)
        self.making_s += time.perf_counter() - start
        return self

    def __getattr__(self, name: str) -> Any:
        return getattr(self._sweep, name)

    def __iter__(self) -> Iterator[tuple[Key, Tensor]]:
        asked = time.perf_counter()
        for key, values in self._sweep:
            made = time.perf_counter()
            self.making_s += made - asked
            np.save(self._kept / "{}-{}-{}.npy".format(*key), values.numpy())
            self.keeping_s += time.perf_counter() - made
            yield key, values
            asked = time.perf_counter()


def _peak_mb() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def _warm_up(make: Callable[..., Any]) -> None:
    """Pay for lazy imports and thread pools, on a model too small to set the peak."""
    scorer = Scorer(np.zeros((32, 32), dtype=np.uint8))
    for _, values in make(unet("l-unet", 2), page(32, 32), methods=LAYER_METHODS, layers=["head"]):
        scorer.score(ClippedMap(values.numpy()), 0)


def measure(side: str, folder: Path) -> dict[str, float]:
    """Time and memory of `captum` or `blindmark`, whose maps are left in `folder / side`."""
    make: Callable[..., Any] = explain
    if side == "captum":
        from benchmarks.segmentation.reference import CaptumSweep as make  # noqa: N813
    _warm_up(make)
    (folder / side).mkdir()
    timed = _Timed(make, folder / side)
    with Home(folder / "home") as home, home.session() as session:
        run = session.scalars(select(Run).filter_by(name=side)).one()
        subject = session.scalars(select(Page)).one()
        idle = _peak_mb()
        # A run loads its model once for all its pages, so that counts for memory and not for time.
        explainer = explaining.MapExplainer(home, run)
        start = time.perf_counter()
        with patch.object(explaining, "explain", timed):
            result = explainer(subject, lambda _: None)
        store_page(session, run.id, subject.id, result)
        session.commit()
        whole = time.perf_counter() - start - timed.keeping_s
    times = {"sweep_s": timed.making_s, "run_s": whole}
    return {"maps": len(result.explanations), **times, "idle_mb": idle, "peak_mb": _peak_mb()}

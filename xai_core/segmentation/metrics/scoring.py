"""How well a map agrees with the mask: PG, CH, ACS and adaptive ACS (SegClarity §3.5).

The metrics are defined on the map enlarged by nearest neighbour. They are computed at the map's
own resolution, weighting each cell by the pixels under it, which gives the same figures.
"""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

from xai_core.maps.postprocess import (
    ClippedMap,
    Map,
    OtsuRule,
    bipolar,
    keep_strong,
    nearest,
    otsu_bounds,
)
from xai_core.segmentation.catalogue import SCORES
from xai_core.segmentation.classes import IGNORE
from xai_core.segmentation.masks import Labels


@dataclass(frozen=True)
class Scores:
    """A metric with nothing to measure is `None`, and `reasons` says why.

    `tied` means that several cells share the maximum, so that PG rests on row order.
    """

    pg: float | None = None
    ch: float | None = None
    acs: float | None = None
    acs_otsu: float | None = None
    tied: bool = False
    reasons: dict[str, str] = field(default_factory=dict)

    def figures(self) -> dict[str, float | None]:
        return {metric: getattr(self, metric) for metric in SCORES}


class _Grid:
    """How the mask's pixels fall into the cells of the maps of one shape."""

    def __init__(self, labels: Labels, shape: tuple[int, ...]) -> None:
        rows, columns = (nearest(*sizes) for sizes in zip(shape, labels.shape, strict=True))
        self.labels = labels.ravel()
        self.cell = (rows[:, None] * shape[1] + columns).ravel()
        labelled = np.flatnonzero(self.labels != IGNORE)
        cells = self.cell.take(labelled)
        self.pixels = np.bincount(cells, minlength=shape[0] * shape[1]).astype("f4")
        self.first_pixel = np.full(self.pixels.size, labels.size)
        np.minimum.at(self.first_pixel, cells, labelled)
        self.complete = bool(self.pixels.all())
        self._regions: dict[int, tuple[NDArray[np.intp], Map]] = {}

    def region(self, label: int) -> tuple[NDArray[np.intp], Map]:
        """The cells that hold pixels of a class, and how many each holds."""
        if label not in self._regions:
            counts = np.bincount(self.cell[self.labels == label])
            cells = np.flatnonzero(counts > 0)
            self._regions[label] = cells, counts.take(cells).astype(np.float32)
        return self._regions[label]

    def peak(self, values: Map) -> tuple[int, bool]:
        """The label under the first maximum in row order, and whether other cells share it."""
        if not self.complete:
            values = np.where(self.pixels > 0, values, -np.inf)
        peaks = np.flatnonzero(values == values.max())
        return int(self.labels[self.first_pixel[peaks].min()]), peaks.size > 1


class Scorer:
    """Scores any number of maps against one mask. Pixels labelled `IGNORE` count nowhere."""

    def __init__(self, labels: Labels, *, otsu_rule: OtsuRule = "released") -> None:
        self._labels = labels
        self._otsu_rule = otsu_rule
        self._grids: dict[tuple[int, ...], _Grid] = {}

    def score(self, attribution: ClippedMap, label: int) -> Scores:
        raw, low, high = attribution.raw.ravel(), attribution.low, attribution.high
        shape = attribution.raw.shape
        if shape not in self._grids:
            self._grids[shape] = _Grid(self._labels, shape)
        grid = self._grids[shape]
        cells, weights = grid.region(label)
        if not cells.size:
            return Scores(reasons=dict.fromkeys(SCORES, "the class is not in the mask"))
        if not attribution.ordered[[0, -1]].any():
            return Scores(reasons=dict.fromkeys(SCORES, "the map is all zero"))

        peak, tied = grid.peak(raw)
        unit = attribution.bipolar.ravel()
        bounds = otsu_bounds(bipolar(attribution.ordered, low, high), rule=self._otsu_rule)
        strong = partial(keep_strong, low=bounds[0], high=bounds[1], rule=self._otsu_rule)
        inside, positive = unit.take(cells), unit.clip(0, 1)
        figures = {
            "pg": float(peak == label),
            "ch": _content(np.clip(raw.take(cells), low, high), weights) if low or high else None,
            "acs": _concordance(inside, weights, _mass(positive, grid.pixels)),
            "acs_otsu": _concordance(strong(inside), weights, _mass(strong(positive), grid.pixels)),
        }
        reason = "the map has nothing positive, and nothing negative in the class"
        if not (low or high):
            reason = "clipping left the map all zero"
        reasons = {metric: reason for metric, value in figures.items() if value is None}
        return Scores(**figures, tied=tied, reasons=reasons)


def _mass(values: Map, weights: Map) -> float:
    # Pairwise summation stays accurate over millions of float32 values; a dot product does not.
    return float((values * weights).sum())


def _content(inside: Map, weights: Map) -> float:
    """CH: the mean over the class's pixels, after min-max scaling those pixels."""
    low, high = inside.min(), inside.max()
    if low == high:
        return float(high > 0)
    return _mass((inside - low) / (high - low), weights) / float(weights.sum())


def _concordance(inside: Map, weights: Map, positive: float) -> float | None:
    """ACS (Eq. 21) as 2TP / (2TP + FP + FN), where TP + FP is all the `positive` mass."""
    hits = _mass(inside.clip(0, 1), weights)
    misses = -_mass(inside.clip(-1, 0), weights)
    total = hits + max(hits, positive) + misses
    return 2 * hits / total if total else None

"""How well a map agrees with the mask: PG, CH, ACS and adaptive ACS (SegClarity §3.5).

The metrics are defined on the map enlarged by nearest neighbour. They are computed at the map's
own resolution, weighting each cell by the pixels under it, which gives the same figures.
"""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

from xai_core.maps.postprocess import ClippedMap, Map, OtsuRule, keep_strong, nearest, otsu_bounds
from xai_core.segmentation.catalogue import SCORES
from xai_core.segmentation.classes import IGNORE
from xai_core.segmentation.masks import Labels

_Weights = Map | float
"""The pixels in each of some cells, or one number if all hold as many."""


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
        self._labels, self._shape = labels, shape
        self._rows, self._columns = map(nearest, shape, labels.shape)
        self._cell = self._rows[:, None] * shape[1] + self._columns
        heights = np.bincount(self._rows, minlength=shape[0])
        widths = np.bincount(self._columns, minlength=shape[1])
        pixels = np.outer(heights, widths).ravel()
        np.subtract.at(pixels, self._cell[labels == IGNORE], 1)
        self._pixels = _weights(pixels)
        self._unlabelled = np.flatnonzero(pixels == 0)
        self._regions: dict[int, tuple[NDArray[np.intp], _Weights]] = {}

    def region(self, label: int) -> tuple[NDArray[np.intp], _Weights]:
        """The cells that hold pixels of a class, and how many each holds."""
        if label not in self._regions:
            self._regions[label] = self._cells_of(self._labels == label)
        return self._regions[label]

    def _cells_of(self, region: NDArray[np.bool_]) -> tuple[NDArray[np.intp], _Weights]:
        if region.shape == self._shape or not region.any():
            return np.flatnonzero(region), 1.0
        counts = np.bincount(self._cell[region])
        cells = np.flatnonzero(counts > 0)
        return cells, _weights(counts.take(cells))

    def positive(self, attribution: ClippedMap) -> tuple[Map, _Weights]:
        """Values that hold all the map's positive mass, and their weights."""
        if isinstance(self._pixels, float):
            return attribution.positive, self._pixels
        return attribution.bipolar.ravel().clip(0, 1), self._pixels

    def peak(self, attribution: ClippedMap) -> tuple[int, bool]:
        """The label under the first maximum in row order, and whether other cells share it."""
        values, peak = attribution.raw, attribution.peak
        if self._unlabelled.size:
            values = values.copy()
            values.put(self._unlabelled, -np.inf)
            peak = values.max()
        peaks = values == peak
        row = peaks.argmax() // peaks.shape[1]
        band = self._labels[self._rows == row]
        under = band[(band != IGNORE) & peaks[row].take(self._columns)]
        return int(under[0]), bool(np.count_nonzero(peaks) > 1)


def _weights(pixels: NDArray[np.intp]) -> _Weights:
    return float(pixels[0]) if pixels.min() == pixels.max() else pixels.astype(np.float32)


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
        if attribution.is_blank:
            return Scores(reasons=dict.fromkeys(SCORES, "the map is all zero"))

        peak, tied = grid.peak(attribution)
        bounds = otsu_bounds(attribution.ordered, rule=self._otsu_rule)
        strong = partial(keep_strong, low=bounds[0], high=bounds[1], rule=self._otsu_rule)
        inside, (positive, pixels) = attribution.bipolar.take(cells), grid.positive(attribution)
        figures = {
            "pg": float(peak == label),
            "ch": _content(raw.take(cells).clip(low, high), weights) if low or high else None,
            "acs": _concordance(inside, weights, _mass(positive, pixels)),
            "acs_otsu": _concordance(strong(inside), weights, _mass(strong(positive), pixels)),
        }
        reason = "the map has nothing positive, and nothing negative in the class"
        if not (low or high):
            reason = "clipping left the map all zero"
        reasons = {metric: reason for metric, value in figures.items() if value is None}
        return Scores(**figures, tied=tied, reasons=reasons)


def _mass(values: Map, weights: _Weights) -> float:
    if isinstance(weights, float):
        return float(values.sum()) * weights
    # Pairwise summation stays accurate over millions of float32 values; a dot product does not.
    return float((values * weights).sum())


def _content(inside: Map, weights: _Weights) -> float:
    """CH: the mean over the class's pixels, after min-max scaling those pixels."""
    low, high = inside.min(), inside.max()
    if low == high:
        return float(high > 0)
    scaled = (inside - low) / (high - low)
    return float(np.average(scaled, weights=None if isinstance(weights, float) else weights))


def _concordance(inside: Map, weights: _Weights, positive: float) -> float | None:
    """ACS (Eq. 21) as 2TP / (2TP + FP + FN), where TP + FP is all the `positive` mass."""
    hits = _mass(inside.clip(0, 1), weights)
    misses = -_mass(inside.clip(-1, 0), weights)
    total = hits + max(hits, positive) + misses
    return 2 * hits / total if total else None

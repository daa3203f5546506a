"""Clipping, normalising and thresholding of attribution maps (SegClarity §3.2, §3.5.6).

The `*_bounds` functions take a map's values in ascending order, so that one sort serves both the
percentiles and the histograms.
"""

from functools import reduce
from operator import iadd
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from xai_core.errors import XaiError
from xai_core.language import gettext as _

Element = TypeVar("Element", bound=np.generic)
Map = NDArray[np.floating]
ClipRule = Literal["each_sign", "paper"]
Normalisation = Literal["bipolar", "max_abs", "symmetric", "signed_log"]
OtsuRule = Literal["released", "paper"]

_BINS = 256


def nearest(cells: int, pixels: int) -> NDArray[np.intp]:
    """The cell under each pixel of one axis, as in torch's `interpolate(mode="nearest")`."""
    return np.arange(pixels) * cells // pixels


def enlarge(values: NDArray[Element], shape: tuple[int, ...]) -> NDArray[Element]:
    """Bring a map to `(height, width)` by nearest neighbour."""
    rows, columns = (nearest(*sizes) for sizes in zip(values.shape, shape, strict=True))
    return values.take(columns, axis=1).take(rows, axis=0)


def clip(values: Map, share: float = 0.05, *, rule: ClipRule = "each_sign") -> Map:
    """Truncate outliers.

    `each_sign` cuts the largest `share` of the positive values, and of the negative ones.
    `paper` cuts `share` of all pixels at each end, which can erase a small class altogether.
    """
    return np.clip(values, *clip_bounds(np.sort(values, axis=None), share, rule=rule))


def clip_bounds(ordered: Map, share: float, *, rule: ClipRule) -> tuple[float, float]:
    if not 0 <= share < 0.5:
        raise XaiError(f"The share to clip is {share}; give one from 0 to under 0.5, such as 0.05.")
    lower = upper = ordered
    if rule == "each_sign":
        lower = ordered[: _rank(ordered, 0, "left")]
        upper = ordered[_rank(ordered, 0, "right") :]
    return _quantile(lower, share), _quantile(upper, 1 - share)


def _rank(ordered: Map, value: float, side: Literal["left", "right"]) -> int:
    # A Python number would make NumPy copy the whole map to float64.
    return int(ordered.searchsorted(ordered.dtype.type(value), side))


def _quantile(ordered: Map, share: float) -> float:
    if not ordered.size:
        return 0.0
    whole, part = divmod(share * (ordered.size - 1), 1)
    return float(np.interp(part, [0, 1], ordered[[int(whole), int(whole) + (part > 0)]]))


def normalise(values: Map, how: Normalisation = "bipolar") -> Map:
    """Scale a map to [-1, 1]. Every way but `symmetric` keeps zero at zero.

    `signed_log` is Eq. 23, which sends [-1, 1] to zero, followed by `max_abs`.
    """
    if how == "signed_log":
        return normalise(np.sign(values) * np.log10(np.maximum(np.abs(values), 1)), "max_abs")
    low, high = float(values.min()), float(values.max())
    if how == "bipolar":
        return bipolar(values, low, high)
    if how == "max_abs":
        return values / (max(high, -low) or 1)
    if how == "symmetric":
        return (values - low) / (high - low) * 2 - 1 if high > low else np.zeros_like(values)
    raise XaiError(f"{how!r} is not bipolar, max_abs, symmetric or signed_log.")


def bipolar(values: Map, low: float, high: float) -> Map:
    """Clip to `[low, high]`, then divide positive values by `high` and negative ones by `-low`."""
    parts = []
    for edge, start, stop in ((high, max(low, 0), high), (-low, low, min(high, 0))):
        if edge > 0:
            parts.append(np.clip(values, start, stop))
            parts[-1] /= edge
    return reduce(iadd, parts) if parts else np.zeros_like(values)


def otsu(values: Map, *, rule: OtsuRule = "released") -> Map:
    """Zero all but the strong values of each sign.

    `released` is the authors' code: three classes, of which the outermost keeps its values.
    `paper` is their text: two classes, and survivors are set to the threshold.
    """
    return keep_strong(values, *otsu_bounds(np.sort(values, axis=None), rule=rule), rule=rule)


def keep_strong(values: Map, low: float, high: float, *, rule: OtsuRule) -> Map:
    if rule == "paper":
        return ((values > high) * high + (values < low) * low).astype(values.dtype)
    kept: Map = values * ((values > high) | (values < low))
    return kept


def otsu_bounds(ordered: Map, *, rule: OtsuRule) -> tuple[float, float]:
    classes = 3 if rule == "released" else 2
    zero = ordered.dtype.type(0)
    negative = _thresholds(ordered, ordered[0], min(ordered[-1], zero), classes)
    positive = _thresholds(ordered, max(ordered[0], zero), ordered[-1], classes)
    return min(negative, default=0.0), max(positive, default=0.0)


def _thresholds(ordered: Map, low: np.floating, high: np.floating, classes: int) -> list[float]:
    """scikit-image's thresholds for the map limited to `[low, high]`; none for a flat one."""
    # scikit-image takes half a second to load, and the pages that draw maps never need it.
    from skimage.filters import threshold_multiotsu, threshold_otsu

    edges = np.linspace(low, high, _BINS + 1, dtype=ordered.dtype)
    if (np.diff(edges) <= 0).any():
        return []
    counts = np.diff(ordered.searchsorted(edges[1:-1]), prepend=0, append=ordered.size)
    centres = (edges[:-1] + edges[1:]) / 2
    if classes == 2 or np.count_nonzero(counts) == 2:
        return [float(threshold_otsu(hist=(counts, centres)))]
    shares = counts / ordered.size
    return [float(value) for value in threshold_multiotsu(hist=(shares, centres))]


class ClippedMap:
    """A raw map with its clipping worked out once, for scoring and for display."""

    def __init__(self, raw: Map, share: float = 0.05, *, rule: ClipRule = "each_sign") -> None:
        if raw.ndim != 2 or not raw.size:
            raise XaiError(
                _(
                    "A map needs two dimensions, and this one has the shape %(shape)s.",
                    shape=raw.shape,
                )
            )
        self.raw = raw.astype(np.result_type(raw, np.float32), copy=False)
        self.ordered = np.sort(self.raw, axis=None)
        if not np.isfinite(self.ordered[[0, -1]]).all():
            raise XaiError(_("The map holds NaN or infinite values."))
        bounds = clip_bounds(self.ordered, share, rule=rule)
        self.low, self.high = np.clip(self.ordered[[0, -1]], *bounds).tolist()
        self.bipolar = bipolar(self.raw, self.low, self.high)

    def normalised(self, how: Normalisation) -> Map:
        if how == "bipolar":
            return self.bipolar
        return normalise(np.clip(self.raw, self.low, self.high), how)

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
from xai_core.maps.thresholds import otsu_thresholds

Element = TypeVar("Element", bound=np.generic)
Map = NDArray[np.floating]
ClipRule = Literal["each_sign", "paper"]
Normalisation = Literal["bipolar", "max_abs", "symmetric", "signed_log"]
OtsuRule = Literal["released", "paper"]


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
    lower, upper = _signs(ordered) if rule == "each_sign" else (ordered, ordered)
    return _quantile(lower, share), _quantile(upper, 1 - share)


def _signs(ordered: Map) -> tuple[Map, Map]:
    """Views of the negative values and of the positive ones."""
    # A Python number would make NumPy copy the whole map to float64.
    zero = ordered.dtype.type(0)
    return ordered[: ordered.searchsorted(zero)], ordered[ordered.searchsorted(zero, "right") :]


def _quantile(ordered: Map, share: float) -> float:
    if not ordered.size:
        return 0.0
    whole, part = divmod(share * (ordered.size - 1), 1)
    below, above = float(ordered[int(whole)]), float(ordered[int(whole) + (part > 0)])
    return below + (above - below) * part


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
            parts.append(values.clip(start, stop))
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
    negative = otsu_thresholds(ordered, ordered[0], min(ordered[-1], zero), classes)
    positive = otsu_thresholds(ordered, max(ordered[0], zero), ordered[-1], classes)
    return min(negative, default=0.0), max(positive, default=0.0)


class ClippedMap:
    """A raw map with its clipping worked out once, for scoring and for display.

    `peak` is the largest raw value. `ordered` holds the values of `bipolar` in ascending order, and
    `positive` those of them that are above zero.
    """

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
        ends = self.ordered[[0, -1]]
        if not np.isfinite(ends).all():
            raise XaiError(_("The map holds NaN or infinite values."))
        self.peak, self.is_blank = ends[1], not ends.any()
        self.low, self.high = ends.clip(*clip_bounds(self.ordered, share, rule=rule)).tolist()
        self.bipolar = bipolar(self.raw, self.low, self.high)
        negative, self.positive = _signs(self.ordered.clip(self.low, self.high, out=self.ordered))
        negative /= -self.low
        self.positive /= self.high

    def normalised(self, how: Normalisation) -> Map:
        if how == "bipolar":
            return self.bipolar
        return normalise(np.clip(self.raw, self.low, self.high), how)

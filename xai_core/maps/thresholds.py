"""Otsu's thresholds of sorted values, which are the very ones that scikit-image gives."""

import numpy as np
from numpy.typing import NDArray

_Sums = NDArray[np.float32]

_BINS = 256
_LEVELS = np.arange(_BINS, dtype=np.float32).clip(min=1)
_IN_ORDER = np.triu(np.ones((_BINS - 1, _BINS - 1), np.float32), 1)


def otsu_thresholds(
    ordered: NDArray[np.floating], low: np.floating, high: np.floating, classes: int
) -> list[float]:
    """For the values limited to `[low, high]`, in two or three classes. A flat map has none."""
    if low == high:
        return []
    edges = np.linspace(low, high, _BINS + 1, dtype=ordered.dtype)
    if (edges[1:] <= edges[:-1]).any():
        return []
    below = ordered.searchsorted(edges)
    below[0], below[-1] = 0, ordered.size
    counts, centres = below[1:] - below[:-1], (edges[:-1] + edges[1:]) / 2
    filled = counts.nonzero()[0]
    if classes == 2 or filled.size == 2:
        # scikit-image takes half a second to load, and most maps never need it.
        from skimage.filters import threshold_otsu

        return [float(threshold_otsu(hist=(counts, centres)))]
    if filled.size == 3:
        return [float(centre) for centre in centres[filled[:2]]]
    span = slice(filled[0], filled[-1] + 1)
    shares = (counts[span] / ordered.size).astype(np.float32)
    return [float(centres[span][cut]) for cut in _best_cuts(shares)]


def _best_cuts(shares: _Sums) -> tuple[int, int]:
    """The last bins of the first two classes: the first pair that parts the classes best.

    This is Liao, Chen and Chung's (2001) search, over all pairs at once. Near its top the variance
    is so flat that rounding picks the pair, so the sums are in scikit-image's order and precision.
    Like scikit-image, it puts bin 0 at level 1, and gives no credit to a class of that bin alone.
    """
    places = shares.size - 1
    weights, moments = shares.cumsum(), (shares * _LEVELS[: shares.size]).cumsum()
    weight, moment = weights[:-1], moments[:-1]
    first = _variance(weight, moment)
    first[0] = 0
    last = _variance(weights[-1] - weight, moments[-1] - moment)
    variances = _variance(weight - weight[:, None], moment - moment[:, None])
    variances += first[:, None] + last
    variances *= _IN_ORDER[:places, :places]
    return divmod(int(variances.argmax()), places)


def _variance(weight: _Sums, moment: _Sums) -> _Sums:
    """A class's part in the variance between classes. An empty class has none."""
    part: _Sums = np.divide(moment**2, weight, out=np.zeros_like(weight), where=weight > 0)
    return part

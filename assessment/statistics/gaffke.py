"""Gaffke's bound on a mean, which allows for the rare extreme value that a sample lacks."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from assessment.statistics.arrays import Floats, Ints
from assessment.statistics.figures import Figure
from assessment.statistics.inference.groupings import numbered
from assessment.statistics.intervals import FRACTION, NO_VARIANCE, TAIL, Bounds, widened

# With fewer of either, a sample often lacks the rare extreme one, and the jackknife is too narrow.
MANY_ITEMS = 100
MANY_PAGES = 30


def is_small(*, pages: int, items: int = MANY_ITEMS) -> bool:
    """Whether the mean of such a sample needs `with_unseen`."""
    return pages < MANY_PAGES or items < MANY_ITEMS


def with_unseen(figure: Figure, values: Floats, item: Ints, page: Ints, scale: Bounds) -> Figure:
    """Widen the interval of the mean of `values` for what a small sample lacks.

    It allows for one more item at either end of the scale, and for one more page that is
    throughout like the most extreme item. One page says nothing of others, and is left as it is.
    """
    page_means, page_sizes = _means_and_sizes(values, page)
    if len(page_means) < 2:
        return figure
    means, sizes = _means_and_sizes(values, item)
    # Clipping to the scale would move the centre, so a value beyond it stretches it.
    low, high = float(means.min()), float(means.max())
    least = gaffke_interval(means, (min(low, scale[0]), max(high, scale[1])), sizes)
    figure = widened(replace(figure, interval=figure.interval or least, reason=""), least)
    if low == high:
        return figure
    return widened(figure, gaffke_interval(page_means, (low, high), page_sizes))


def _means_and_sizes(values: Floats, group: Ints) -> tuple[Floats, Floats]:
    sizes = np.bincount(number := numbered(group)).astype(float)
    return np.bincount(number, values) / sizes, sizes


def mean_fraction(values: ArrayLike, unit: str) -> Figure:
    """The mean of independent values in [0, 1], most of which may be 1."""
    data = np.asarray(values, dtype=float)
    return Figure(float(data.mean()), len(data), unit, gaffke_interval(data, FRACTION))


def gaffke_interval(values: Floats, bounds: Bounds, sizes: Floats | None = None) -> Bounds:
    """For the mean, within `bounds`, of independent values that are weighted by their sizes.

    A sample that lacks the rare bad value has too little spread, so each end of the interval
    allows for one more value, of the mean size, at that extreme. This is Gaffke's bound with a beta
    distribution fitted to its moments; for 0s and 1s it is the exact binomial interval.
    """
    width, count = bounds[1] - bounds[0], len(values)
    fractions = np.maximum((values - bounds[0]) / width, 0)
    weights = np.append(np.ones(count) if sizes is None else sizes / sizes.mean(), 1) / (count + 1)

    def end(extreme: float, tail: float) -> float:
        extended = np.append(fractions, extreme)
        centre = weights @ extended
        variance = weights**2 @ (extended - centre) ** 2 * (count + 1) / (count + 2)
        if not NO_VARIANCE <= variance < centre * (1 - centre):
            return extreme
        trials = centre * (1 - centre) / variance - 1
        return float(betaincinv(centre * trials, (1 - centre) * trials, tail))

    return bounds[0] + width * end(0.0, TAIL), bounds[0] + width * end(1.0, 1 - TAIL)

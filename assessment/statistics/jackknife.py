"""The interval that follows from a figure's values with each page left out."""

from dataclasses import replace

import numpy as np
from scipy.special import betaincinv, ndtri

from assessment.language import gettext as _
from assessment.statistics.arrays import Floats, Ints
from assessment.statistics.figures import Figure
from assessment.statistics.intervals import NO_VARIANCE, TAIL, Bounds, clipped, student

_NORMAL = float(ndtri(1 - TAIL))


def with_jackknife(
    figure: Figure, left_out: Floats, bounds: Bounds | None, times: Ints | None = None
) -> Figure:
    """Add the interval that follows from the figure's values with each page left out.

    `times` says how many pages give each of those values, if that is not one.
    """
    pages = len(left_out) if times is None else int(times.sum())
    if figure.value is None or pages < 2 or not np.isfinite(left_out).all():
        return replace(figure, reason=_("no interval: the figure rests on one page or item"))
    variance = jackknife_variance(left_out, pages, times)
    if variance < NO_VARIANCE:
        return replace(figure, reason=_("no interval: every page or item gives the same figure"))
    t = student(pages - 1)
    if bounds is None or not bounds[0] < figure.value < bounds[1]:
        margin = t * variance**0.5
        plain = replace(figure, interval=(figure.value - margin, figure.value + margin))
        # κ and α can fall below −1, where they no longer measure anything.
        return clipped(plain, (min(bounds[0], figure.value), bounds[1])) if bounds else plain
    width = bounds[1] - bounds[0]
    share = (figure.value - bounds[0]) / width
    trials = share * (1 - share) * width**2 / variance * (_NORMAL / t) ** 2
    # Jeffreys' interval for a share with that variance: skewed near an end, and never beyond it.
    ends = betaincinv(share * trials + 0.5, (1 - share) * trials + 0.5, [TAIL, 1 - TAIL])
    low, high = bounds[0] + width * ends
    return replace(figure, interval=(min(float(low), figure.value), max(float(high), figure.value)))


def jackknife_variance(left_out: Floats, pages: int, times: Ints | None = None) -> float:
    shares = np.full(pages, 1 / pages) if times is None else times / pages
    return float((pages - 1) * (shares @ (left_out - shares @ left_out) ** 2))

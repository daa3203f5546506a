"""What all 95% intervals share: their level, their bounds, and the exact binomial interval."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy.special import betaincinv, stdtrit

from assessment.statistics.figures import Figure

Bounds = tuple[float, float]
COEFFICIENT: Bounds = (-1.0, 1.0)
FRACTION: Bounds = (0.0, 1.0)
TAIL = 0.025
NO_VARIANCE = 1e-22


@lru_cache(maxsize=1024)
def student(df: float) -> float:
    return float(stdtrit(df, 1 - TAIL))


def binomial_interval(fraction: float, trials: float, bounds: Bounds) -> Bounds:
    """The exact binomial interval, stretched from [0, 1] to `bounds`."""
    hits = min(max(fraction, 0), 1) * trials
    low = betaincinv(hits, trials - hits + 1, TAIL) if hits > 0 else 0
    high = betaincinv(hits + 1, trials - hits, 1 - TAIL) if hits < trials else 1
    width = bounds[1] - bounds[0]
    return float(bounds[0] + width * low), float(bounds[0] + width * high)


def widened(figure: Figure, least: Bounds | None) -> Figure:
    """The figure with its interval, if it has one, stretched to hold `least`."""
    if not (figure.interval and least):
        return figure
    ends = (*figure.interval, *least)
    return replace(figure, interval=(min(ends), max(ends)))


def clipped(figure: Figure, bounds: Bounds) -> Figure:
    """Without the part of its interval that no value can lie in."""
    if figure.interval is None:
        return figure
    low, high = np.clip(figure.interval, *bounds).tolist()
    return replace(figure, interval=(low, high))

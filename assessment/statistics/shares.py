"""Shares of items that lie on pages, their differences, and the quantiles read off them."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from assessment.language import gettext as _
from assessment.statistics.arrays import Mask
from assessment.statistics.estimates import estimate, mean
from assessment.statistics.figures import Figure
from assessment.statistics.inference.groupings import count_of
from assessment.statistics.intervals import (
    COEFFICIENT,
    FRACTION,
    NO_VARIANCE,
    binomial_interval,
    clipped,
    student,
)
from assessment.statistics.jackknife import jackknife_variance
from assessment.statistics.totals import Tallies, page_numbers, ratio

_FEW_EVENTS = 5


def share(hits: ArrayLike, pages: ArrayLike, unit: str) -> Figure:
    """A proportion: Clopper-Pearson, widened for shared pages as Korn and Graubard do."""
    data = np.asarray(hits)
    if not len(data) or not ((data == 0) | (data == 1)).all():
        return replace(mean(data, pages, unit, bounds=FRACTION), percent=True)
    return share_from(_hits_by_page(data == 1, pages), unit)


def share_from(pages: Tallies, unit: str) -> Figure:
    """As `share`, from each page's number of hits and of trials."""
    hits, trials = (pages.times @ pages.rows).tolist()
    interval = binomial_interval(hits / trials, _effective_trials(pages), FRACTION)
    return Figure(hits / trials, round(trials), unit, interval, percent=True)


def quantile(values: ArrayLike, pages: ArrayLike, unit: str, *, at: float = 0.5) -> Figure:
    """A quantile with Woodruff's interval, read off that of the share of values below it."""
    data = np.asarray(values, dtype=float)
    if not len(data):
        return Figure(None, 0, unit, reason=_("there is nothing to measure"))
    figure = Figure(float(np.quantile(data, at)), len(data), unit)
    if count_of(page_numbers(pages)) < 6:
        return replace(
            figure, reason=_("no interval: a quantile needs six independent pages or items")
        )
    trials = _effective_trials(_hits_by_page(data <= figure.value, pages))
    ends = np.quantile(data, binomial_interval(at, trials, FRACTION), method="inverted_cdf")
    return replace(figure, interval=(float(ends[0]), float(ends[1])))


def share_difference(hits: ArrayLike, first: ArrayLike, pages: ArrayLike, unit: str) -> Figure:
    """The share of hits among those marked `first`, minus that among the others."""
    data, marked = np.asarray(hits, dtype=float), np.asarray(first, dtype=bool)
    a, b = (share(data[keep], np.asarray(pages)[keep], unit) for keep in (marked, ~marked))
    blank = Figure(None, len(data), unit, reason=_("one of the two groups is empty"))
    blank = replace(blank, percent=True, points=True)
    if a.value is None or b.value is None or not a.interval or not b.interval:
        return blank
    if np.bincount(2 * marked + data.astype(int), minlength=4).min() >= _FEW_EVENTS:
        columns = data * marked, marked, data * ~marked, ~marked
        difference = estimate(
            pages, columns, lambda totals: ratio(totals) - ratio(totals[:, 2:]), blank
        )
        return clipped(difference, COEFFICIENT)
    # A group of nearly all hits has no spread to measure, so the shares' own intervals are
    # combined, as Newcombe does.
    value = a.value - b.value
    low = value - math.hypot(a.value - a.interval[0], b.interval[1] - b.value)
    high = value + math.hypot(a.interval[1] - a.value, b.value - b.interval[0])
    return replace(blank, value=value, interval=(low, high), reason="")


def _hits_by_page(hits: Mask, pages: ArrayLike) -> Tallies:
    sizes = np.bincount(page := page_numbers(pages))
    return Tallies.each(np.column_stack([np.bincount(page[hits], minlength=len(sizes)), sizes]))


def _effective_trials(pages: Tallies) -> float:
    """How many independent trials the pages' hits and trials are worth."""
    hits, trials = (pages.times @ pages.rows).tolist()
    if (count := int(pages.times.sum())) in (1, trials):
        return count
    left_out = (hits - pages.rows[:, 0]) / (trials - pages.rows[:, 1])
    if (variance := jackknife_variance(left_out, count, pages.times)) < NO_VARIANCE:
        return count
    t_items, t_pages = student(trials - 1), student(count - 1)
    spread = hits / trials * (1 - hits / trials)
    return float(min(spread / variance * (t_items / t_pages) ** 2, trials))

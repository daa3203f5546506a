"""Means and coefficients, with intervals that treat a page, not an item, as independent."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from assessment.language import gettext as _
from assessment.statistics.arrays import Floats, Ints
from assessment.statistics.bootstrap import percentile_interval
from assessment.statistics.figures import Figure
from assessment.statistics.inference.groupings import count_of
from assessment.statistics.intervals import COEFFICIENT, Bounds, binomial_interval, widened
from assessment.statistics.jackknife import with_jackknife
from assessment.statistics.totals import Statistic, Tallies, page_numbers, ratio

#: The rule of three: one sample in twenty lacks a kind of item of which it should have three.
UNSEEN = 3
_MANY_PAGES = 100
_TIE = 1e-12
# On fewer items, a coefficient's intervals are nearly the whole range, and one in six can miss.
_ITEMS_FOR_COEFFICIENT = 5


def mean(
    values: ArrayLike,
    pages: ArrayLike,
    unit: str,
    *,
    bounds: Bounds | None = None,
    bootstrap: bool = False,
) -> Figure:
    """The mean of values that lie within `bounds`. NaN values are left out."""
    data = np.asarray(values, dtype=float)
    known = ~np.isnan(data)
    blank = Figure(None, int(known.sum()), unit, reason=_("there is nothing to measure"))
    if not blank.n:
        return blank
    pages = np.asarray(pages)[known]
    figure = estimate(
        pages, [data[known], np.ones(blank.n)], ratio, blank, bounds=bounds, bootstrap=bootstrap
    )
    if figure.value is None or figure.interval or bounds is None or bounds[0] == bounds[1]:
        return figure
    # No spread between pages is not certainty: count each page as one binomial trial.
    fraction = (figure.value - bounds[0]) / (bounds[1] - bounds[0])
    interval = binomial_interval(fraction, count_of(page_numbers(pages)), bounds)
    return replace(figure, interval=interval, reason="")


def estimate(
    pages: ArrayLike,
    columns: Sequence[ArrayLike],
    statistic: Statistic,
    blank: Figure,
    *,
    bounds: Bounds | None = None,
    bootstrap: bool = False,
) -> Figure:
    """Fill in `blank` from each item's page and tallies. It comes back as it is without a value."""
    items = np.column_stack(columns).astype(float, copy=False)
    by_page = Tallies.each(_by_page(page_numbers(pages), items))
    return estimate_from(by_page, Tallies.each(items), statistic, blank, bounds, bootstrap)


def estimate_from(
    pages: Tallies,
    items: Tallies,
    statistic: Statistic,
    blank: Figure,
    bounds: Bounds | None,
    bootstrap: bool,
) -> Figure:
    """As `estimate`, from the pages' tallies and those of their items."""
    total = (pages.times @ pages.rows)[None]

    def jackknifed(units: Tallies) -> Figure:
        left_out = np.concatenate([statistic(total - rows) for rows, _times in units.blocks()])
        return with_jackknife(figure, left_out, bounds, units.times)

    with np.errstate(all="ignore"):
        value = float(statistic(total)[0])
        if not np.isfinite(value):
            return blank
        figure = replace(blank, value=value, reason="")
        if bootstrap and (interval := percentile_interval(pages, statistic)):
            return replace(figure, interval=interval)
        if pages.times.sum() >= min(_MANY_PAGES, items.times.sum()):
            return jackknifed(pages)
        # A few pages can be alike by luck, and they never say more than independent items would.
        return widened(jackknifed(pages), jackknifed(items).interval)


def coefficient_from(
    pages: Tallies,
    items: Tallies,
    unanimous: Floats,
    statistic: Statistic,
    blank: Figure,
    *,
    bootstrap: bool,
) -> Figure:
    """A coefficient of agreement. `unanimous` tallies an item on which all agree, for each answer.

    Agreement on a rare answer counts for much, and no resampling shows it if the sample has none.
    One unlucky disagreement then counts for much as well. So the interval reaches at least the
    value that a few more such items would give, with any one item left out.
    """
    figure = estimate_from(pages, items, statistic, blank, COEFFICIENT, bootstrap)
    if figure.interval is None:
        return figure
    if figure.n < _ITEMS_FOR_COEFFICIENT:
        reason = _("no interval: it needs an n of %(n)d or more", n=_ITEMS_FOR_COEFFICIENT)
        return replace(figure, interval=None, reason=reason)
    totals = pages.times @ pages.rows + UNSEEN * unanimous
    values = statistic(totals)
    # Answers that tie share the items, so that the order of the labels does not matter.
    best = totals[values >= values.max() - _TIE].mean(axis=0)
    with np.errstate(all="ignore"):
        left_out = [statistic(best - rows) for rows, _times in items.blocks()]
    highest = float(np.nanmax(np.concatenate([values, *left_out])))
    return widened(figure, (figure.interval[0], min(highest, 1.0)))


def _by_page(page: Ints, items: Floats) -> Floats:
    return np.column_stack([np.bincount(page, column) for column in items.T])

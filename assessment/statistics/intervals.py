"""95% intervals that treat a page, not an item, as the independent observation.

Each statistic is written as a function of column totals, one row of tallies a page. Leaving a
page out, or resampling pages, is then one array operation for all replicates at once.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaincinv, ndtri, stdtrit

from assessment.language import gettext as _
from assessment.statistics.figures import Figure
from assessment.statistics.inference.groupings import count_of, numbered

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]
#: A dense or a sparse array.
Matrix = Any
Bounds = tuple[float, float]
#: From totals (replicates × tallies) to one value a replicate, NaN where it is undefined.
Statistic = Callable[[Floats], Floats]

COEFFICIENT: Bounds = (-1.0, 1.0)
FRACTION: Bounds = (0.0, 1.0)
RESAMPLES = 2000
#: The rule of three: one sample in twenty lacks a kind of item of which it should have three.
UNSEEN = 3
# A percentile interval is too narrow with few pages, and slow for nothing with very many kinds.
BOOTSTRAP_PAGES = 100
BOOTSTRAP_PATTERNS = 500
_MANY_PAGES = 100
_TAIL = 0.025
_NORMAL = float(ndtri(1 - _TAIL))
_NO_VARIANCE = 1e-22
_FEW_EVENTS = 5
# How many tallies are worked on at a time.
_BLOCK = 2**16


class Tallies(NamedTuple):
    """Rows of tallies, and how many pages or items have each."""

    rows: Matrix
    times: Ints

    @classmethod
    def each(cls, rows: Matrix) -> "Tallies":
        return cls(rows, np.ones(rows.shape[0], dtype=np.intp))

    def blocks(self) -> Iterator[tuple[Floats, Ints]]:
        """Dense, and few enough that many labels do not fill the memory."""
        step = _BLOCK // self.rows.shape[1] + 1
        for start in range(0, len(self.times), step):
            rows = self.rows[start : start + step]
            dense = rows if isinstance(rows, np.ndarray) else rows.toarray()
            yield dense, self.times[start : start + step]


def _page_numbers(pages: ArrayLike) -> Ints:
    """From 0 and without gaps. Pages may be given by their names."""
    given = np.asarray(pages)
    is_numbered = given.dtype.kind == "i" and given.min(initial=0) == 0
    return numbered(given) if is_numbered else np.unique(given, return_inverse=True)[1]


def _by_page(page: Ints, items: Floats) -> Floats:
    return np.column_stack([np.bincount(page, column) for column in items.T])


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
    by_page = Tallies.each(_by_page(_page_numbers(pages), items))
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
        if bootstrap and (interval := _percentile_interval(pages, statistic)):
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
    So the interval reaches at least the value that a few more such items would give.
    """
    figure = estimate_from(pages, items, statistic, blank, COEFFICIENT, bootstrap)
    if figure.interval is None:
        return figure
    highest = float(statistic(pages.times @ pages.rows + UNSEEN * unanimous).max())
    return widened(figure, (figure.interval[0], highest))


def widened(figure: Figure, least: Bounds | None) -> Figure:
    """The figure with its interval, if it has one, stretched to hold `least`."""
    if not (figure.interval and least):
        return figure
    ends = (*figure.interval, *least)
    return replace(figure, interval=(min(ends), max(ends)))


def with_jackknife(
    figure: Figure, left_out: Floats, bounds: Bounds | None, times: Ints | None = None
) -> Figure:
    """Add the interval that follows from the figure's values with each page left out.

    `times` says how many pages give each of those values, if that is not one.
    """
    pages = len(left_out) if times is None else int(times.sum())
    if figure.value is None or pages < 2 or not np.isfinite(left_out).all():
        return replace(figure, reason=_("no interval: the figure rests on one page or item"))
    variance = _jackknife_variance(left_out, pages, times)
    if variance < _NO_VARIANCE:
        return replace(figure, reason=_("no interval: every page or item gives the same figure"))
    t = _student(pages - 1)
    if bounds is None or not bounds[0] < figure.value < bounds[1]:
        margin = t * variance**0.5
        plain = replace(figure, interval=(figure.value - margin, figure.value + margin))
        # κ and α can fall below −1, where they no longer measure anything.
        return clipped(plain, (min(bounds[0], figure.value), bounds[1])) if bounds else plain
    width = bounds[1] - bounds[0]
    share = (figure.value - bounds[0]) / width
    trials = share * (1 - share) * width**2 / variance * (_NORMAL / t) ** 2
    # Jeffreys' interval for a share with that variance: skewed near an end, and never beyond it.
    ends = betaincinv(share * trials + 0.5, (1 - share) * trials + 0.5, [_TAIL, 1 - _TAIL])
    low, high = bounds[0] + width * ends
    return replace(figure, interval=(min(float(low), figure.value), max(float(high), figure.value)))


@lru_cache(maxsize=1024)
def _student(df: float) -> float:
    return float(stdtrit(df, 1 - _TAIL))


def clipped(figure: Figure, bounds: Bounds) -> Figure:
    """Without the part of its interval that no value can lie in."""
    if figure.interval is None:
        return figure
    low, high = np.clip(figure.interval, *bounds).tolist()
    return replace(figure, interval=(low, high))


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
        pages, [data[known], np.ones(blank.n)], _ratio, blank, bounds=bounds, bootstrap=bootstrap
    )
    if figure.value is None or figure.interval or bounds is None or bounds[0] == bounds[1]:
        return figure
    # No spread between pages is not certainty: count each page as one binomial trial.
    fraction = (figure.value - bounds[0]) / (bounds[1] - bounds[0])
    interval = binomial_interval(fraction, count_of(_page_numbers(pages)), bounds)
    return replace(figure, interval=interval, reason="")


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
        if not _NO_VARIANCE <= variance < centre * (1 - centre):
            return extreme
        trials = centre * (1 - centre) / variance - 1
        return float(betaincinv(centre * trials, (1 - centre) * trials, tail))

    return bounds[0] + width * end(0.0, _TAIL), bounds[0] + width * end(1.0, 1 - _TAIL)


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
    if count_of(_page_numbers(pages)) < 6:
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
            pages, columns, lambda totals: _ratio(totals) - _ratio(totals[:, 2:]), blank
        )
        return clipped(difference, COEFFICIENT)
    # A group of nearly all hits has no spread to measure, so the shares' own intervals are
    # combined, as Newcombe does.
    value = a.value - b.value
    low = value - math.hypot(a.value - a.interval[0], b.interval[1] - b.value)
    high = value + math.hypot(a.interval[1] - a.value, b.value - b.interval[0])
    return replace(blank, value=value, interval=(low, high), reason="")


def _ratio(totals: Floats) -> Floats:
    return totals[:, 0] / totals[:, 1]


def _jackknife_variance(left_out: Floats, pages: int, times: Ints | None = None) -> float:
    shares = np.full(pages, 1 / pages) if times is None else times / pages
    return float((pages - 1) * (shares @ (left_out - shares @ left_out) ** 2))


def _hits_by_page(hits: Mask, pages: ArrayLike) -> Tallies:
    sizes = np.bincount(page := _page_numbers(pages))
    return Tallies.each(np.column_stack([np.bincount(page[hits], minlength=len(sizes)), sizes]))


def _effective_trials(pages: Tallies) -> float:
    """How many independent trials the pages' hits and trials are worth."""
    hits, trials = (pages.times @ pages.rows).tolist()
    if (count := int(pages.times.sum())) in (1, trials):
        return count
    left_out = (hits - pages.rows[:, 0]) / (trials - pages.rows[:, 1])
    if (variance := _jackknife_variance(left_out, count, pages.times)) < _NO_VARIANCE:
        return count
    t_items, t_pages = _student(trials - 1), _student(count - 1)
    spread = hits / trials * (1 - hits / trials)
    return float(min(spread / variance * (t_items / t_pages) ** 2, trials))


def binomial_interval(fraction: float, trials: float, bounds: Bounds) -> Bounds:
    """The exact binomial interval, stretched from [0, 1] to `bounds`."""
    hits = min(max(fraction, 0), 1) * trials
    low = betaincinv(hits, trials - hits + 1, _TAIL) if hits > 0 else 0
    high = betaincinv(hits + 1, trials - hits, 1 - _TAIL) if hits < trials else 1
    width = bounds[1] - bounds[0]
    return float(bounds[0] + width * low), float(bounds[0] + width * high)


def _percentile_interval(pages: Tallies, statistic: Statistic) -> Bounds | None:
    """Resample how often each distinct row occurs, which is far less work than the rows."""
    if pages.times.sum() < BOOTSTRAP_PAGES:
        return None
    rows, counts = np.zeros((0, pages.rows.shape[1])), np.zeros(0, dtype=np.intp)
    for block, times in pages.blocks():
        # Sorting by content makes the interval independent of the order of items and raters.
        rounded = np.ascontiguousarray((rows := np.vstack([rows, block])).round(9))
        keys = rounded.view(np.dtype((np.void, rounded.itemsize * rounded.shape[1]))).ravel()
        _keys, first, kind = np.unique(keys, return_index=True, return_inverse=True)
        if len(first) > BOOTSTRAP_PATTERNS:
            return None
        rows, counts = rows[first], np.bincount(kind, np.append(counts, times)).astype(np.intp)
    values = statistic(_resampled(counts).astype(float) @ rows)
    low, high = np.quantile(values, [_TAIL, 1 - _TAIL])
    # With a handful of disagreements some resamples have none, and the percentiles mislead.
    return (float(low), float(high)) if low < high and values.max() < 1 else None


def _resampled(counts: Ints) -> Ints:
    """For each resample, how often it holds each kind of row."""
    rng, size, kinds = np.random.default_rng(0), counts.sum(), len(counts)
    if size > 4 * kinds:
        return rng.multinomial(size, counts / size, size=RESAMPLES)
    # Where most rows differ, drawing rows is several times cheaper than a binomial for each kind.
    drawn = np.repeat(np.arange(kinds), counts)[rng.integers(size, size=(RESAMPLES, size))]
    cells = drawn + kinds * np.arange(RESAMPLES)[:, None]
    return np.bincount(cells.ravel(), minlength=RESAMPLES * kinds).reshape(RESAMPLES, kinds)

"""The percentile interval from resampled pages."""

import numpy as np

from assessment.statistics.arrays import Ints
from assessment.statistics.intervals import TAIL, Bounds
from assessment.statistics.totals import Statistic, Tallies

RESAMPLES = 2000
# A percentile interval is too narrow with few pages, and slow for nothing with very many kinds.
BOOTSTRAP_PAGES = 100
BOOTSTRAP_PATTERNS = 500


def percentile_interval(pages: Tallies, statistic: Statistic) -> Bounds | None:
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
    low, high = np.quantile(values, [TAIL, 1 - TAIL])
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

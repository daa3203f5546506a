"""Intervals for figures that no linear model gives, with raters and pages both as samples.

A figure's error is written as a sum over judgments. Summing it within raters, and within pages,
shows how much each adds to the variance that independent judgments would have. The sums are
scaled up for each one's leverage, and the degrees of freedom follow Satterthwaite.
"""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import stdtr, stdtrit

from assessment.errors import FitError
from assessment.language import gettext as _
from assessment.statistics.answers import Answers
from assessment.statistics.arrays import Floats, Ints, Mask
from assessment.statistics.figures import JUDGMENTS, Figure
from assessment.statistics.inference.contrasts import SIGNIFICANCE
from assessment.statistics.inference.groupings import count_of, numbered, parents
from assessment.statistics.intervals import FRACTION, Bounds, binomial_interval

# Two raters with unequal shares have a little under one degree of freedom, and one has none.
_LEAST_DF = 0.5
_TINY = 1e-12


class Uncertainty(NamedTuple):
    se: float
    df: float

    @property
    def margin(self) -> float:
        return float(stdtrit(self.df, 1 - SIGNIFICANCE / 2)) * self.se

    def around(self, value: float) -> Bounds:
        return value - self.margin, value + self.margin

    def p(self, value: float) -> float:
        return float(2 * stdtr(self.df, -abs(value) / self.se))


class CrossedUnits(NamedTuple):
    """Each judgment's rater and page."""

    rater: Ints
    page: Ints

    @classmethod
    def of(cls, answers: Answers) -> Self:
        return cls(answers.rater, answers.page_of_each)

    def where(self, keep: Mask) -> "CrossedUnits":
        return CrossedUnits(self.rater[keep], self.page[keep])

    def parts(
        self, errors: Floats, variances: Floats, cell: Ints | None = None
    ) -> list[tuple[float, float]]:
        """The variance between raters and that between pages, each with its degrees of freedom.

        `errors` are the judgments' terms of the figure's error, and `variances` their variances if
        they were independent. Errors that were centred within cells need the `cell` of each.
        """
        cell = np.zeros(len(errors), dtype=np.intp) if cell is None else cell
        noise = float(variances.sum())
        parts = [_between(numbered(unit), cell, errors, variances) for unit in self]
        if parts[0][1] < _LEAST_DF:
            raise FitError(_("there are too few raters to show how raters differ"))
        if parts[1][1] < _LEAST_DF:
            raise FitError(_("there are too few pages or items to show how they differ"))
        # Raters, or pages, with one judgment each can add nothing to the judgments' own variance.
        return [
            (noise if count_of(unit) == len(unit) else variance, max(df, 1))
            for unit, (variance, df) in zip(self, parts, strict=True)
        ]

    def uncertainty(
        self, errors: Floats, variances: Floats, cell: Ints | None = None
    ) -> Uncertainty:
        """As in the mixed model, no variance is negative, and few units limit the df."""
        noise, parts = float(variances.sum()), self.parts(errors, variances, cell)
        above = [(variance, df) for variance, df in parts if variance > noise]
        total = noise + sum(variance - noise for variance, _df in above)
        spread = sum((variance / total) ** 2 / df for variance, df in above)
        most = min(len(errors) - 1, *(df**2 for _variance, df in parts))
        return Uncertainty(total**0.5, min(1 / spread, most) if spread else most)


def _between(unit: Ints, cell: Ints, errors: Floats, variances: Floats) -> tuple[float, float]:
    part = numbered(unit, cell)
    weight, owner = np.bincount(part, variances), parents(part, unit)
    of_cell = np.bincount(cell, variances)[parents(part, cell)]
    leverage = np.divide(weight, of_cell, out=np.zeros(len(weight)), where=of_cell > 0)
    scale = 1 / np.sqrt(np.maximum(1 - leverage, _TINY))
    sums = np.bincount(owner, np.bincount(part, errors) * scale)
    shares = np.bincount(owner, weight * scale) / weight.sum()
    return float(sums @ sums), float(1 / (shares @ shares))


def no_interval(figure: Figure, error: FitError) -> Figure:
    return replace(figure, reason=_("no interval: %(reason)s", reason=error))


def crossed_share(hits: Floats | Mask, units: CrossedUnits) -> Figure:
    """The plain mean of values in [0, 1], with the exact binomial interval for their worth."""
    if not len(hits):
        reason = _("there is nothing to measure")
        return Figure(None, 0, JUDGMENTS, reason=reason, percent=True)
    figure = Figure(float(hits.mean()), len(hits), JUDGMENTS, percent=True)
    try:
        trials = _trials(hits.astype(float), units)
    except FitError as error:
        return no_interval(figure, error)
    return replace(figure, interval=binomial_interval(float(hits.mean()), trials, FRACTION))


def crossed_median(values: Floats, units: CrossedUnits) -> Figure:
    """With Woodruff's interval, read off that of the share of values below it."""
    if not len(values):
        return Figure(None, 0, JUDGMENTS, reason=_("there is nothing to measure"))
    figure = Figure(float(np.median(values)), len(values), JUDGMENTS)
    try:
        trials = _trials((values <= np.median(values)).astype(float), units)
    except FitError as error:
        return no_interval(figure, error)
    ends = np.quantile(values, binomial_interval(0.5, trials, FRACTION), method="inverted_cdf")
    return replace(figure, interval=(float(ends[0]), float(ends[1])))


def _trials(hits: Floats, units: CrossedUnits) -> float:
    """How many independent trials the values are worth (Korn and Graubard)."""
    count, share, variance = len(hits), hits.mean(), max(hits.var(), _TINY)
    found = units.uncertainty((hits - share) / count, np.full(count, variance / count**2))
    if variance == _TINY:
        # No spread is not certainty: each rater, or each page, counts as one trial.
        return min(map(count_of, units))
    t_ratio = stdtrit(count - 1, 1 - SIGNIFICANCE / 2) / (found.margin / found.se)
    return float(share * (1 - share) / found.se**2 * t_ratio**2)

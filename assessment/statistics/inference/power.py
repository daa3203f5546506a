"""The power of a contrast, from an allocation and its variances. Nothing is simulated."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, ndtr, stdtrit

from assessment.statistics.arrays import Floats
from assessment.statistics.inference.contrasts import SIGNIFICANCE
from assessment.statistics.inference.formula import (
    Observations,
    formula_of,
    homes_of,
    most_df,
    spare_units,
)
from assessment.statistics.inference.linear import ZERO, Evaluated, LinearModel

#: The power that a study is planned for.
ENOUGH = 0.8
_RATER_POINTS, _PAGE_POINTS = 30, 9
# Student's t is needed for thousands of df at once, and is smooth in these terms.
_INVERSE_DF = np.linspace(1e-9, 1, 101)
_LOG_CRITICAL = np.log(stdtrit(1 / _INVERSE_DF, 1 - SIGNIFICANCE / 2))


class Precision(NamedTuple):
    se: float
    #: The half-widths that the contrast's interval may turn out to have, each equally likely.
    margins: Floats

    def power(self, effect: float) -> float:
        """The chance that a two-sided test finds a true difference of this size."""
        above, below = (effect - self.margins) / self.se, (-effect - self.margins) / self.se
        return float(np.mean(ndtr(above) + ndtr(below)))

    def detectable(self) -> float:
        """The smallest effect for which the power is `ENOUGH`."""
        low, high = 0.0, float(self.margins.max()) + self.se
        for _halving in range(24):
            middle = (low + high) / 2
            low, high = (middle, high) if self.power(middle) < ENOUGH else (low, middle)
        return high


class Shares(NamedTuple):
    """How much of the whole study an allocation holds. Small ones stand in for large ones."""

    raters: float = 1.0
    pages: float = 1.0
    items: float = 1.0
    judgments: float = 1.0


class Allocation:
    """Who will judge what. The scores of `judgments` do not matter."""

    def __init__(self, judgments: Observations, first: str, second: str) -> None:
        """Raises `FitError` where the contrast can have no interval."""
        most_df(judgments)
        formula = formula_of(judgments)
        self.confounded, self._terms = formula.confounded, [*formula.terms, "residual"]
        self._homes = homes_of(judgments)
        self._model = LinearModel(judgments.scores, formula.fixed, list(formula.terms.values()))
        self._weights = np.zeros(formula.fixed.rows.shape[1])
        self._weights[[judgments.levels.index(first), judgments.levels.index(second)]] = 1, -1
        self._levels = len(judgments.levels)
        self._raters = spare_units(judgments.rater, judgments.level)
        page = np.arange(len(judgments.level)) if judgments.page is None else judgments.page
        self._pages = spare_units(page, judgments.level)

    def precision(self, sds: Mapping[str, float], shares: Shares) -> Precision:
        """By generalised least squares. Half as many raters with half the variance are as good."""
        of_term = {"rater": shares.raters, "page": shares.pages, "item": shares.items}
        variances = np.zeros(len(self._terms))
        for term, home in self._homes.items():
            share = of_term.get(term.removesuffix(":factor"), shares.judgments)
            variances[self._terms.index(home)] += share * sds[term] ** 2
        variances = np.maximum(variances, ZERO * variances.sum())
        covariance, slopes = Evaluated(self._model, variances).covariance()
        variance = float(self._weights @ covariance @ self._weights)
        slope = dict(zip(self._terms, slopes @ self._weights @ self._weights, strict=True))
        own = dict(zip(self._terms, variances, strict=True))
        noise = slope["residual"] * own["residual"]
        of_raters = sum(slope[term] * own[term] for term in own if term.startswith("rater"))

        def stratum(unit: str, expected: float, df: float) -> Stratum:
            if unit not in own or f"{unit}:factor" not in own:
                return Stratum(expected, df)
            main = expected + self._levels * own[unit] * slope[f"{unit}:factor"]
            return Stratum(expected, df, main, df / (self._levels - 1))

        raters = stratum("rater", of_raters + noise, self._raters / shares.raters)
        pages = stratum("page", variance - of_raters, self._pages / shares.pages)
        return Precision(variance**0.5, margins_of(raters, pages, noise))


class Stratum(NamedTuple):
    """The part of a contrast's variance that raters or pages reveal, with the residual's in it."""

    expected: float
    df: float
    #: Where they meet several levels, the mean square of their own means, in the same units.
    main: float = 0.0
    main_df: float = 0.0

    def outcomes(self, count: int) -> tuple[Floats, Floats]:
        """Equally likely estimates of it, and the df of each."""
        own = self.expected * _mean_squares(self.df, count)[:, None]
        if not self.main:
            return own.ravel(), np.full(count, self.df)
        # No variance is negative, so a lower mean square above this one is pooled with it.
        main = self.main * _mean_squares(self.main_df, count // 3)[None]
        joining = np.where(main < own, self.main_df, 0)
        pooled = (self.df * own + joining * main) / (self.df + joining)
        return pooled.ravel(), (self.df + joining).ravel()


def _mean_squares(df: float, count: int) -> Floats:
    return np.asarray(chdtri(df, (np.arange(count) + 0.5) / count) / df)


def margins_of(raters: Stratum, pages: Stratum, noise: float) -> Floats:
    """The test's own rule, applied to the mean squares that it may meet.

    With many raters this is the noncentral t. With four, that understates the power by up to ten
    points, because the estimates of their variances often end at zero.
    """
    of_raters, rater_df = (column[:, None] for column in raters.outcomes(_RATER_POINTS))
    of_pages, page_df = pages.outcomes(_PAGE_POINTS)
    variance = np.maximum(of_raters, noise) + np.maximum(of_pages, noise) - noise
    # A variance that is estimated as zero has no uncertainty.
    spread = np.where(of_raters > noise, of_raters**2 / rater_df, 0)
    spread = spread + np.where(of_pages > noise, of_pages**2 / page_df, 0)
    inverse_df = np.maximum(spread / variance**2, 1 / min(raters.df, pages.df) ** 2)
    return np.asarray(np.exp(np.interp(inverse_df, _INVERSE_DF, _LOG_CRITICAL)) * variance**0.5)

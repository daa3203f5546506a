"""Rank correlations between a metric's lead and a preference, with raters and pages as samples.

Where a metric favours one method, a rater's taste for that method moves all their choices at once.
"""

from dataclasses import replace

import numpy as np

from assessment.errors import FitError
from assessment.language import gettext as _
from assessment.statistics.arrays import Floats, Ints
from assessment.statistics.correlation import TAU_VARIANCE, midranks
from assessment.statistics.figures import JUDGMENTS, Figure
from assessment.statistics.inference.bradley_terry import RIGHT
from assessment.statistics.inference.crossed import CrossedUnits, no_interval
from assessment.statistics.inference.groupings import numbered, parents, ranks

# The variance of Fisher's z for ρ between unrelated ranks, times the number of values.
_RHO_VARIANCE = 1.0


def rank_correlations(lead: Floats, outcome: Ints, units: CrossedUnits) -> list[Figure]:
    """Spearman's ρ and Kendall's τ-b with the preference for the left, where the lead is known.

    Each is a mean over the judgments, divided by the root of two others. Its error follows by the
    delta method, and its interval is made for Fisher's z.
    """
    known = ~np.isnan(lead)
    blank, units = Figure(None, int(known.sum()), JUDGMENTS), units.where(known)
    if blank.n < 3:
        return [replace(blank, reason=_("a correlation needs three values"))] * 2
    rank, preference = ranks(lead[known])[0], RIGHT - outcome[known]
    # Judgments with one lead and one outcome have the same terms, which are worked out once.
    cell = numbered(rank, preference)
    x, y, shares = parents(cell, rank), parents(cell, preference), np.bincount(cell) / blank.n
    if not (np.ptp(x) and np.ptp(y)):
        return [replace(blank, reason=_("the metric or the human score never varies"))] * 2
    u, v = _signs(x, shares), _signs(y, shares)
    # A page with an extreme lead counts for more, which leaves fewer degrees of freedom.
    weights = (u**2 / (shares @ u**2))[cell]

    def figure(together: Floats, of_x: Floats, of_y: Floats, *, rows: int, least: float) -> Figure:
        """`rows` is how many judgments make up a term."""
        mean_x, mean_y = shares @ of_x, shares @ of_y
        terms = together / (mean_x * mean_y) ** 0.5
        found = replace(blank, value=(value := float(np.clip(shares @ terms, -1, 1))))
        if abs(value) > 1 - 1e-9:
            return replace(found, reason=_("no interval for a perfect correlation"))
        errors = rows * (terms - value * (of_x / mean_x + of_y / mean_y) / 2) / (1 - value**2)
        variance = max(float(shares @ errors**2), least) / blank.n**2
        try:
            spread = units.uncertainty((errors / blank.n)[cell], variance * weights)
        except FitError as error:
            return no_interval(found, error)
        low, high = np.tanh(spread.around(float(np.arctanh(value))))
        return replace(found, interval=(float(low), float(high)))

    concordance = np.sum([np.sign(y - n) * _signs(x, shares * (y == n)) for n in range(3)], axis=0)
    untied_x, untied_y = (np.asarray(1 - np.bincount(r, shares)[r], float) for r in (x, y))
    return [
        figure(u * v, u**2, v**2, rows=1, least=_RHO_VARIANCE),
        figure(concordance, untied_x, untied_y, rows=2, least=TAU_VARIANCE),
    ]


def _signs(rank: Ints, shares: Floats) -> Floats:
    """For each cell, the shares of those that rank below it, less those that rank above."""
    totals = np.bincount(rank, shares)
    return np.asarray((2 * midranks(totals) - totals.sum())[rank])

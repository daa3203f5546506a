"""The power of a difference between two strengths, for planned pairs. Nothing is simulated."""

import math

import numpy as np

from assessment.errors import FitError
from assessment.judgments import Judgments
from assessment.language import gettext as _
from assessment.statistics.arrays import Floats, Ints
from assessment.statistics.inference.bradley_terry import LEANING, PairedFit, PairedModel
from assessment.statistics.inference.crossed import CrossedUnits
from assessment.statistics.inference.groupings import numbered
from assessment.statistics.inference.power import Precision, Stratum, margins_of
from assessment.statistics.inference.preferences import sides_of


def paired_precision(
    planned: Judgments,
    first: str,
    second: str,
    effect: float,
    *,
    rater_sd: float = 0.4,
    page_sd: float = 0.6,
    ties: float = 0.15,
) -> Precision:
    """`planned` gives each trial's item, page, rater, left and right.

    `effect` is the difference of the two log strengths, with any other rival half-way between.
    The deviations say how a rival's strength varies by rater and by page, and `ties` is their
    share between equals. Raises `FitError` where the contrast can have no interval.
    """
    rivals, left, right = sides_of(planned["left"], planned["right"])
    if not {first, second} <= set(rivals):
        raise FitError(_("the sample lacks one of the two, or has too many levels"))
    weights = np.zeros(len(rivals) + 2)
    weights[[rivals.index(first), rivals.index(second)]] = 1, -1
    parameters = effect / 2 * weights
    parameters[-1] = math.log(2 * ties / (1 - ties)) if ties else 0
    model = PairedModel(left, right, len(rivals), wants_bias=True, has_ties=ties > 0)
    if not model.can_tell(weights):
        raise FitError(_("no chain of comparisons joins the methods, so they have no common scale"))
    fit = model.at(parameters)
    variances = fit.variances(weights)
    noise = float(variances.sum())
    slopes = slopes_of(fit, weights)
    units = CrossedUnits(planned.kinds("rater"), planned.clusters)
    raters, pages = (
        Stratum(noise + sd**2 * shared_within(unit, left, right, slopes), df)
        for unit, sd, (_variance, df) in zip(
            units, (rater_sd, page_sd), units.parts(0 * slopes, variances), strict=True
        )
    )
    se = (raters.expected + pages.expected - noise) ** 0.5
    return Precision(se, margins_of(raters, pages, noise))


def slopes_of(fit: PairedFit, weights: Floats) -> Floats:
    """How the estimate of `weights @ parameters` moves with the log odds of each trial."""
    return np.asarray(((fit.chances * (fit.influence @ weights)) @ LEANING)[fit.cell])


def shared_within(unit: Ints, left: Ints, right: Ints, slopes: Floats) -> float:
    """What a variance of 1 in each unit's own strengths adds, by making its trials alike."""
    own = numbered(np.tile(unit, 2), np.concatenate([left, right]))
    sums = np.bincount(own, np.concatenate([slopes, -slopes]))
    return max(float(sums @ sums - 2 * slopes @ slopes), 0)

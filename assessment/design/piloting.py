"""A plan's standard deviations from a pilot's answers. Each function may raise `FitError`.

A pilot of few raters often estimates a variance as zero, and a plan made from that has too few. So
each mean square is taken at its one-sided upper confidence limit.
"""

from collections.abc import Mapping

import numpy as np
from scipy.special import betaincinv, chdtri

from assessment.design.planning import default_sds
from assessment.errors import FitError
from assessment.language import gettext as _
from assessment.statistics.arrays import Ints
from assessment.statistics.inference.bradley_terry import TIE, PairedModel
from assessment.statistics.inference.contrasts import compare
from assessment.statistics.inference.formula import Observations, formula_of, homes_of
from assessment.statistics.inference.groupings import count_of, is_nested
from assessment.statistics.inference.paired_power import shared_within, slopes_of
from assessment.statistics.inference.preferences import Preferences

_CONFIDENCE = 0.8


def mixed_sds(judgments: Observations, *, is_accuracy: bool) -> dict[str, float]:
    """Terms that the pilot could not tell apart share their variance as the defaults do."""
    comparison, homes = compare(judgments), homes_of(judgments)
    if comparison.reason or not comparison.variances["residual"]:
        raise FitError(comparison.reason or _("its raters never disagree"))
    terms = formula_of(judgments).terms | {"residual": np.arange(len(judgments.level))}
    limits = _limits(comparison.variances, terms, len(judgments.levels))
    usual = {t: sd**2 for t, sd in default_sds(1, is_accuracy=is_accuracy).items()}
    together = {home: sum(usual[t] for t in homes if homes[t] == home) for home in homes.values()}
    return {t: (limits[home] * usual[t] / together[home]) ** 0.5 for t, home in homes.items()}


def _limits(
    variances: Mapping[str, float], terms: Mapping[str, Ints], levels: int
) -> dict[str, float]:
    """A group's mean varies by its own term, and by the means of the terms within it."""
    sizes, limits = {name: count_of(term) for name, term in terms.items()}, {}
    for name, term in terms.items():
        others = [other for other in terms if other != name]
        inner = [other for other in others if is_nested(terms[other], term)]
        outer = [sizes[other] for other in others if is_nested(term, terms[other])]
        noise = sum(variances[other] * sizes[name] / sizes[other] for other in inner)
        df = max(sizes[name] - max(outer, default=1) - (levels - 1), 1)
        limits[name] = _upper(variances[name] + noise, df) - noise
    return limits


def paired_sds(given: Preferences) -> dict[str, float]:
    """How a rival's log strength varies by rater and by page, pooled over the rivals."""
    left, right, outcome, size = given.left, given.right, given.answers.code, len(given.rivals)
    has_ties = bool((outcome == TIE).any())
    fit = PairedModel(left, right, size, wants_bias=True, has_ties=has_ties).fit(outcome)
    # For raters and for pages, each rival's observed variance, its df, noise and weight.
    found = np.zeros((2, size, 4))
    for rival, weights in enumerate(np.eye(size, size + 2)):
        errors, variances = (fit.influence @ weights)[fit.cell, outcome], fit.variances(weights)
        for n, (unit, part) in enumerate(
            zip(given.units, given.units.parts(errors, variances), strict=True)
        ):
            shared = shared_within(unit, left, right, slopes_of(fit, weights))
            found[n, rival] = *part, variances.sum(), shared
    sds = {}
    for term, own in zip(("rater:factor", "page:factor"), found, strict=True):
        observed, df, noise, shared = own.mean(axis=0)
        if shared < 1e-9 * noise:
            raise FitError(_("each rater needs several trials, and each page several answers"))
        sds[term] = float((_upper(max(observed, noise), df) - noise) / shared) ** 0.5
    return sds


def paired_ties(given: Preferences) -> float:
    """The share of ties between equal rivals, at its upper limit too. Unequal ones tie less."""
    outcome, share = given.answers.code, 0.0
    if (outcome == TIE).any():
        sides = given.left, given.right, len(given.rivals)
        model = PairedModel(*sides, wants_bias=True, has_ties=True)
        odds = np.exp(model.fit(outcome).parameters[-1]) / 2
        share = odds / (1 + odds)
    count = len(outcome)
    return float(betaincinv(share * count + 1, (1 - share) * count, _CONFIDENCE))


def _upper(mean_square: float, df: float) -> float:
    return float(mean_square * df / chdtri(df, _CONFIDENCE))

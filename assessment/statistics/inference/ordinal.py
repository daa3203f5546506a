"""The cumulative-logit mixed model, logit P(answer ≤ j) = θⱼ − xβ − u, by Laplace's method.

With two categories it is the logistic model, whose intercept is −θ.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

from assessment.errors import FitError
from assessment.language import gettext as _
from assessment.statistics.arrays import Floats, Ints
from assessment.statistics.inference.equations import Equations, Solver, cheapest_blocks
from assessment.statistics.inference.linear import ZERO

_MAX_STEPS, _MAX_NEWTON_STEPS = 300, 60
_NUDGE = 1e-4
# On the logit scale, a standard error this large means that the estimate runs off to infinity.
_RUNAWAY = 30.0
# So does a term's SD this large, though Laplace's error stops it at a false peak that looks sharp.
_RUNAWAY_SD = 10.0


@dataclass(frozen=True)
class OrdinalFit:
    thresholds: Floats
    coefficients: Floats
    covariance: Floats
    variances: Floats
    log_likelihood: float


class _Laplace:
    """The parameters are the first threshold, the logarithms of the gaps, β, and the terms' SDs."""

    def __init__(self, codes: Ints, fixed: Floats, terms: Sequence[Ints]) -> None:
        self.codes, self.fixed, self.cuts = codes, fixed, int(codes.max())
        self.equations = Equations(terms, len(codes), 0, cheapest_blocks(terms, 0))
        #: The conditional modes of the last call, from which the next one starts.
        self.effects = np.zeros(self.equations.random)

    def unpack(self, parameters: Floats) -> tuple[Floats, Floats, Floats]:
        gaps, coefficients, sds = np.split(parameters, [self.cuts, self.cuts + self.fixed.shape[1]])
        return np.cumsum([gaps[0], *np.exp(gaps[1:].clip(-20, 6))]), coefficients, sds

    def __call__(self, parameters: Floats) -> tuple[float, Floats]:
        """Minus the log-likelihood, and its gradient."""
        equations, indicators = self.equations, self.equations.indicators
        thresholds, coefficients, sds = self.unpack(parameters)
        variances, ends = sds**2 + ZERO, np.array([-np.inf, *thresholds, np.inf])
        limits = np.array([ends[self.codes + 1], ends[self.codes]]) - self.fixed @ coefficients
        cost, solver = self._find_modes(limits, 1 / variances[equations.term])
        widths = np.diff(ends)[self.codes]
        cost += float(solver.log_determinant + equations.sizes @ np.log(variances)) / 2
        cost -= np.log(-np.expm1(-widths)).sum()

        # The determinant moves with the parameters themselves, and through the modes.
        below = expit(limits - indicators @ self.effects)
        density = below * (1 - below)
        direct = equations.leverages(solver) / 2 * density * (1 - 2 * below)
        adjoint = solver.solve(-(indicators.T @ direct.sum(axis=0)))
        upper, lower = below + direct + density * (indicators @ adjoint)
        narrowing = np.exp(-widths) / -np.expm1(-widths)
        upper, lower = upper - 1 - narrowing, lower + narrowing
        of_cuts = np.bincount(self.codes, upper)[:-1] + np.bincount(self.codes, lower)[1:]
        of_gaps = of_cuts[::-1].cumsum()[::-1] * np.array([1, *np.diff(thresholds)])
        spread = equations.by_term(solver.diagonal() + self.effects * (self.effects - 2 * adjoint))
        of_sds = sds * (equations.sizes - spread / variances) / variances
        return float(cost), np.concatenate([of_gaps, -self.fixed.T @ (upper + lower), of_sds])

    def _find_modes(self, limits: Floats, penalty: Floats) -> tuple[float, Solver]:
        indicators = self.equations.indicators

        def cost_at(effects: Floats) -> float:
            upper, lower = limits - indicators @ effects
            return float(penalty @ effects**2 / 2 - (log_expit(upper) + log_expit(-lower)).sum())

        cost = cost_at(self.effects)
        for _step in range(_MAX_NEWTON_STEPS):
            below = expit(limits - indicators @ self.effects)
            sums = self.equations.sums((below * (1 - below)).sum(axis=0))
            solver = Solver(self.equations.arranged(sums), penalty)
            step = solver.solve(indicators.T @ (below.sum(axis=0) - 1) - penalty * self.effects)
            if np.abs(step).max() < 1e-8:
                break
            while (trial := cost_at(self.effects + step)) > cost + 1e-9 * (1 + abs(cost)):
                step /= 2
            self.effects, cost = self.effects + step, trial
        return cost, solver


def fit_ordinal(codes: Ints, fixed: Floats, terms: Sequence[Ints]) -> OrdinalFit:
    """`codes` count the categories from 0, and each occurs. `fixed` has no intercept."""
    if not terms:
        raise FitError(_("no rater or page has two answers"))
    # On columns of one size and without a mean, the search is quick whatever their units.
    centre, size = fixed.mean(axis=0), fixed.std(axis=0)
    model = _Laplace(codes, (fixed - centre) / size, terms)
    cuts = 1.2 * logit(np.bincount(codes).cumsum()[:-1] / len(codes))
    start = np.array([cuts[0], *np.log(np.diff(cuts)), *np.zeros(len(size)), *[0.6] * len(terms)])
    own = slice(model.cuts, model.cuts + len(size))
    try:
        options = {"maxiter": _MAX_STEPS, "gtol": 1e-3, "hess_inv0": _first_inverse(model)}
        found = minimize(model, start, jac=True, method="BFGS", options=options)
        covariance = np.linalg.pinv(_curvature(model, found.x), rcond=1e-12, hermitian=True)
    except np.linalg.LinAlgError:
        raise FitError(_("the model's equations cannot be solved for these scores")) from None
    spread = covariance[own, own].diagonal()
    thresholds, coefficients, sds = model.unpack(found.x)
    if ((spread <= 0) | (spread > _RUNAWAY**2)).any() or (np.abs(sds) > _RUNAWAY_SD).any():
        raise FitError(_("the answers separate completely, so the odds have no finite estimate"))
    if abs(found.jac @ covariance @ found.jac) > 1e-3:
        raise FitError(_("the model's variances do not settle"))
    return OrdinalFit(
        thresholds=thresholds + centre @ (coefficients / size),
        coefficients=coefficients / size,
        covariance=covariance[own, own] / np.outer(size, size),
        variances=sds**2,
        log_likelihood=-float(found.fun),
    )


def _first_inverse(model: _Laplace) -> Floats:
    """Rough variances of the parameters, so that the first steps are of the right size."""
    sizes, counts = model.equations.sizes, np.bincount(model.codes)
    of_fixed = np.full(model.fixed.shape[1], 8 / len(model.codes))
    of_sds = (0.4 + 4 * sizes / len(model.codes)) / sizes
    return np.diag([of_sds.max(), *(1 / counts[1:-1]), *of_fixed, *of_sds])


def _curvature(model: _Laplace, parameters: Floats) -> Floats:
    gradient = model(parameters)[1]
    rows = np.array([model(parameters + nudge)[1] for nudge in _NUDGE * np.eye(len(parameters))])
    curvature = (rows - gradient) / _NUDGE
    return np.asarray((curvature + curvature.T) / 2)

"""The linear mixed model with random intercepts: REML, and Satterthwaite's degrees of freedom.

Variances are listed term by term, with the residual last. They are found by Newton steps on the
average information (Gilmour, Thompson and Cullis, 1995), and none goes below zero.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from assessment.errors import FitError
from assessment.language import gettext as _
from assessment.statistics.arrays import Floats, Ints
from assessment.statistics.inference.absorption import Absorbed, AbsorbedSolver
from assessment.statistics.inference.formula import Fixed

# What stands for no variance, as a share of the scores'. The residual's keeps the equations
# solvable where the terms explain everything, as when raters agree perfectly.
ZERO, _ZERO_RESIDUAL = 1e-9, 1e-4
# How much lower those floors go for measurements whose noise is small but real.
_FINER = 1e-3
_TOLERANCE = 1e-7
_MAX_STEPS, _MAX_HALVINGS = 200, 12
_NUDGE = 1e-5


@dataclass(frozen=True)
class LinearFit:
    coefficients: Floats
    covariance: Floats
    variances: Floats
    #: Minus twice the restricted log-likelihood.
    criterion: float
    #: How `covariance` changes with each variance that is not zero, and the covariance of those.
    slopes: Floats
    uncertainty: Floats
    #: The part of `covariance` that only stands in for a residual of zero.
    stand_in: Floats

    def is_exact(self, weights: Floats) -> bool:
        """Whether nothing in the scores shows how uncertain `weights @ coefficients` is."""
        return bool(2 * weights @ self.stand_in @ weights > weights @ self.covariance @ weights)

    def degrees_of_freedom(self, weights: Floats) -> float:
        """Satterthwaite's, for the estimate `weights @ coefficients`."""
        slope, variance = self.slopes @ weights @ weights, weights @ self.covariance @ weights
        return float(2 * variance**2 / max(float(slope @ self.uncertainty @ slope), 1e-300))


class LinearModel:
    """The sums of squares and products, after which no step looks at single judgments."""

    def __init__(self, scores: Floats, fixed: Fixed, terms: Sequence[Ints]) -> None:
        self.equations = Absorbed(scores, fixed, terms)
        self.squares = float(scores @ scores)
        self.spare = len(scores) - self.equations.width


class Evaluated:
    """The model at given variances."""

    def __init__(self, model: LinearModel, variances: Floats) -> None:
        self.model, self.variances, self.equations = model, variances, model.equations
        self.random, self.residual = variances[:-1], float(variances[-1])
        self._loadings = self.equations.merged.loadings
        #: The variance and the penalty of each kind of effect.
        self._of_kinds = self._loadings @ self.random
        self.penalty = self.residual / self._of_kinds
        self.solver = AbsorbedSolver(self.equations, self.penalty)

    @cached_property
    def effects(self) -> Floats:
        return self.solver.solve(self.equations.right)

    @cached_property
    def misfit(self) -> float:
        return float(self.model.squares - self.effects @ self.equations.right) / self.residual

    @cached_property
    def criterion(self) -> float:
        return float(
            (self.model.spare - self.equations.random) * np.log(self.residual)
            + self.equations.effects @ np.log(self._of_kinds)
            + self.solver.log_determinant
            + self.misfit
            + self.model.spare * np.log(2 * np.pi)
        )

    def _with_residual(self, of_terms: Floats, total: Floats | float) -> Floats:
        """Add the residual's entry, given the sum of all entries times their variances."""
        last = (total - np.tensordot(self.random, of_terms, 1)) / self.residual
        return np.concatenate([of_terms, last[None]])

    def _bordered(self, of_terms: Floats, totals: Floats) -> Floats:
        """The same for the last row and column of a symmetric matrix."""
        return self._with_residual(self._with_residual(of_terms, totals[:-1]).T, totals)

    @cached_property
    def traces(self) -> Floats:
        """tr(PVₖ). The criterion's gradient is this minus `quadratics`."""
        of_kinds = (self.equations.effects - self.penalty * self.solver.traces()) / self._of_kinds
        return self._with_residual(of_kinds @ self._loadings, self.model.spare)

    @cached_property
    def _squares(self) -> Floats:
        return self.equations.by_kind(self.effects**2) / self._of_kinds**2

    @cached_property
    def quadratics(self) -> Floats:
        """yᵀPVₖPy."""
        return self._with_residual(self._squares @ self._loadings, self.misfit)

    def average_information(self) -> Floats:
        """yᵀPVⱼPVₖPy."""
        equations, loadings = self.equations, self._loadings
        own = np.zeros((equations.size, len(self.random)))
        own[: equations.random] = (loadings * (self.penalty / self._of_kinds)[:, None])[
            equations.kind
        ]
        own *= self.effects[:, None]
        of_terms = loadings.T * self._squares * self.penalty @ loadings
        of_terms -= self.solver.quadratic(own)
        return self._bordered(of_terms / self.residual, self.quadratics)

    def expected_information(self, varied: Ints) -> Floats:
        """tr(PVⱼPVₖ) among the `varied` terms.

        For those in the blocks, it is how the traces fall as each of them grows.
        """
        of_terms = self._information_in_corner()
        for k in np.setdiff1d(varied, self.equations.outside):
            # The step is a share of the variance of a level's mean, to which all terms add.
            precision = max(self.traces[k] / self.equations.sizes[k], 1 / self.variances.sum())
            nudged = self.variances.copy()
            nudged[k] += _NUDGE / precision
            fall = self.traces - Evaluated(self.model, nudged).traces
            of_terms[k] = of_terms[:, k] = fall[:-1] / (nudged[k] - self.variances[k])
        return self._bordered(of_terms, self.traces)

    def _information_in_corner(self) -> Floats:
        """tr(PVⱼPVₖ) is the sum of squares of ZⱼᵀPZₖ, and ZᵀPZ = (Λ − ΛC⁻¹Λ)/σ² for penalties Λ."""
        corner = self.solver.corner
        kind = self.equations.kind[self.equations.random - len(corner) :]
        penalty, loadings = self.penalty[kind], self._loadings[kind]
        products = (np.diag(penalty) - penalty[:, None] * corner * penalty) / self.residual
        return np.asarray(loadings.T @ products**2 @ loadings)

    def covariance(self) -> tuple[Floats, Floats]:
        """That of the fixed effects, and its derivative by each variance."""
        equations, count = self.equations, self.equations.width
        columns = self.solver.solve(np.eye(equations.size, count, -equations.random))
        covariance = self.residual * columns[equations.random :]
        slopes = np.zeros((len(self.penalty), count, count))
        for k, penalty in enumerate(self.penalty):
            rows = penalty * columns[: equations.random][equations.kind == k]
            slopes[k] = rows.T @ rows
        return covariance, self._with_residual(
            np.tensordot(self._loadings.T, slopes, 1), covariance
        )


def fit_linear(scores: Floats, fixed: Fixed, terms: Sequence[Ints]) -> LinearFit:
    """Fit scores = fixed @ β + a random intercept for each level of each term + noise."""
    plain = np.linalg.solve(fixed.squares, fixed.summed(scores))
    rest = scores - (fixed.rows @ plain)[fixed.cell]
    spread = float(np.mean(rest**2))
    if len(scores) <= len(plain) or spread <= 1e-20 * np.mean(scores**2):
        raise FitError(_("the scores do not vary, apart from what is compared"))
    model = LinearModel(rest, fixed, terms)
    floor = spread * np.array([*[ZERO] * len(terms), _ZERO_RESIDUAL])
    try:
        point = _descend(Evaluated(model, _first_guess(rest, terms)), floor)
        if point.residual <= 2 * floor[-1] and (finer := _with_noise(point, _FINER * floor)):
            point, floor = finer, _FINER * floor
        free = point.variances > 2 * floor
        expected = point.expected_information(np.flatnonzero(free[:-1]))
    except np.linalg.LinAlgError:
        raise FitError(_("the model's equations cannot be solved for these scores")) from None
    curvature = (2 * point.average_information() - expected)[np.ix_(free, free)]
    covariance, slopes = point.covariance()
    return LinearFit(
        coefficients=plain + point.effects[model.equations.random :],
        covariance=covariance,
        variances=np.where(free, point.variances, 0),
        criterion=point.criterion,
        slopes=slopes[free],
        uncertainty=2 * _inverse_where_curved(curvature),
        stand_in=slopes[-1] * (0 if free[-1] else point.residual),
    )


def _with_noise(point: Evaluated, floor: Floats) -> Evaluated | None:
    """The fit whose residual settles above a lower floor. That of an exact fit never does."""
    try:
        with np.errstate(over="raise", invalid="raise"):
            point = _descend(point, floor)
    except (FitError, FloatingPointError, np.linalg.LinAlgError):
        return None
    # Rounding can stop the steps anywhere. At a true minimum, the residual has degrees of freedom
    # of its own, and its squares match them.
    df, squares = point.residual * point.traces[-1], point.residual * point.quadratics[-1]
    is_settled = df > 0.5 and abs(squares / df - 1) < 0.01
    return point if is_settled and point.residual > 2 * floor[-1] else None


def _first_guess(rest: Floats, terms: Sequence[Ints]) -> Floats:
    """Sweep out each term's means, coarsest first, and allow for the noise in them."""
    least, spare = 0.01 * np.mean(rest**2), len(rest)
    squares, noise = np.zeros((2, len(terms)))
    for k in np.argsort([term.max() for term in terms]):
        counts = np.bincount(terms[k])
        means = np.bincount(terms[k], rest) / counts
        squares[k], noise[k] = np.mean(means**2), np.mean(1 / counts)
        rest, spare = rest - means[terms[k]], len(rest) - len(counts)
    residual = max(rest @ rest / spare, least)
    return np.append(np.maximum(squares - noise * residual, least / 10), residual)


def _descend(point: Evaluated, floor: Floats) -> Evaluated:
    counts = np.append(point.equations.sizes, point.model.spare)
    for _step in range(_MAX_STEPS):
        gradient = point.traces - point.quadratics
        # The average information is flat along a term whose effects are all zero.
        curvature = point.average_information() + np.diag(1e-3 * point.traces**2 / counts)
        lowest = floor.copy()
        lowest[-1] = max(floor[-1], point.residual / 10)
        step = _bounded_step(curvature, gradient, lowest - point.variances)
        if -gradient @ step < _TOLERANCE:
            return point
        for halvings in range(_MAX_HALVINGS):
            trial = Evaluated(point.model, np.maximum(point.variances + step / 2**halvings, floor))
            if trial.criterion < point.criterion:
                break
        else:
            # Rounding hides any further gain.
            if -gradient @ step < 1e-2:
                return point
            break
        point = trial
    raise FitError(_("the model's variances do not settle"))


def _bounded_step(curvature: Floats, gradient: Floats, lowest: Floats) -> Floats:
    """The minimum of the quadratic model where no entry is below `lowest`, by active sets."""
    scale = np.sqrt(np.maximum(curvature.diagonal(), 1e-300))
    curvature, gradient, lowest = (
        curvature / np.outer(scale, scale),
        gradient / scale,
        lowest * scale,
    )
    held, step = np.zeros(len(gradient), dtype=bool), np.zeros(len(gradient))
    for _change in range(4 * len(gradient)):
        free, target = ~held, step.copy()
        target[free] -= np.linalg.solve(
            curvature[np.ix_(free, free)], (gradient + curvature @ step)[free]
        )
        if (below := np.flatnonzero(target < lowest)).size:
            shares = (lowest - step)[below] / (target - step)[below]
            first = below[shares.argmin()]
            step += shares.min() * (target - step)
            step[first], held[first] = lowest[first], True
            continue
        step = target
        pull = np.where(held, gradient + curvature @ step, 0)
        if pull.min() >= 0:
            break
        held[pull.argmin()] = False
    return np.asarray(step / scale)


def _inverse_where_curved(curvature: Floats) -> Floats:
    """Variances that the design cannot tell apart leave a flat direction, which is left out."""
    scale = np.sqrt(np.maximum(np.abs(curvature.diagonal()), 1e-300))
    values, vectors = np.linalg.eigh(curvature / np.outer(scale, scale))
    kept = vectors[:, values > 1e-4] / scale[:, None]
    return np.asarray(kept / values[values > 1e-4] @ kept.T)

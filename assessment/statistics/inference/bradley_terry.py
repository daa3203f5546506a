"""Bradley and Terry's model of paired comparisons, with a side bias and Davidson's ties.

With η = s[left] − s[right] + δ, the odds of left, tie and right are exp(η/2) : ν : exp(−η/2).
The parameters are listed as the strengths s, then δ, then log ν.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from assessment.errors import FitError
from assessment.language import gettext as _
from assessment.statistics.arrays import Floats, Ints
from assessment.statistics.inference.groupings import last_rows, numbered

#: Each outcome's place, as in `records.PREFERENCES`.
LEFT, TIE, RIGHT = range(3)
#: How each outcome's log odds change with η.
LEANING = np.array([0.5, 0.0, -0.5])
_MAX_STEPS, _MAX_HALVINGS = 100, 30
# Information this small means that an estimate is running off to infinity.
_RUNAWAY = 1e-6


class PairedModel:
    """Comparisons between `size` rivals, tallied by their cell: who was left, and who right."""

    def __init__(
        self, left: Ints, right: Ints, size: int, *, wants_bias: bool, has_ties: bool
    ) -> None:
        self.cell = numbered(left, right)
        examples, rivals = last_rows(self.cell), np.eye(size)
        sides = rivals[left[examples]] - rivals[right[examples]]
        with_bias = np.column_stack([sides, np.ones(len(sides))])
        #: False also where the sides never change, so that δ cannot be told from the strengths.
        self.has_bias = wants_bias and _rank(with_bias) > _rank(sides)
        #: By cell, outcome and parameter.
        self._features = np.zeros((len(sides), 3, size + 2))
        self._features[:, :, :size] = LEANING[:, None] * sides[:, None]
        self._features[:, :, -2] = LEANING if self.has_bias else 0
        self._features[:, TIE, -1] = has_ties
        self._offset = np.array([0, 0 if has_ties else -np.inf, 0])
        values, vectors = np.linalg.eigh(self._information(np.zeros(size + 2)))
        #: The directions that the comparisons can tell apart. Strengths are centred in them.
        self._basis = vectors[:, values > 1e-9 * values.max()]

    def can_tell(self, weights: Floats) -> bool:
        """Whether the comparisons say anything about `weights @ parameters`."""
        return np.allclose(self._basis @ (self._basis.T @ weights), weights)

    def chances(self, parameters: Floats) -> Floats:
        """By cell and outcome."""
        return np.asarray(softmax(self._features @ parameters + self._offset, axis=1))

    def _scores(self, parameters: Floats) -> Floats:
        """The gradient of each outcome's log-likelihood."""
        expected = np.einsum("co,cop->cp", self.chances(parameters), self._features)
        return np.asarray(self._features - expected[:, None])

    def _information(self, parameters: Floats) -> Floats:
        scores = self._scores(parameters).reshape(-1, len(parameters))
        weights = (np.bincount(self.cell)[:, None] * self.chances(parameters)).ravel()
        return np.asarray(scores.T @ (weights[:, None] * scores))

    def at(self, parameters: Floats) -> "PairedFit":
        information = self._basis.T @ self._information(parameters) @ self._basis
        if np.linalg.eigvalsh(information)[0] < _RUNAWAY:
            raise _separated()
        covariance = self._basis @ np.linalg.solve(information, self._basis.T)
        influence = self._scores(parameters) @ covariance
        return PairedFit(parameters, self.chances(parameters), influence, self.cell)

    def fit(self, outcome: Ints) -> "PairedFit":
        """By maximum likelihood, with Newton's method."""
        counts = np.bincount(3 * self.cell + outcome, minlength=3 * len(self._features))
        counts, parameters = counts.reshape(-1, 3), np.zeros(len(self._basis))

        def likelihood(trial: Floats) -> float:
            with np.errstate(divide="ignore"):
                return float(counts[counts > 0] @ np.log(self.chances(trial)[counts > 0]))

        for _step in range(_MAX_STEPS):
            found = self.at(parameters)
            step = np.einsum("co,cop->p", counts, found.influence)
            if np.abs(step).max() < 1e-8:
                return found
            least = likelihood(parameters) * (1 + 1e-12)
            trials = (parameters + step / 2**halvings for halvings in range(_MAX_HALVINGS))
            parameters = next((trial for trial in trials if likelihood(trial) >= least), parameters)
        raise _separated()


@dataclass(frozen=True)
class PairedFit:
    parameters: Floats
    chances: Floats
    #: How one comparison moves the estimates, by cell, outcome and parameter.
    influence: Floats
    cell: Ints

    def variances(self, weights: Floats) -> Floats:
        """Each comparison's part in the variance of `weights @ parameters`, if independent."""
        return np.asarray((self.chances * (self.influence @ weights) ** 2).sum(axis=1)[self.cell])


def _rank(matrix: Floats) -> int:
    return int(np.linalg.matrix_rank(matrix))


def _separated() -> FitError:
    return FitError(_("the answers separate completely, so the odds have no finite estimate"))

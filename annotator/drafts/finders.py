"""Learns where one kind of span lies, and finds the best runs of words in a new document.

Logistic regressions give each word its odds of lying in a span, and of being a span's first or
last word. A run's score adds these up, so the best runs are found in one pass.
"""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import log_expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from annotator.drafts.word_tables import WordTable

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

_PAGE_BREAK = -100.0
# Marked words are rare, so the regressions doubt them all, and a run's words are far from
# independent. These make up for both. The benchmark's tuning pages set them.
_INSIDE_BONUS, _INSIDE_SHARE, _RUN_BONUS = 2.0, 0.3, 2.0


class Targets(NamedTuple):
    """For each word that is learned from. One with no weight teaches nothing."""

    weight: Floats
    inside: Flags
    first: Flags
    last: Flags


class Found(NamedTuple):
    span: list[int]
    #: The mean log odds of its first word being a first, and its last a last.
    odds: float


class _Odds(NamedTuple):
    """Log odds for each word. The last two are those of a word that is known to lie in a span."""

    inside: Floats
    first: Floats
    last: Floats
    opens: Floats
    closes: Floats


class Finder:
    """`order` is the place in `ORDERS` of the order in which spans are runs."""

    def __init__(self, features: sparse.csr_matrix, targets: Targets, *, order: int) -> None:
        self.order = order
        weight, inside, first, last = targets
        fits = [_fit(features, target, weight) for target in (inside, first, last)]
        fits += [_fit(features, target, weight * inside) for target in (first, last)]
        self._weights = np.array([weights for weights, _bias in fits], dtype=np.float32).T
        self._biases = np.array([bias for _weights, bias in fits])

    def best(self, document: WordTable, features: sparse.csr_matrix) -> Found:
        odds = self._odds(document, features)
        starts, ends = _scores(odds, document.page_ends)
        end = int(np.argmax(np.maximum.accumulate(starts) + ends))
        start = int(np.argmax(starts[: end + 1]))
        span = document.orders[self.order][start : end + 1]
        return Found(span, float(odds.first[start] + odds.last[end]) / 2)

    def every(self, document: WordTable, features: sparse.csr_matrix) -> list[list[int]]:
        """The runs, none overlapping, whose scores add up to the most."""
        starts, ends = _scores(self._odds(document, features), document.page_ends)
        order = document.orders[self.order]
        return [order[start : end + 1] for start, end in _best_runs(starts + _RUN_BONUS, ends)]

    def _odds(self, document: WordTable, features: sparse.csr_matrix) -> _Odds:
        odds = features @ self._weights + self._biases
        return _Odds(*odds[document.orders[self.order]].T)


def _fit(features: sparse.csr_matrix, target: Flags, weight: Floats) -> tuple[Floats, float]:
    rows = np.flatnonzero(weight)
    hits = int(target[rows].sum())
    if hits in {0, len(rows)}:
        return np.zeros(features.shape[1]), float(np.log((hits + 0.5) / (len(rows) - hits + 0.5)))
    model = LogisticRegression(
        C=2, solver="liblinear", dual=True, tol=0.1, max_iter=50, random_state=0
    )
    # A rough fit drafts as well as an exact one, and is ready sooner.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(features[rows], target[rows], sample_weight=weight[rows])
    return model.coef_[0], float(model.intercept_[0])


def _scores(odds: _Odds, page_ends: Sequence[int]) -> tuple[Floats, Floats]:
    """The run from place i to place j scores `starts[i] + ends[j]`."""
    inside = _INSIDE_SHARE * (odds.inside + _INSIDE_BONUS)
    goes_on = np.append(log_expit(-odds.closes[:-1]) + log_expit(-odds.opens[1:]), 0)
    goes_on[page_ends] = _PAGE_BREAK
    before = np.cumsum(inside + goes_on) - inside - goes_on
    starts = odds.first + log_expit(odds.opens) - before
    return starts, odds.last + log_expit(odds.closes) + before + inside


def _best_runs(starts: Floats, ends: Floats) -> Sequence[tuple[int, int]]:
    total, opened, start = 0.0, -np.inf, 0
    # For each place that ends a run in the best choice up to it, that run's start.
    chosen: dict[int, int] = {}
    for place, (opening, closing) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
        if total + opening > opened:
            opened, start = total + opening, place
        if opened + closing > total:
            total, chosen[place] = opened + closing, start
    runs: list[tuple[int, int]] = []
    for end in reversed(chosen):
        if not runs or end < runs[-1][0]:
            runs.append((chosen[end], end))
    return runs[::-1]

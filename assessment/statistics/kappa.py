"""Agreement on categories: raw agreement, Cohen's κ for pairs, Fleiss' κ and Gwet's AC1.

κ is written as a function of tallies so that its interval costs one array operation, and so that
a command need not spend a second importing scikit-learn, to whose values the tests hold it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from assessment.language import gettext as _
from assessment.records import Scale
from assessment.statistics.alpha import flag_perfect
from assessment.statistics.answers import Answers
from assessment.statistics.figures import ITEMS, Figure
from assessment.statistics.intervals import COEFFICIENT, Floats, Ints, estimate, share

MAX_CATEGORIES = 200
MAX_PAIRS = 2000
Weights = Literal["linear", "quadratic"] | None


@dataclass(frozen=True)
class Pair:
    """What two raters answered on the items that they share."""

    raters: tuple[str, str]
    question: Scale
    first: Ints
    second: Ints
    page: Ints

    def agreement(self) -> Figure:
        return share(self.first == self.second, self.page, ITEMS)

    def kappa(self, weights: Weights = None) -> Figure:
        """Cohen's κ. Weights count steps on the declared scale, used or not."""
        n = len(self.first)
        if not n:
            return Figure(None, 0, ITEMS, reason=_("the two have no item in common"))
        if weights and self.question.scores is None:
            return Figure(None, n, ITEMS, reason=_("the answers have no known order"))
        used, codes = np.unique([self.first, self.second], return_inverse=True)
        if reason := _too_many(len(used)):
            return Figure(None, n, ITEMS, reason=reason)
        steps = (
            used
            if self.question.declared or not weights
            else np.take(self.question.scores or (), used)
        )
        gaps = np.abs(np.subtract.outer(steps, steps)).astype(float)
        penalty = np.sign(gaps) if weights is None else gaps ** (1 if weights == "linear" else 2)
        a, b = codes.reshape(2, n)

        def statistic(totals: Floats) -> Floats:
            first, second = np.hsplit(totals[:, 1:], 2)
            expected = ((first @ penalty) * second).sum(axis=1) / first.sum(axis=1)
            return np.asarray(1 - totals[:, 0] / expected)

        one_hot = np.eye(len(used))
        columns = penalty[a, b], one_hot[a], one_hot[b]
        blank = Figure(None, n, ITEMS, reason=_one_answer())
        return flag_perfect(estimate(self.page, columns, statistic, blank, bounds=COEFFICIENT))

    def confusion(self) -> list[list[int]]:
        """Counts by the first rater's label (rows) and the second's."""
        from sklearn.metrics import confusion_matrix

        labels = np.arange(len(self.question.labels))
        counts: list[list[int]] = confusion_matrix(self.first, self.second, labels=labels).tolist()
        return counts


def pairs(answers: Answers) -> Iterator[Pair]:
    """Every pair of raters or, in a crowd, the `MAX_PAIRS` that share the most items."""
    size = len(answers.raters)
    if size < 2:
        return
    # One more than the code, since a sparse array does not tell 0 from nothing.
    table = csr_array((answers.code + 1, (answers.rater, answers.item)), (size, len(answers.page)))
    if size * (size - 1) // 2 <= MAX_PAIRS:
        chosen = np.column_stack(np.triu_indices(size, 1))
    else:
        shared = (table.sign() @ table.sign().T).tocoo()
        upper = np.flatnonzero(shared.row < shared.col)
        busiest = upper[np.argsort(-shared.data[upper], kind="stable")[:MAX_PAIRS]]
        chosen = np.unique(np.column_stack([shared.row[busiest], shared.col[busiest]]), axis=0)
    items, codes = (np.split(part, table.indptr[1:-1]) for part in (table.indices, table.data - 1))
    for a, b in chosen:
        both, in_a, in_b = np.intersect1d(items[a], items[b], True, return_indices=True)
        names = answers.raters[a], answers.raters[b]
        yield Pair(names, answers.question, codes[a][in_a], codes[b][in_b], answers.page[both])


def raw_agreement(answers: Answers) -> Figure:
    """The share of an item's pairs of judgments that agree, averaged over the items."""
    answers = answers.pairable
    return share(_agreeing(answers), answers.page[answers.rated], ITEMS)


def fleiss_kappa(answers: Answers) -> Figure:
    """With unequal numbers of raters, as Gwet generalises it. For two raters it is Scott's π."""
    return _corrected(answers, lambda shares: (shares**2).sum(axis=1))


def gwet_ac1(answers: Answers) -> Figure:
    """Chance agreement falls as the answers grow skewed, where that of κ approaches 1."""
    question = answers.question
    others = len(question.labels if question.declared else np.unique(answers.code)) - 1
    return _corrected(answers, lambda shares: (shares * (1 - shares)).sum(axis=1) / others)


def _agreeing(answers: Answers) -> Floats:
    """For each rated item, the share of its pairs that agree; 0 where there is no pair."""
    labels = len(answers.question.labels)
    cells, votes = np.unique(answers.item * labels + answers.code, return_counts=True)
    agreeing = np.bincount(cells // labels, votes * (votes - 1), len(answers.page))
    possible = np.maximum(answers.sizes * (answers.sizes - 1), 1)
    return np.asarray(agreeing / possible, dtype=float)[answers.rated]


def _corrected(answers: Answers, chance: Callable[[Floats], Floats]) -> Figure:
    sizes = answers.sizes[answers.rated]
    n = int((sizes > 1).sum())
    if not n:
        return Figure(None, 0, ITEMS, reason=_("no item was answered by two raters"))
    if reason := _too_many(len(answers.question.labels)):
        return Figure(None, n, ITEMS, reason=reason)

    def statistic(totals: Floats) -> Floats:
        expected = chance(totals[:, 2:] / totals[:, 2:].sum(axis=1, keepdims=True))
        return np.asarray((totals[:, 0] / totals[:, 1] - expected) / (1 - expected))

    shares = answers.counts() / sizes[:, None]
    pages, columns = answers.page[answers.rated], (_agreeing(answers), sizes > 1, shares)
    blank = Figure(None, n, ITEMS, reason=_one_answer())
    return flag_perfect(estimate(pages, columns, statistic, blank, bounds=COEFFICIENT))


def _one_answer() -> str:
    return _("only one answer was ever given: see raw agreement")


def _too_many(categories: int) -> str:
    if categories <= MAX_CATEGORIES:
        return ""
    return _("more than %(limit)d distinct values are not categories", limit=MAX_CATEGORIES)

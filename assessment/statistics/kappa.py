"""Agreement on categories: raw agreement, Cohen's κ for pairs, Fleiss' κ and Gwet's AC1.

κ is written as a function of tallies so that its interval costs one array operation, and so that
a command need not spend a second importing scikit-learn, to whose values the tests hold it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import Literal

import numpy as np
from scipy.sparse import coo_array, csr_array, hstack

from assessment.language import gettext as _
from assessment.records import Scale
from assessment.statistics.alpha import flag_perfect
from assessment.statistics.answers import Answers
from assessment.statistics.arrays import Floats, Ints, Matrix
from assessment.statistics.estimates import UNSEEN
from assessment.statistics.figures import ITEMS, Figure
from assessment.statistics.inference.groupings import Numbers, count_of, distinct
from assessment.statistics.intervals import widened
from assessment.statistics.shares import share, share_from
from assessment.statistics.tallies import Alike, Votes

MAX_CATEGORIES = 200
MAX_PAIRS = 2000
# With so many raters, who fill this share of the table, a dense product counts their pairs faster.
_MANY_RATERS, _DENSE_FROM = 2000, 0.1
# How many raters' pairs are counted at a time.
_AT_ONCE = 32
Weights = Literal["linear", "quadratic"] | None


@dataclass(frozen=True)
class Pair:
    """What two raters answered on the items that they share."""

    raters: tuple[str, str]
    question: Scale
    first: Numbers
    second: Numbers
    #: `None` where no two items share one.
    page: Ints | None

    @cached_property
    def _cells(self) -> tuple[Ints, Ints, Alike]:
        """The first's and the second's answer in each combination that occurs, and its items."""
        labels = len(self.question.labels)
        both = self.first.astype(np.intp) * labels
        both += self.second
        cells, items = Alike.of_keys(both, self.page)
        first, second = np.divmod(cells, labels)
        return first, second, items

    @cached_property
    def _used(self) -> Ints:
        return distinct(np.concatenate(self._cells[:2]))

    def agreement(self) -> Figure:
        if not len(self.first):
            return share([], [], ITEMS)
        first, second, items = self._cells
        hits = np.column_stack([first == second, np.ones(len(first))])
        return share_from(items.by_page(hits), ITEMS)

    def kappa(self, weights: Weights = None) -> Figure:
        """Cohen's κ. Weights count steps on the declared scale, used or not."""
        n = len(self.first)
        if not n:
            return Figure(None, 0, ITEMS, reason=_("the two have no item in common"))
        if weights and self.question.scores is None:
            return Figure(None, n, ITEMS, reason=_("the answers have no known order"))
        used, items = self._used, self._cells[2]
        if reason := _too_many(len(used)):
            return Figure(None, n, ITEMS, reason=reason)
        steps = (
            used
            if self.question.declared or not weights
            else np.take(self.question.scores or (), used)
        )
        gaps = np.abs(np.subtract.outer(steps, steps)).astype(float)
        penalty = np.sign(gaps) if weights is None else gaps ** (1 if weights == "linear" else 2)
        a, b = map(used.searchsorted, self._cells[:2])

        def statistic(totals: Floats) -> Floats:
            first, second = totals[:, 2 : 2 + len(used)], totals[:, 2 + len(used) :]
            expected = np.einsum("ij,ij->i", first @ penalty, second) / totals[:, 1]
            return np.asarray(1 - totals[:, 0] / expected)

        tallies, cell = np.zeros((len(a), 2 + 2 * len(used))), np.arange(len(a))
        tallies[:, 0] = penalty[a, b]
        tallies[:, 1] = tallies[cell, 2 + a] = tallies[cell, 2 + len(used) + b] = 1
        blank = Figure(None, n, ITEMS, reason=_one_answer())
        each = np.eye(len(used))
        unanimous = np.column_stack([np.zeros(len(used)), np.ones(len(used)), each, each])
        return flag_perfect(items.estimate(tallies, unanimous, statistic, blank))

    def confusion(self) -> list[list[int]]:
        """Counts by the first rater's label (rows) and the second's."""
        first, second, items = self._cells
        counts = np.zeros((len(self.question.labels),) * 2, dtype=np.intp)
        counts[first, second] = items.times
        return list(counts.tolist())


def pairs(answers: Answers) -> Iterator[Pair]:
    """Every pair of raters or, in a crowd, the `MAX_PAIRS` that share the most items."""
    size = len(answers.raters)
    if size < 2:
        return iter(())
    # One more than the code, since a sparse array does not tell 0 from nothing.
    code = answers.code.astype(np.min_scalar_type(len(answers.question.labels))) + 1
    places = answers.rater.astype(np.int32), answers.item.astype(np.int32)
    table = csr_array((code, places), (size, len(answers.page)))
    if size * (size - 1) // 2 <= MAX_PAIRS:
        chosen = np.column_stack(np.triu_indices(size, 1))
    else:
        chosen = _busiest(table.sign().astype(np.float32))
    return _chosen_pairs(answers, table, chosen)


def _chosen_pairs(answers: Answers, table: Matrix, chosen: Ints) -> Iterator[Pair]:
    items, codes = (np.split(part, table.indptr[1:-1]) for part in (table.indices, table.data))
    of_first = np.zeros(len(answers.page), dtype=table.dtype)
    share_pages = count_of(answers.page) < len(answers.page)
    for a, own in groupby(chosen.tolist(), itemgetter(0)):
        of_first[items[a]] = codes[a]
        for _a, b in own:
            first, second, both = of_first.take(items[b]), codes[b], items[b]
            if not first.all():
                shared = np.flatnonzero(first > 0)
                first, second, both = first.take(shared), second.take(shared), both.take(shared)
            names = answers.raters[a], answers.raters[b]
            page = answers.page.take(both) if share_pages else None
            yield Pair(names, answers.question, first - 1, second - 1, page)
        of_first[items[a]] = 0


def _busiest(rated: Matrix) -> Ints:
    """From raters by items. Thousands of raters have too many pairs to count all at once."""
    (raters, items), sizes = rated.shape, np.diff(rated.indptr)
    is_dense = raters > _MANY_RATERS and rated.nnz > _DENSE_FROM * raters * items
    rated = rated.toarray() if is_dense else rated
    others = rated.T if is_dense else rated.T.tocsr()
    best, least = np.zeros((3, 0), dtype=np.intp), 0
    for start in range(0, raters, _AT_ONCE):
        if sizes[start : start + _AT_ONCE].max() <= least:
            continue
        shared = rated[start : start + _AT_ONCE] @ others
        shared = coo_array(shared * (shared > least) if is_dense else shared)
        found = np.array([shared.row + start, shared.col, shared.data], dtype=np.intp)
        best = np.hstack([best, found[:, (found[0] < found[1]) & (found[2] > least)]])
        best = best[:, np.argsort(-best[2], kind="stable")[:MAX_PAIRS]]
        least = best[2, -1] if best.shape[1] == MAX_PAIRS else 0
    return np.unique(best[:2].T, axis=0)


def raw_agreement(answers: Answers) -> Figure:
    """The share of an item's pairs of judgments that agree, averaged over the items."""
    items = np.flatnonzero(answers.sizes > 1)
    agreeing = _agreeing(answers.votes)[answers.kind[items]]
    figure = share(agreeing, answers.page[items], ITEMS)
    # As for the coefficients, a few items may lack any on which all raters agree.
    highest = float(agreeing.sum() + UNSEEN) / (len(items) + UNSEEN)
    return widened(figure, (highest, highest))


def fleiss_kappa(answers: Answers) -> Figure:
    """With unequal numbers of raters, as Gwet generalises it. For two raters it is Scott's π."""
    return _corrected(answers, lambda shares: (shares**2).sum(axis=1))


def gwet_ac1(answers: Answers) -> Figure:
    """Chance agreement falls as the answers grow skewed, where that of κ approaches 1."""
    question = answers.question
    others = len(question.labels if question.declared else answers.votes.margins.nonzero()[0]) - 1
    return _corrected(answers, lambda shares: (shares * (1 - shares)).sum(axis=1) / others)


def _agreeing(votes: Votes) -> Floats:
    """For each kind of item, the share of its pairs that agree; 0 where there is no pair."""
    agreeing = votes.counts.astype(float).power(2).sum(axis=1) - votes.sizes
    return np.asarray(agreeing / np.maximum(votes.sizes * (votes.sizes - 1), 1))


def _corrected(answers: Answers, chance: Callable[[Floats], Floats]) -> Figure:
    votes, n = answers.votes, int((answers.sizes > 1).sum())
    if not n:
        return Figure(None, 0, ITEMS, reason=_("no item was answered by two raters"))
    if reason := _too_many(len(answers.question.labels)):
        return Figure(None, n, ITEMS, reason=reason)

    def statistic(totals: Floats) -> Floats:
        expected = chance(totals[:, 2:] / totals[:, 2:].sum(axis=1, keepdims=True))
        return np.asarray((totals[:, 0] / totals[:, 1] - expected) / (1 - expected))

    shares = votes.counts.astype(float)
    shares.data /= np.repeat(votes.sizes, np.diff(shares.indptr))
    own = csr_array(np.column_stack([_agreeing(votes), votes.sizes > 1]))
    blank = Figure(None, n, ITEMS, reason=_one_answer())
    each = np.eye(len(votes.margins))[votes.margins > 0]
    tallies, unanimous = hstack([own, shares], "csr"), np.hstack([np.ones((len(each), 2)), each])
    return flag_perfect(votes.items.estimate(tallies, unanimous, statistic, blank))


def _one_answer() -> str:
    return _("only one answer was ever given: see raw agreement")


def _too_many(categories: int) -> str:
    if categories <= MAX_CATEGORIES:
        return ""
    return _("more than %(limit)d distinct values are not categories", limit=MAX_CATEGORIES)

"""How closely a metric follows people: squared error and rank correlation (SegClarity §4.6.2)."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.stats import kendalltau, rankdata

from assessment.answers import Answers, consensus
from assessment.figures import CELLS, ITEMS, JUDGMENTS, Figure
from assessment.intervals import COEFFICIENT, FRACTION, Floats, Ints, Mask, mean, with_jackknife
from assessment.language import gettext as _
from assessment.tables import fold

# These may happen to stay within [0, 1] in a sample, but are not scores on that range.
_UNBOUNDED = ("infidelity", "sensitivity", "maxsensitivity", "comp@", "suff", "aopc", "comprehens")
# A rank correlation has no tallies, so its jackknife leaves out this many groups of pages in turn.
_GROUPS = 20


def on_unit_range(name: str, values: Floats) -> bool:
    outside = (values < -1e-6) | (values > 1 + 1e-6)
    return not fold(name).startswith(_UNBOUNDED) and not outside.any()


def unit_scores(answers: Answers) -> Floats:
    """Each label's score. A declared scale beyond [0, 1], such as 1 to 5, is mapped onto it."""
    scores = np.asarray(answers.question.scores, dtype=float)
    if answers.bounds is None or on_unit_range("", scores):
        return scores
    return np.asarray((scores - scores.min()) / (np.ptp(scores) or 1))


@dataclass(frozen=True)
class Alignment:
    """The human score and the metrics (NaN where undefined) of each item or cell."""

    human: Floats
    metrics: Mapping[str, Floats]
    page: Ints
    unit: str
    #: Why a metric gets no squared error, settled once so that all groups are treated alike.
    no_mse: Mapping[str, str]

    @classmethod
    def of_items(cls, answers: Answers) -> "Alignment":
        scores = unit_scores(answers)
        names = dict.fromkeys(name for rating in answers.about for name in rating.metrics)
        metrics = {
            name: np.array([rating.metrics.get(name) for rating in answers.about], dtype=float)
            for name in names
        }
        reason = _("the metric is not on [0, 1], so it gets rank correlation only")
        no_mse = {name: reason for name in names if not on_unit_range(name, metrics[name])}
        if not on_unit_range("", scores):
            reason = _("the human scores are not on [0, 1]: declare their scale")
            no_mse = dict.fromkeys(names, reason)
        human = scores[consensus(answers.item, answers.code)[1]]
        return cls(human, metrics, answers.page, ITEMS, no_mse)

    def by_cell(self, answers: Answers, cell: Ints) -> "Alignment":
        """Metrics averaged over each cell's items, against the consensus of all its ratings."""
        cells, codes, _tied = consensus(cell[answers.item], answers.code)
        with np.errstate(invalid="ignore"):
            metrics = {
                name: np.bincount(cell, np.nan_to_num(values))
                / np.bincount(cell, ~np.isnan(values))
                for name, values in self.metrics.items()
            }
        return Alignment(unit_scores(answers)[codes], metrics, cells, CELLS, self.no_mse)

    def where(self, keep: Mask) -> "Alignment":
        metrics = {name: values[keep] for name, values in self.metrics.items()}
        return replace(self, human=self.human[keep], metrics=metrics, page=self.page[keep])

    def measured(self, *metrics: str) -> "Alignment":
        """The part on which any of `metrics` is defined."""
        undefined = np.isnan([self.metrics[metric] for metric in metrics])
        return self.where(np.asarray(~undefined.all(axis=0)))

    def mse(self, metric: str) -> Figure:
        figure = _mean_square(self.metrics[metric] - self.human, self.page, self.unit)
        if metric in self.no_mse:
            return Figure(None, figure.n, self.unit, reason=self.no_mse[metric])
        return figure

    def constant_mse(self) -> Figure:
        """The error of always predicting the mean human score: what a metric has to beat."""
        part = self.measured(*self.metrics)
        centre = part.human.mean() if len(part.human) else 0
        return _mean_square(part.human - centre, part.page, self.unit)

    def correlation(self, metric: str, kind: Literal["spearman", "kendall"]) -> Figure:
        """Spearman's ρ, or Kendall's τ-b."""
        part = self.measured(metric)
        order = np.argsort(part.metrics[metric])  # Each replicate then has less to sort.
        x, y = part.metrics[metric][order], part.human[order]

        def coefficient(keep: Mask) -> float:
            if keep.sum() < 3 or not np.ptp(x[keep]) or not np.ptp(y[keep]):
                return np.nan
            if kind == "kendall":
                return float(kendalltau(x[keep], y[keep], method="asymptotic").statistic)
            return float(np.corrcoef(rankdata(x[keep]), rankdata(y[keep]))[0, 1])

        if len(x) < 3:
            return Figure(None, len(x), self.unit, reason=_("a correlation needs three values"))
        value = coefficient(np.ones(len(x), dtype=bool))
        if np.isnan(value):
            reason = _("the metric or the human score never varies")
            return Figure(None, len(x), self.unit, reason=reason)
        group = _deal(part.page[order], x + np.pi * y)
        left_out = np.array([coefficient(group != g) for g in np.unique(group)])
        return with_jackknife(Figure(value, len(x), self.unit), left_out, COEFFICIENT)


def rater_mse(answers: Answers) -> Figure:
    """One rater's score against the consensus of the others: what a person achieves."""
    answers = answers.pairable
    if not len(answers.item):
        return Figure(None, 0, JUDGMENTS, reason=_("no item was answered by two raters"))
    # Raters who gave an item the same answer face the same others, so one stands for them all.
    labels = len(answers.question.labels)
    _keys, own, kind = np.unique(
        answers.item * labels + answers.code, return_index=True, return_inverse=True
    )
    sizes = answers.sizes[answers.item[own]]
    owner = np.repeat(np.arange(len(own)), sizes)
    starts = np.searchsorted(answers.item, answers.item[own])
    other = np.arange(len(owner)) + np.repeat(starts - (sizes.cumsum() - sizes), sizes)
    keep = other != own[owner]
    rest = consensus(owner[keep], answers.code[other[keep]])[1][kind]
    scores = unit_scores(answers)
    return _mean_square(scores[answers.code] - scores[rest], answers.page[answers.item], JUDGMENTS)


def _mean_square(errors: Floats, pages: Ints, unit: str) -> Figure:
    squares = errors**2
    bounds = None if (squares > 1).any() else FRACTION
    return replace(mean(squares, pages, unit, bounds=bounds), decimals=4)


def _deal(page: Ints, content: Floats) -> Ints:
    """Deal pages into groups at random, in a way that ignores their names and order."""
    index = np.unique(page, return_inverse=True)[1]
    rank = np.argsort(np.argsort(np.bincount(index, content).round(9), kind="stable"))
    return np.random.default_rng(0).permutation(len(rank))[rank][index] % _GROUPS

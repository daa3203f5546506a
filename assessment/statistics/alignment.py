"""How closely a metric follows people: squared error and rank correlation (SegClarity §4.6.2)."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from assessment.files.tables import fold
from assessment.language import gettext as _
from assessment.statistics.answers import Answers, consensus, counted_consensus
from assessment.statistics.arrays import Floats, Ints, Mask
from assessment.statistics.correlation import TAU_VARIANCE, Correlation, Paired
from assessment.statistics.estimates import mean
from assessment.statistics.figures import CELLS, ITEMS, JUDGMENTS, Figure
from assessment.statistics.gaffke import MANY_ITEMS, is_small, with_unseen
from assessment.statistics.inference.groupings import count_of, members, numbered
from assessment.statistics.intervals import (
    COEFFICIENT,
    FRACTION,
    Bounds,
    binomial_interval,
    clipped,
    widened,
)
from assessment.statistics.jackknife import with_jackknife

# These may happen to stay within [0, 1] in a sample, but are not scores on that range.
_UNBOUNDED = (
    *("infidelity", "sensitivity", "maxsensitivity", "comp@", "suff", "aopc", "comprehens"),
    "deletion",  # Its best is 0.
)
# Ranks and cells have no tallies, so their jackknife leaves out this many groups of pages in turn.
_GROUPS = 20
# The variance of scores on [0, 1] is at most that of a fair coin.
_MAX_VARIANCE = 0.25


def on_unit_range(name: str, values: Floats) -> bool:
    outside = (values < -1e-6) | (values > 1 + 1e-6)
    return not fold(name).startswith(_UNBOUNDED) and not outside.any()


def unit_scores(answers: Answers) -> Floats:
    """Each label's score. A declared scale beyond [0, 1], such as 1 to 5, is mapped onto it."""
    scores = np.asarray(answers.question.scores, dtype=float)
    bounds = answers.question.bounds
    if bounds is None or on_unit_range("", np.array(bounds)):
        return scores
    return np.asarray((scores - bounds[0]) / (bounds[1] - bounds[0] or 1))


@dataclass(frozen=True)
class Alignment:
    """The human score and the metrics (NaN where undefined) of each item or cell."""

    human: Floats
    metrics: Mapping[str, Floats]
    page: Ints
    unit: str
    #: Why a metric gets no squared error, settled once so that all groups are treated alike.
    no_mse: Mapping[str, str]
    #: Cells share pages, so these are the same cells with each group of pages left out.
    replicates: Sequence["Alignment"] = ()
    #: Whether the human scores are known to lie on [0, 1].
    is_scaled: bool = True
    #: How many pages the cells were drawn from, since `page` only numbers the cells.
    pages_of_cells: int | None = None

    @classmethod
    def of_items(cls, answers: Answers) -> "Alignment":
        scores = unit_scores(answers)
        metrics = dict(answers.about.metrics)
        reason = _("the metric is not on [0, 1], so it gets rank correlation only")
        no_mse = {name: reason for name in metrics if not on_unit_range(name, metrics[name])}
        if not (is_scaled := on_unit_range("", scores)):
            reason = _("the human scores are not on [0, 1]: declare their scale")
            no_mse = dict.fromkeys(metrics, reason)
        human = scores[answers.item_consensus()[0]]
        return cls(human, metrics, answers.page, ITEMS, no_mse, is_scaled=is_scaled)

    def by_cell(self, answers: Answers, cell: Ints) -> "Alignment":
        """Metrics averaged over each cell's items, against the consensus of all its ratings."""
        group = _deal(self.page, self.human + np.pi * np.nansum([*self.metrics.values()], axis=0))
        replicates = [self._cells(answers, cell, group != g) for g in np.unique(group)]
        cells = self._cells(answers, cell, group >= 0)
        return replace(cells, replicates=replicates, pages_of_cells=count_of(self.page))

    def _cells(self, answers: Answers, cell: Ints, keep: Mask) -> "Alignment":
        """A cell none of whose items is kept has no metrics."""
        kept, size = answers.where(keep[answers.item]), cell.max() + 1
        cells, codes, _tied = consensus(cell[kept.item], kept.code, answers.question)
        human = np.zeros(size)
        human[cells] = unit_scores(answers)[codes]
        with np.errstate(invalid="ignore"):
            metrics = {
                name: np.bincount(cell, np.nan_to_num(values) * keep)
                / np.bincount(cell, ~np.isnan(values) & keep)
                for name, values in self.metrics.items()
            }
        return replace(self, human=human, metrics=metrics, page=np.arange(size), unit=CELLS)

    def where(self, keep: Mask) -> "Alignment":
        return replace(
            self,
            human=self.human[keep],
            metrics={name: values[keep] for name, values in self.metrics.items()},
            page=self.page[keep],
            replicates=[replicate.where(keep) for replicate in self.replicates],
        )

    def measured(self, *metrics: str) -> "Alignment":
        """The part on which any of `metrics` is defined."""
        undefined = np.isnan([self.metrics[metric] for metric in metrics])
        return self.where(np.asarray(~undefined.all(axis=0)))

    def mse(self, metric: str) -> Figure:
        figure = self._mean_square(lambda part: part.metrics[metric] - part.human)
        if metric in self.no_mse:
            return Figure(None, figure.n, self.unit, reason=self.no_mse[metric])
        return figure

    def constant_mse(self) -> Figure:
        """The error of always predicting the mean human score: what a metric has to beat."""
        figure = self._mean_square(Alignment._from_mean)
        most = max(_MAX_VARIANCE, figure.value or 0) if self.is_scaled else np.inf
        return clipped(figure, (0, most))

    def mse_difference(self, metric: str, rival: str | None = None) -> Figure:
        """The metric's MSE minus the rival's, or else a constant's, where both are defined."""
        if metric in self.no_mse:
            return self.mse(metric)
        shared = self.measured(metric).measured(rival or metric)
        guess = shared.metrics[rival] if rival else _known_mean(shared.human)
        own, other = (shared.metrics[metric] - shared.human) ** 2, (guess - shared.human) ** 2
        figure = replace(mean(own - other, shared.page, self.unit), decimals=4)
        if (value := figure.value) is not None:
            pages = count_of(shared.page)
            # A metric that is about as good as a constant errs often, so few items show that.
            if is_small(pages=pages, items=figure.n) if rival else is_small(pages=pages):
                items = np.arange(figure.n)
                figure = with_unseen(figure, own - other, items, shared.page, COEFFICIENT)
            below, above = (_unseen_error(squares, shared.page) for squares in (other, own))
            figure = widened(figure, (value - below, value + above))
        return clipped(figure, COEFFICIENT)

    def _from_mean(self) -> Floats:
        known = ~np.isnan([*self.metrics.values()]).all(axis=0)
        return np.where(known, self.human - _known_mean(self.human[known]), np.nan)

    def _mean_square(self, errors: Callable[["Alignment"], Floats]) -> Figure:
        items = np.arange(len(self.page))
        figure = _mean_square(
            errors(self), items, self.page, self.unit, self.pages_of_cells, is_scaled=self.is_scaled
        )
        figure = self._over_pages(figure, lambda part: _known_mean(errors(part) ** 2), FRACTION)
        return clipped(figure, (0, np.inf))

    def correlation(self, metric: str, kind: Correlation) -> Figure:
        """Spearman's ρ, or Kendall's τ-b."""
        part = self.measured(metric)
        x, y = part.metrics[metric], part.human
        if len(x) < 3:
            return Figure(None, len(x), self.unit, reason=_("a correlation needs three values"))
        paired = Paired(x, y)
        if np.isnan(value := paired.coefficient(kind)):
            reason = _("the metric or the human score never varies")
            return Figure(None, len(x), self.unit, reason=reason)
        figure = Figure(value, len(x), self.unit)
        if (independent := _fisher_interval(value, len(x), kind)) is None:
            return replace(figure, reason=_("no interval for a perfect correlation"))
        if self.replicates:
            return part._over_pages(
                replace(figure, interval=independent),
                lambda cells: _paired(cells, metric).coefficient(kind),
                COEFFICIENT,
            )
        groups = members(_deal(part.page, x + np.pi * y))
        left_out = [paired.coefficient(kind, without=rows) for rows in groups]
        return widened(with_jackknife(figure, np.array(left_out), COEFFICIENT), independent)

    def _over_pages(
        self, figure: Figure, statistic: Callable[["Alignment"], float], bounds: Bounds
    ) -> Figure:
        """Widen an interval that takes cells as independent to one that allows for their pages."""
        if not (self.replicates and figure.interval):
            return figure
        left_out = np.array([statistic(replicate) for replicate in self.replicates])
        by_page = with_jackknife(replace(figure, interval=None), left_out, bounds)
        return widened(figure, by_page.interval) if np.isfinite(left_out).all() else by_page


def _known_mean(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan


def _unseen_error(squares: Floats, pages: Ints) -> float:
    """The exact bound on the MSE of a perfect fit, which coarse scores allow by luck, or else 0."""
    return binomial_interval(0, count_of(pages), FRACTION)[1] if squares.max() < 1e-12 else 0


def _paired(cells: Alignment, metric: str) -> Paired:
    is_known = ~np.isnan(cells.metrics[metric])
    return Paired(cells.metrics[metric][is_known], cells.human[is_known])


def _fisher_interval(value: float, n: int, kind: Correlation) -> Bounds | None:
    """For independent values, with Bonett and Wright's variance for ρ and Fieller's for τ."""
    variance, spare = (TAU_VARIANCE, n - 4) if kind == "kendall" else (1 + value**2 / 2, n - 3)
    if spare < 1:
        return COEFFICIENT
    if abs(value) > 1 - 1e-12:
        return None
    low, high = np.tanh(np.arctanh(value) + ndtri([0.025, 0.975]) * (variance / spare) ** 0.5)
    return float(low), float(high)


def rater_mse(answers: Answers) -> Figure:
    """One rater's score against the consensus of the others: what a person achieves."""
    answers = answers.pairable
    if not len(answers.item):
        return Figure(None, 0, JUDGMENTS, reason=_("no item was answered by two raters"))
    # Raters who gave an item the same answer face the same others, so one stands for them all.
    of_others = _median_of_others if answers.question.kind == "number" else _consensus_of_others
    rest = of_others(answers)[numbered(answers.kind[answers.item], answers.code)]
    scores = unit_scores(answers)
    errors, is_scaled = scores[answers.code] - scores[rest], on_unit_range("", scores)
    return _mean_square(errors, answers.item, answers.page_of_each, JUDGMENTS, is_scaled=is_scaled)


def _consensus_of_others(answers: Answers) -> Ints:
    """For each entry of the votes, with one of its own less."""
    counts = answers.votes.counts
    starts, lengths = counts.indptr[:-1], np.diff(counts.indptr)
    sizes = np.repeat(lengths, lengths)
    own = np.repeat(np.arange(counts.nnz), sizes)
    other = np.arange(len(own)) + np.repeat(
        np.repeat(starts, lengths) - sizes.cumsum() + sizes, sizes
    )
    keep = (votes := counts.data[other] - (other == own)) > 0
    codes = counts.indices[other[keep]]
    return counted_consensus(own[keep], codes, votes[keep], answers.question)[1]


def _median_of_others(answers: Answers) -> Ints:
    """The same for numbers, of which an item has too many to pair each with each."""
    counts, sizes = answers.votes.counts, answers.votes.sizes
    so_far, middle = counts.data.cumsum(), sizes.cumsum() - sizes + sizes // 2
    lower, upper = (
        np.repeat(counts.indices[so_far.searchsorted(place)], np.diff(counts.indptr))
        for place in (middle, middle + 1)
    )
    return np.where(counts.indices > lower, lower, upper)


def _mean_square(
    errors: Floats,
    items: Ints,
    pages: Ints,
    unit: str,
    pages_of_cells: int | None = None,
    *,
    is_scaled: bool,
) -> Figure:
    squares = errors**2
    bounds = None if (squares > 1).any() else FRACTION
    figure = replace(mean(squares, pages, unit, bounds=bounds), decimals=4)
    if not figure.interval:
        return figure
    known = ~np.isnan(squares)
    squares, items, pages = squares[known], items[known], pages[known]
    if not is_small(pages=pages_of_cells or count_of(pages), items=count_of(items)):
        return figure
    if not is_scaled and count_of(items) < MANY_ITEMS:
        reason = _("no interval: with so few items, the scale must be declared")
        return replace(figure, interval=None, reason=reason)
    # Without a scale, nothing but the largest error says how large one can be.
    scale = FRACTION if is_scaled else (0, float(squares.max()) or 1)
    return with_unseen(figure, squares, items, pages, scale)


def _deal(page: Ints, content: Floats) -> Ints:
    """Deal pages into groups at random, in a way that ignores their names and order."""
    index = numbered(page)
    rank = np.argsort(np.argsort(np.bincount(index, content).round(9), kind="stable"))
    return (np.random.default_rng(0).permutation(len(rank))[rank] % _GROUPS)[index]

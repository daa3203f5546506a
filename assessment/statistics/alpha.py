"""Krippendorff's α at the four levels of measurement, in memory that grows linearly."""

import json
from collections.abc import Callable
from dataclasses import replace

import krippendorff
import numpy as np

from assessment.language import gettext as _
from assessment.records import Level, Scale
from assessment.statistics.answers import Answers
from assessment.statistics.arrays import Floats, Ints, Matrix
from assessment.statistics.correlation import midranks
from assessment.statistics.figures import ITEMS, Figure
from assessment.statistics.tallies import Votes

#: Below this, Krippendorff advises drawing no conclusions; from RELIABLE up, firm ones.
THRESHOLD = 0.667
RELIABLE = 0.8
#: Up to here the coincidence matrix is tallied; it grows with the square of the distinct values.
FEW_VALUES = 12
_MAX_RATIO_VALUES = 20_000
# The reference library holds a coincidence matrix for every item. It gets this many cells at most.
_LIBRARY_CELLS = 2**18


def alpha(answers: Answers, level: Level | None = None, *, bootstrap: bool = True) -> Figure:
    """α over the items with two or more judgments, by default at the question's own level."""
    return alpha_of(answers.question, answers.votes, level, bootstrap=bootstrap)


def alpha_of(
    question: Scale, votes: Votes, level: Level | None = None, *, bootstrap: bool = True
) -> Figure:
    """As `alpha`, from how often the items got each of the question's labels."""
    of_sets, votes = level is None and question.kind == "set", votes.pairable
    level, used = "nominal" if of_sets else level or question.level, np.flatnonzero(votes.margins)
    values, code = values_of(question, used, level)
    reason = _obstacle(question, level, values)
    blank = Figure(None, int(votes.items.times.sum()), ITEMS, reason=reason)
    if reason:
        return blank
    votes = votes.merged(code, len(values))
    if of_sets:
        sets = [json.loads(question.labels[number]) for number in used]
        return flag_perfect(_on_sets(votes, sets, blank, bootstrap))
    compute = _from_coincidences if len(values) <= FEW_VALUES else _from_distances
    return flag_perfect(compute(votes, values, level, blank, bootstrap))


def values_of(question: Scale, used: Ints, level: Level) -> tuple[Floats, Ints]:
    """The distinct numbers that the labels in use stand for, and each label's place among them."""
    numbers = used if level == "nominal" or not question.scores else np.take(question.scores, used)
    code = np.zeros(len(question.labels), dtype=np.intp)
    values, code[used] = np.unique(numbers.astype(float), return_inverse=True)
    return values, code


def _on_sets(votes: Votes, sets: list[list[str]], blank: Figure, bootstrap: bool) -> Figure:
    """With Passonneau's MASI distance, by which sets that overlap agree in part."""
    labels = sorted(set[str]().union(*sets))
    holds = np.array([[label in members for label in labels] for members in sets])

    def distance(a: Ints | int, b: Ints) -> Floats:
        both, either = (holds[a] & holds[b]).sum(axis=-1), (holds[a] | holds[b]).sum(axis=-1)
        is_within = both == np.minimum(holds[a].sum(axis=-1), holds[b].sum(axis=-1))
        overlap = both / np.maximum(either, 1) * np.where(is_within, 2 / 3, 1 / 3)
        return np.where(both == either, 0, 1 - overlap)

    every = np.arange(len(sets))
    to_all = np.array([distance(number, every) @ votes.margins for number in range(len(sets))])
    return _by_distance(votes, _within(votes, distance), to_all, blank, bootstrap)


def flag_perfect(figure: Figure) -> Figure:
    """Resampling perfect agreement gives [1, 1], which is no interval."""
    if figure.value is None or figure.value < 1 - 1e-12:
        return figure
    reason = _("no interval for perfect agreement: see the exact bound on raw agreement")
    return replace(figure, value=1.0, interval=None, reason=reason)


def _obstacle(question: Scale, level: Level, values: Floats) -> str:
    if not len(values):
        return _("no item was answered by two raters")
    if level != "nominal" and question.scores is None:
        return _("the answers have no known order")
    if len(values) == 1:
        return _("only one answer was ever given: see raw agreement")
    if level == "ratio" and values[0] < 0:
        return _("a ratio scale has no negative values")
    if level == "ratio" and len(values) > _MAX_RATIO_VALUES:
        return _("there are more than %(limit)d distinct values", limit=_MAX_RATIO_VALUES)
    return ""


def _distance(a: Floats, b: Floats, level: Level) -> Floats:
    if level == "nominal":
        return np.asarray(a != b, dtype=float)
    if level == "ratio":
        return ((a - b) / np.where(a + b == 0, 1, a + b)) ** 2
    return (a - b) ** 2


class Coincidences:
    """α among few values, from each value's count and then each pair's coincidences."""

    def __init__(self, values: Floats, level: Level) -> None:
        self._values, self._level = values, level
        self._pairs = a, b = np.triu_indices(len(values), 1)
        self._distances = _distance(values[:, None], values, level)
        to_midranks = np.tri(len(values)) - np.eye(len(values)) / 2
        self._to_gaps = to_midranks[a] - to_midranks[b]

    def tallies(self, counts: Matrix) -> Floats:
        """From how often items got each value. One with a single judgment counts for nothing."""
        width, sizes = len(self._values), counts.sum(axis=1)
        tallies = np.zeros((len(sizes), width + len(self._pairs[0])), order="F")
        tallies[:, :width] = counts * (sizes > 1)[:, None]
        column = width
        for value in range(width - 1):
            own = tallies[:, column : column + width - value - 1]
            np.multiply(tallies[:, value, None], tallies[:, value + 1 : width], out=own)
            column += own.shape[1]
        tallies[:, width:] /= np.maximum(sizes - 1, 1)[:, None]
        return tallies

    def unanimous(self, size: float) -> Floats:
        """For each value, the tallies of an item that gets it from all of `size` raters."""
        return size * np.eye(len(self._values), len(self._values) + len(self._pairs[0]))

    def statistic(self, totals: Floats) -> Floats:
        # With a row for each tally, every step below runs along whole rows.
        margins, pairs = np.split(np.ascontiguousarray(totals.T), [len(self._values)])
        size = margins.sum(axis=0)
        if self._level == "ordinal":
            gaps = self._to_gaps @ margins
            observed = np.einsum("ij,ij->j", pairs, np.square(gaps, out=gaps))
            # The midranks' sum of squares is that of ranks, corrected for ties.
            expected = size * np.einsum("ij,ij->j", margins, size**2 - margins**2) / 12
        else:
            observed = self._distances[self._pairs] @ pairs
            expected = np.einsum("ij,ij->j", margins, self._distances @ margins) / 2
        return np.asarray(1 - (size - 1) * (observed / expected))


def _from_coincidences(
    votes: Votes, values: Floats, level: Level, blank: Figure, bootstrap: bool
) -> Figure:
    own, counts = Coincidences(values, level), votes.counts.toarray()
    tallies, unanimous = own.tallies(counts), own.unanimous(votes.margins.sum() / blank.n)
    figure = votes.items.estimate(tallies, unanimous, own.statistic, blank, bootstrap=bootstrap)
    if blank.n * len(values) ** 2 > _LIBRARY_CELLS:
        return figure
    # The figure that people publish is the reference library's, wherever that can be had.
    counts = np.repeat(counts.astype(float), votes.items.times, axis=0)
    value = krippendorff.alpha(value_counts=counts, value_domain=values, level_of_measurement=level)
    return replace(figure, value=float(value))


def _from_distances(
    votes: Votes, values: Floats, level: Level, blank: Figure, bootstrap: bool
) -> Figure:
    counts = votes.margins
    # Krippendorff's ordinal distance is the interval distance between midranks.
    points = midranks(counts) if level == "ordinal" else values

    if level in ("ordinal", "interval"):
        within = _squares_within(votes, points)
    else:
        within = _within(votes, lambda a, b: _distance(points[a], points[b], level))
    return _by_distance(votes, within, _distance_to_all(points, counts, level), blank, bootstrap)


def _within(votes: Votes, distance: Callable[[Ints, Ints], Floats]) -> Floats:
    """For each kind of item, the sum of the distances between two of its judgments."""
    given, often, lengths = votes.counts.indices, votes.counts.data, np.diff(votes.counts.indptr)
    kind, left = np.repeat(np.arange(len(lengths)), lengths), np.arange(len(given))
    observed = np.zeros(len(given))
    for step in range(1, lengths.max()):
        left = left[left + step < len(given)]
        left = left[kind[left] == kind[left + step]]
        observed[left] += distance(given[left], given[left + step]) * often[left + step]
    return np.bincount(kind, observed * often).astype(float)


def _squares_within(votes: Votes, points: Floats) -> Floats:
    """The same for squared differences, which need no pairs."""
    starts, given = votes.counts.indptr[:-1], points.take(votes.counts.indices)
    # Measured from one of the item's own values, equal ones give exactly zero.
    given -= np.repeat(given[starts], np.diff(votes.counts.indptr))
    weighted = given * votes.counts.data
    sums, squares = np.add.reduceat(weighted, starts), np.add.reduceat(weighted * given, starts)
    return np.asarray(votes.sizes * squares - sums**2)


def _by_distance(
    votes: Votes, within: Floats, to_all: Floats, blank: Figure, bootstrap: bool
) -> Figure:
    """Exact for the value; replicates move the expected disagreement to first order only."""
    judgments, everything = votes.margins.sum(), votes.margins @ to_all

    def statistic(totals: Floats) -> Floats:
        size = totals[:, 0] / judgments
        expected = 2 * totals[:, 2] * size - everything * size**2
        return np.asarray(1 - (totals[:, 0] - 1) * totals[:, 1] / expected)

    tallies = np.column_stack([votes.sizes, 2 * within / (votes.sizes - 1), votes.counts @ to_all])
    # Agreement on the value farthest from the others would count the most.
    unanimous = judgments / blank.n * np.array([[1, 0, to_all.max()]])
    return votes.items.estimate(tallies, unanimous, statistic, blank, bootstrap=bootstrap)


def _distance_to_all(points: Floats, counts: Floats, level: Level) -> Floats:
    """For each value, the sum of its distances to every judgment."""
    if level == "nominal":
        return np.asarray(counts.sum() - counts)
    if level == "ratio":
        return np.array([_distance(point, points, level) @ counts for point in points])
    squares = (points - np.average(points, weights=counts)) ** 2
    return np.asarray(counts.sum() * squares + counts @ squares)

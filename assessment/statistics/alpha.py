"""Krippendorff's α at the four levels of measurement, in memory that grows linearly."""

import json
from collections.abc import Callable
from dataclasses import replace

import krippendorff
import numpy as np

from assessment.language import gettext as _
from assessment.records import Level
from assessment.statistics.answers import Answers
from assessment.statistics.figures import ITEMS, Figure
from assessment.statistics.intervals import COEFFICIENT, Floats, Ints, estimate, tally

#: Below this, Krippendorff advises drawing no conclusions; from RELIABLE up, firm ones.
THRESHOLD = 0.667
RELIABLE = 0.8
# Up to here the coincidence matrix is tallied; it grows with the square of the distinct values.
_FEW_VALUES = 12
_MAX_RATIO_VALUES = 20_000


def alpha(answers: Answers, level: Level | None = None, *, bootstrap: bool = True) -> Figure:
    """α over the items with two or more judgments, by default at the question's own level."""
    if level is None and answers.question.kind == "set":
        return _on_sets(answers, bootstrap)
    level = level or answers.question.level
    answers = answers.pairable
    scores = answers.question.scores
    numbers = answers.code.astype(float) if level == "nominal" or not scores else answers.scores
    values, code = np.unique(numbers, return_inverse=True)
    blank = Figure(None, len(answers.rated), ITEMS, reason=_obstacle(answers, level, values))
    if blank.reason:
        return blank
    used = replace(answers.question, labels=("",) * len(values))
    compute = _from_coincidences if len(values) <= _FEW_VALUES else _from_distances
    figure = compute(replace(answers, question=used, code=code), values, level, blank, bootstrap)
    return flag_perfect(figure)


def _on_sets(answers: Answers, bootstrap: bool) -> Figure:
    """With Passonneau's MASI distance, by which sets that overlap agree in part."""
    answers = answers.pairable
    used, code = np.unique(answers.code, return_inverse=True)
    reason = _obstacle(answers, "nominal", used.astype(float))
    blank = Figure(None, len(answers.rated), ITEMS, reason=reason)
    if reason:
        return blank
    sets = [json.loads(answers.question.labels[number]) for number in used]
    labels = sorted(set[str]().union(*sets))
    holds = np.array([[label in members for label in labels] for members in sets])

    def distance(a: Ints | int, b: Ints) -> Floats:
        both, either = (holds[a] & holds[b]).sum(axis=-1), (holds[a] | holds[b]).sum(axis=-1)
        is_within = both == np.minimum(holds[a].sum(axis=-1), holds[b].sum(axis=-1))
        overlap = both / np.maximum(either, 1) * np.where(is_within, 2 / 3, 1 / 3)
        return np.where(both == either, 0, 1 - overlap)

    every, counts = np.arange(len(used)), np.bincount(code)
    to_all = np.array([distance(number, every) @ counts for number in range(len(used))])
    return flag_perfect(
        _by_distance(replace(answers, code=code), distance, to_all, blank, bootstrap)
    )


def flag_perfect(figure: Figure) -> Figure:
    """Resampling perfect agreement gives [1, 1], which is no interval."""
    if figure.value is None or figure.value < 1 - 1e-12:
        return figure
    reason = _("no interval for perfect agreement: see the exact bound on raw agreement")
    return replace(figure, value=1.0, interval=None, reason=reason)


def _obstacle(answers: Answers, level: Level, values: Floats) -> str:
    if not len(values):
        return _("no item was answered by two raters")
    if level != "nominal" and answers.question.scores is None:
        return _("the answers have no known order")
    if len(values) == 1:
        return _("only one answer was ever given: see raw agreement")
    if level == "ratio" and values[0] < 0:
        return _("a ratio scale has no negative values")
    if level == "ratio" and len(values) > _MAX_RATIO_VALUES:
        return _("there are more than %(limit)d distinct values", limit=_MAX_RATIO_VALUES)
    return ""


def _midranks(counts: Floats) -> Floats:
    """Krippendorff's ordinal distance is the interval distance between these."""
    return np.asarray(counts.cumsum(axis=-1) - counts / 2)


def _distance(a: Floats, b: Floats, level: Level) -> Floats:
    if level == "nominal":
        return np.asarray(a != b, dtype=float)
    if level == "ratio":
        return ((a - b) / np.where(a + b == 0, 1, a + b)) ** 2
    return (a - b) ** 2


def _from_coincidences(
    answers: Answers, values: Floats, level: Level, blank: Figure, bootstrap: bool
) -> Figure:
    counts = answers.counts()
    a, b = np.triu_indices(len(values), 1)
    coincidences = counts[:, a] * counts[:, b] / (counts.sum(axis=1, keepdims=True) - 1)

    def statistic(totals: Floats) -> Floats:
        margins, observed = totals[:, : len(values)], totals[:, len(values) :]
        points = _midranks(margins) if level == "ordinal" else values[None]
        distance = _distance(points[:, a], points[:, b], level)
        expected = (margins[:, a] * margins[:, b] * distance).sum(axis=1)
        ratio = (observed * distance).sum(axis=1) / expected
        return np.asarray(1 - (margins.sum(axis=1) - 1) * ratio)

    pages, columns = answers.page[answers.rated], (counts, coincidences)
    figure = estimate(pages, columns, statistic, blank, bounds=COEFFICIENT, bootstrap=bootstrap)
    # The figure that people publish is the reference library's; the above is for its interval.
    value = krippendorff.alpha(value_counts=counts, value_domain=values, level_of_measurement=level)
    return replace(figure, value=float(value))


def _from_distances(
    answers: Answers, values: Floats, level: Level, blank: Figure, bootstrap: bool
) -> Figure:
    counts = np.bincount(answers.code).astype(float)
    points = _midranks(counts) if level == "ordinal" else values

    def distance(a: Ints, b: Ints) -> Floats:
        return _distance(points[a], points[b], level)

    return _by_distance(
        answers, distance, _distance_to_all(points, counts, level), blank, bootstrap
    )


def _by_distance(
    answers: Answers,
    distance: Callable[[Ints, Ints], Floats],
    to_all: Floats,
    blank: Figure,
    bootstrap: bool,
) -> Figure:
    """Exact for the value; replicates move the expected disagreement to first order only."""
    given, sizes, to_all = answers.code, answers.sizes[answers.item], to_all[answers.code]
    observed = np.zeros(len(given))
    left = np.arange(len(given))
    for step in range(1, sizes.max()):
        left = left[left + step < len(given)]
        left = left[answers.item[left] == answers.item[left + step]]
        observed[left] += 2 * distance(given[left], given[left + step])
    everything = to_all.sum()

    def statistic(totals: Floats) -> Floats:
        size = totals[:, 0] / len(given)
        expected = 2 * totals[:, 2] * size - everything * size**2
        return np.asarray(1 - (totals[:, 0] - 1) * totals[:, 1] / expected)

    items = tally(answers.item, np.ones(len(given)), observed / (sizes - 1), to_all)
    pages = answers.page[answers.rated]
    return estimate(pages, [items], statistic, blank, bounds=COEFFICIENT, bootstrap=bootstrap)


def _distance_to_all(points: Floats, counts: Floats, level: Level) -> Floats:
    """For each value, the sum of its distances to every judgment."""
    if level == "nominal":
        return np.asarray(counts.sum() - counts)
    if level == "ratio":
        return np.array([_distance(point, points, level) @ counts for point in points])
    squares = (points - np.average(points, weights=counts)) ** 2
    return np.asarray(counts.sum() * squares + counts @ squares)

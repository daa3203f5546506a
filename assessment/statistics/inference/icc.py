"""Shrout and Fleiss's ICC(2, 1) and ICC(2, k): absolute agreement, with raters as a sample.

The mean squares are those of fitting constants, which in a complete table are the usual ones.
"""

from dataclasses import replace

import numpy as np
from scipy.special import fdtri

from assessment.language import gettext as _
from assessment.statistics.alpha import alpha
from assessment.statistics.answers import Answers
from assessment.statistics.arrays import Floats, Ints
from assessment.statistics.figures import ITEMS, Figure
from assessment.statistics.inference.groupings import numbered

_MAX_STEPS = 2000


def icc(answers: Answers) -> tuple[Figure, Figure]:
    """The reliability of one rater's score, and of the mean of as many as an item has."""
    answers = answers.pairable
    blank = Figure(None, len(answers.rated), ITEMS, reason=_obstacle(answers))
    if blank.reason:
        return blank, blank
    item, rater, scores = numbered(answers.item), numbered(answers.rater), answers.scores
    items, raters, count = blank.n, int(rater.max()) + 1, len(scores)
    spare = count - items - raters + 1
    if spare < 1:
        blank = replace(blank, reason=_("the raters share too few items"))
        return blank, blank
    error = _squares(_unexplained(scores, item, rater))
    noise = error / spare
    of_items = (_squares(_within(scores, rater)) - error) / (items - 1)
    of_raters = (_squares(_within(scores, item)) - error) / (raters - 1)
    # How many judgments stand behind an item's and a rater's mean: k and n in a complete table.
    k, n = (count - raters) / (items - 1), (count - items) / (raters - 1)

    def single(of_items: float) -> float:
        total = of_items + (k - 1) * noise + k * (of_raters - noise) / n
        return max(-1.0, (of_items - noise) / total) if total > 0 else -1.0

    value = single(of_items)
    ends, reason = [], _("no interval for perfect agreement: see the exact bound on raw agreement")
    if value < 1 - 1e-9:
        # McGraw and Wong's interval, by Satterthwaite's approximation.
        odds = k * max(value, 0) / (n * (1 - value))
        a, b = odds * of_raters, (1 + odds * (n - 1)) * noise
        df = (a + b) ** 2 / (a**2 / (raters - 1) + b**2 / spare) if a + b > 0 else spare
        ratios = fdtri(_df_of_items(answers, item), df, [0.975, 0.025])
        ends, reason = [single(of_items / ratio) for ratio in ratios.tolist()], ""
        if ends[1] - ends[0] < 1e-9:
            ends, reason = [], _("no interval: every page or item gives the same figure")
        else:
            ends += _ends_if_coarse(answers, value)

    def of_mean_of(size: float) -> Figure:
        stepped = [_spearman_brown(one, size) for one in (value, *ends)]
        interval = (min(stepped), max(stepped)) if ends else None
        return replace(blank, value=stepped[0], interval=interval, reason=reason)

    return of_mean_of(1), of_mean_of(count / items)


def _ends_if_coarse(answers: Answers, value: float) -> list[float]:
    """McGraw and Wong assume normal scores, which these are not if half of them are the same.

    Interval α estimates nearly the same thing without that assumption, and lends its margins.
    """
    if 2 * np.bincount(answers.code).max() < len(answers.code):
        return []
    found = alpha(answers, "interval", bootstrap=False)
    if found.value is None or found.interval is None:
        return []
    return [value + end - found.value for end in found.interval]


def _obstacle(answers: Answers) -> str:
    if not len(answers.item):
        return _("no item was answered by two raters")
    if answers.question.scores is None:
        return _("the answers have no known order")
    if not np.ptp(answers.scores):
        return _("only one answer was ever given: see raw agreement")
    return ""


def _spearman_brown(one: float, size: float) -> float:
    return min(1.0, max(-1.0, size * one / max(1 + (size - 1) * one, 1e-9)))


def _squares(values: Floats) -> float:
    return float(values @ values)


def _within(values: Floats, group: Ints) -> Floats:
    means = (np.bincount(group, values) / np.bincount(group))[group]
    return np.asarray(np.subtract(values, means, out=means))


def _unexplained(scores: Floats, item: Ints, rater: Ints) -> Floats:
    """What a constant for each item and one for each rater leave, by conjugate gradients."""
    rest, counts = _within(scores, item), np.bincount(rater)
    direction, previous, enough = np.zeros(len(counts)), 1.0, 1e-20 * _squares(rest)
    for _step in range(_MAX_STEPS):
        means = np.bincount(rater, rest) / counts
        if (gain := float(counts @ means**2)) <= enough:
            break
        direction, previous = means + gain / previous * direction, gain
        change = _within(direction[rater], item)
        change *= gain / _squares(change)
        rest -= change
        del change  # Its memory serves the next step.
    return rest


def _df_of_items(answers: Answers, item: Ints) -> float:
    """Items that share a page, and its quality, are worth fewer than independent ones."""
    page, means = numbered(answers.page[answers.rated]), answers.item_means()
    items, pages = int(item.max()) + 1, int(page.max()) + 1
    total, inside = _squares(means - means.mean()), _squares(_within(means, page))
    if not 1 < pages < items or not total:
        return items - 1
    return total**2 / ((total - inside) ** 2 / (pages - 1) + inside**2 / (items - pages))

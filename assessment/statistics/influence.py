"""α without each rater in turn. A crowd has thousands, so what they share is tallied once."""

import numpy as np

from assessment.statistics.alpha import (
    FEW_VALUES,
    Coincidences,
    alpha,
    alpha_of,
    flag_perfect,
    values_of,
)
from assessment.statistics.answers import Answers
from assessment.statistics.arrays import Floats, Ints
from assessment.statistics.estimates import coefficient_from
from assessment.statistics.figures import ITEMS, Figure
from assessment.statistics.inference.groupings import distinct, numbered
from assessment.statistics.totals import Tallies


class Influence:
    def __init__(self, answers: Answers) -> None:
        """Every item of `answers` must have two judgments or more, or none."""
        self._answers, question, votes = answers, answers.question, answers.votes
        values, self._value = values_of(question, np.flatnonzero(votes.margins), question.level)
        self._width, self._own = len(values), None
        is_plain = question.kind != "set" and len(values) <= FEW_VALUES
        if is_plain and alpha(answers, bootstrap=False).value is not None:
            self._own = Coincidences(values, question.level)
            self._counts = votes.merged(self._value, len(values)).counts.toarray()
            self._kinds = self._own.tallies(self._counts)
            self._pages = None
            if votes.items.holds is not None:
                self._pages = np.asfortranarray(votes.items.holds @ self._kinds)

    def alpha_without(self, rows: Ints) -> Figure:
        """Less these judgments, no two of which may be of one item."""
        answers = self._answers
        if self._own and len(rows) and (figure := self._from_tallies(self._own, rows)):
            return figure
        return alpha_of(answers.question, answers.votes_without(rows), bootstrap=False)

    def _from_tallies(self, own: Coincidences, rows: Ints) -> Figure | None:
        """`None` where nobody else gave one of the values."""
        answers, width = self._answers, self._width
        item = answers.item[rows]
        # A change is that of one kind of item which loses one value.
        key = answers.kind[item] * width + self._value[answers.code[rows]]
        change, (kind, value) = numbered(key), np.divmod(distinct(key), width)
        before, changed = self._counts.take(kind, axis=0), np.bincount(change)
        after = own.tallies(before - np.eye(width).take(value, axis=0))
        times = answers.votes.items.times
        times = times - np.bincount(kind, changed, len(times)).astype(np.intp)
        parts = _counting(self._kinds, times, width), _counting(after, changed, width)
        items = Tallies(*map(np.concatenate, zip(*parts, strict=True)))
        if not (margins := items.times @ items.rows[:, :width]).all():
            return None
        pages = items
        if self._pages is not None:
            by_page, page = self._pages.copy(order="F"), answers.page[item]
            for column, gain in zip(by_page.T, (after - own.tallies(before)).T, strict=True):
                np.add.at(column, page, gain[change])
            pages = _counting(by_page, np.ones(len(by_page), dtype=np.intp), width)
        blank = Figure(None, int(items.times.sum()), ITEMS)
        unanimous = own.unanimous(margins.sum() / blank.n)
        figure = coefficient_from(pages, items, unanimous, own.statistic, blank, bootstrap=False)
        return flag_perfect(figure)


def _counting(rows: Floats, times: Ints, width: int) -> Tallies:
    """The rows that occur and have a judgment among their first `width` tallies."""
    kept = (times > 0) & (rows[:, :width].sum(axis=1) > 0)
    return Tallies(rows, times) if kept.all() else Tallies(rows[kept], times[kept])

"""The answers to one question as arrays, one entry a judgment, however sparse the design."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from assessment.errors import AssessmentError
from assessment.judgments import Column, Judgments
from assessment.language import gettext as _
from assessment.records import Scale
from assessment.statistics.inference.groupings import parents
from assessment.statistics.intervals import Bounds, Floats, Ints, Mask


def consensus(group: Ints, code: Ints) -> tuple[Ints, Ints, Mask]:
    """Each group, its most frequent code (on a tie the lower median of all), and whether tied."""
    order = np.lexsort((code, group))
    group, code = group[order], code[order]
    groups, starts, sizes = np.unique(group, return_index=True, return_counts=True)
    if not len(groups):
        return groups, code, np.zeros(0, dtype=bool)
    runs = np.flatnonzero((np.diff(group, prepend=-1) != 0) | (np.diff(code, prepend=-1) != 0))
    votes = np.diff(runs, append=len(code))
    first_runs, owner = np.searchsorted(runs, starts), np.searchsorted(groups, group[runs])
    leading = votes == np.maximum.reduceat(votes, first_runs)[owner]
    tied = np.bincount(owner[leading]) > 1
    mode = np.maximum.reduceat(np.where(leading, code[runs], -1), first_runs)
    return groups, np.where(tied, code[starts + (sizes - 1) // 2], mode), tied


@dataclass(frozen=True)
class Answers:
    """`row`, `rater` and `code` index `source`, `raters` and the labels; sorted by `item`."""

    question: Scale
    source: Judgments
    raters: list[str]
    #: Each item's cluster: see `Judgments.clusters`.
    page: Ints
    row: Ints
    item: Ints
    rater: Ints
    code: Ints

    @classmethod
    def of(cls, question: Scale, judgments: Judgments) -> "Answers":
        """Those of `judgments` that answer `question`. The caller chooses the roles."""
        is_given = judgments["question"].equals(question.key) & ~judgments["value"].equals("")
        given = judgments if is_given.all() else judgments.where(is_given)
        codes = {label: code for code, label in enumerate(question.labels)}
        try:
            code = given["value"].each(codes.__getitem__).astype(np.intp)
        except KeyError as error:
            raise AssessmentError(
                _("%(value)s is not on the scale of “%(key)s”.", value=error, key=question.key)
            ) from None
        item, (raters, rater) = given.kinds("item"), given["rater"].levels()
        page, row = parents(item, given.clusters), np.lexsort((rater, item))
        return cls(question, given, raters, page, row, item[row], rater[row], code[row])

    def where(self, keep: Mask) -> "Answers":
        """Some of the judgments. Items and raters keep their numbers."""
        kept = self.row[keep], self.item[keep], self.rater[keep], self.code[keep]
        return Answers(self.question, self.source, self.raters, self.page, *kept)

    def __getitem__(self, name: str) -> Column:
        """A factor, or any other column, for each judgment."""
        return self.source[name][self.row]

    @cached_property
    def about(self) -> Judgments:
        """One judgment of each item, for its metrics and whatever else all of them share."""
        return self.source.one_each("item")

    @cached_property
    def sizes(self) -> Ints:
        """How many judgments each item has."""
        return np.bincount(self.item, minlength=len(self.page))

    @cached_property
    def pairable(self) -> "Answers":
        """The judgments of items that at least two raters answered."""
        return self.where(self.sizes[self.item] > 1)

    @property
    def rated(self) -> Ints:
        """The items that have a judgment."""
        return np.flatnonzero(self.sizes)

    @property
    def scores(self) -> Floats:
        """The number that each judgment stands for."""
        return np.asarray(self.question.scores, dtype=float)[self.code]

    @property
    def bounds(self) -> Bounds | None:
        """The ends of the scale, if it is known to have ends."""
        scores = self.question.scores
        return (min(scores), max(scores)) if scores and self.question.declared else None

    def item_means(self) -> Floats:
        """The mean score of each rated item."""
        sums = np.bincount(self.item, self.scores, len(self.page))
        return np.asarray(sums[self.rated] / self.sizes[self.rated], dtype=float)

    def counts(self) -> Floats:
        """How often each rated item got each label."""
        labels = len(self.question.labels)
        cells = np.bincount(self.item * labels + self.code, minlength=len(self.page) * labels)
        return cells.reshape(len(self.page), labels)[self.rated].astype(float)

"""The answers to one question as arrays, one entry a judgment, however sparse the design."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from assessment.errors import AssessmentError
from assessment.judgments import Column, Judgments
from assessment.language import gettext as _
from assessment.records import Scale
from assessment.statistics.arrays import Floats, Ints, Mask
from assessment.statistics.inference.groupings import numbered, order_by
from assessment.statistics.tallies import Votes


def consensus(group: Ints, code: Ints, question: Scale) -> tuple[Ints, Ints, Mask]:
    """Each group, its most frequent code (on a tie the lower median of all), and whether tied.

    Numbers on a range are equal only by luck, so theirs is always the lower median.
    """
    width = np.intp(code.max(initial=0)) + 1
    given, votes = np.unique(group * width + code, return_counts=True)
    return counted_consensus(*np.divmod(given, width), votes, question)


def counted_consensus(
    group: Ints, code: Ints, votes: Ints, question: Scale
) -> tuple[Ints, Ints, Mask]:
    """As `consensus`, from how often each group got each code, sorted by the two."""
    starts = np.flatnonzero(np.diff(group, prepend=-1))
    groups, so_far = group[starts], votes.cumsum()
    middle = so_far[starts] - votes[starts] + (np.add.reduceat(votes, starts) + 1) // 2
    median = code[so_far.searchsorted(middle)]
    if not len(groups) or question.kind == "number":
        return groups, median, np.zeros(len(groups), dtype=bool)
    owner = numbered(group)
    leading = votes == np.maximum.reduceat(votes, starts)[owner]
    tied = np.bincount(owner[leading]) > 1
    mode = np.maximum.reduceat(np.where(leading, code, -1), starts)
    return groups, np.where(tied, median, mode), tied


def _as_answered(question: Scale, values: Sequence[str]) -> tuple[Scale, dict[str, str]]:
    """The question, with the answers that occur as its labels if it lists none; each value's."""
    labels, listed = {}, set(question.labels)
    for value in values:
        try:
            labels[value] = _label(question, value, listed)
        except (ValueError, RecursionError):
            cause = _(
                "%(value)s is not on the scale of “%(key)s”.", value=repr(value), key=question.key
            )
            raise AssessmentError(cause) from None
    if question.kind == "choice":
        return question, labels
    given = tuple(sorted(set(labels.values()), key=float if question.kind == "number" else str))
    found = replace(question, labels=given, scores=None, level="nominal", declared=False)
    if question.kind == "number":
        found = replace(found, scores=tuple(map(float, given)), level="interval")
    return found, labels


def _label(question: Scale, value: str, listed: set[str]) -> str:
    """The one spelling of a value. Raises `ValueError` if it is no answer to the question."""
    if question.kind == "number":
        low, high = question.ends or (-math.inf, math.inf)
        if not (math.isfinite(number := float(value)) and low <= number <= high):
            raise ValueError
        return f"{number:z.15g}"
    if question.kind == "set":
        if not isinstance(members := json.loads(value), list):
            raise ValueError
        return json.dumps(sorted(set(map(str, members))), ensure_ascii=False)
    if question.kind == "choice" and value not in listed:
        raise ValueError
    return value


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
        question, labels = _as_answered(question, given["value"].present)
        codes = {label: code for code, label in enumerate(question.labels)}
        row = order_by(given["item"].codes, given["rater"].levels()[1])
        item, (raters, rater) = Column.kinds(given["item"][row]), given["rater"][row].levels()
        page = given.one_each("item").clusters
        code = given["value"][row].each(lambda value: codes[labels[value]])
        row, code = row.astype(np.int32), code.astype(np.int32)
        return cls(question, given, raters, page, row, item, rater, code)

    def where(self, keep: Mask) -> "Answers":
        """Some of the judgments. Items and raters keep their numbers."""
        if keep.all():
            return self
        rows = np.flatnonzero(keep)
        kept = self.row[rows], self.item[rows], self.rater[rows], self.code[rows]
        return Answers(self.question, self.source, self.raters, self.page, *kept)

    def __getitem__(self, name: str) -> Column:
        """A factor, or any other column, for each judgment."""
        return self.source[name][self.row]

    def partners(self, other: "Answers") -> Ints:
        """For each judgment, its rater's on the same item in `other`, of the same study, or −1."""
        own, theirs = (
            answers["item"].codes * len(answers["rater"].names) + answers["rater"].codes
            for answers in (self, other)
        )
        kind = numbered(np.concatenate([own, theirs]))
        found = np.full(len(kind), -1)
        found[kind[len(own) :]] = np.arange(len(theirs))
        return found[kind[: len(own)]]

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
        return self.where((self.sizes > 1)[self.item])

    @cached_property
    def rated(self) -> Ints:
        """The items that have a judgment."""
        return np.flatnonzero(self.sizes)

    @property
    def page_of_each(self) -> Ints:
        """Each judgment's cluster. Where the items are their own, no copy is made."""
        is_item = (self.page == np.arange(len(self.page))).all()
        return self.item if is_item else self.page[self.item]

    @property
    def scores(self) -> Floats:
        """The number that each judgment stands for."""
        return np.asarray(self.question.scores, dtype=float).take(self.code)

    def item_means(self) -> Floats:
        """The mean score of each rated item."""
        sums = np.bincount(self.item, self.scores, len(self.page))
        return np.asarray(sums[self.rated] / self.sizes[self.rated], dtype=float)

    @property
    def votes(self) -> Votes:
        """How often the rated items got each label."""
        return self._tallied[0]

    @property
    def kind(self) -> Ints:
        """Each item's row of `votes`, if it is rated."""
        return self._tallied[1]

    def item_consensus(self) -> tuple[Ints, Mask]:
        """Each rated item's code, and whether it was tied."""
        counts, kind = self.votes.counts.tocoo(), self.kind[self.rated]
        _kinds, code, tied = counted_consensus(counts.row, counts.col, counts.data, self.question)
        return code[kind], tied[kind]

    def votes_without(self, rows: Ints) -> Votes:
        """Less these judgments, no two of which may be of one item."""
        items = self.item[rows]
        return self.votes.without(self.kind[items], self.code[rows], self.page[items])

    @cached_property
    def _tallied(self) -> tuple[Votes, Ints]:
        kind, labels = np.zeros(len(self.page), dtype=np.intp), len(self.question.labels)
        votes, kind[self.rated] = Votes.of(self.item, self.code, self.page[self.rated], labels)
        return votes, kind

"""The answers to one question as arrays, one entry a judgment, however sparse the design."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from assessment.errors import AssessmentError
from assessment.files.tables import natural_order
from assessment.language import gettext as _
from assessment.records import Rating, Scale
from assessment.statistics.intervals import Bounds, Floats, Ints, Mask


def encode(names: Sequence[str], known: Sequence[str] | None = None) -> Ints:
    """Each name's position in `known`, which by default is the distinct names, sorted."""
    position = {name: i for i, name in enumerate(sorted(set(names)) if known is None else known)}
    return np.fromiter(map(position.__getitem__, names), np.intp, len(names))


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
    """`item`, `rater` and `code` index `about`, `raters` and the labels; sorted by item."""

    question: Scale
    raters: list[str]
    #: One rating of each item, for its method, layer, metrics and so on.
    about: list[Rating]
    #: Each item's page. An item without a page is a page of its own.
    page: Ints
    item: Ints
    rater: Ints
    code: Ints
    _attributes: dict[str, tuple[list[str], Ints]] = field(default_factory=dict)

    @classmethod
    def of(cls, question: Scale, ratings: Iterable[Rating]) -> "Answers":
        """Those of `ratings` that answer `question`. The caller chooses the roles."""
        given = [r for r in ratings if r.question == question.key and r.value is not None]
        examples = {rating.item: rating for rating in given}
        items, raters = sorted(examples), natural_order(r.rater for r in given)
        about = [examples[item] for item in items]
        item = encode([r.item for r in given], items)
        rater = encode([r.rater for r in given], raters)
        try:
            code = encode([r.value or "" for r in given], question.labels)
        except KeyError as error:
            raise AssessmentError(
                _("%(value)s is not on the scale of “%(key)s”.", value=error, key=question.key)
            ) from None
        page = encode([f"p{r.page}" if r.page else f"i{r.item}" for r in about])
        order = np.lexsort((rater, item))
        return cls(question, raters, about, page, item[order], rater[order], code[order])

    def where(self, keep: Mask) -> "Answers":
        """Some of the judgments. Items and raters keep their numbers."""
        return replace(self, item=self.item[keep], rater=self.rater[keep], code=self.code[keep])

    @cached_property
    def sizes(self) -> Ints:
        """How many judgments each item has."""
        return np.bincount(self.item, minlength=len(self.about))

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
        sums = np.bincount(self.item, self.scores, len(self.about))
        return np.asarray(sums[self.rated] / self.sizes[self.rated], dtype=float)

    def counts(self) -> Floats:
        """How often each rated item got each label."""
        labels = len(self.question.labels)
        cells = np.bincount(self.item * labels + self.code, minlength=len(self.about) * labels)
        return cells.reshape(len(self.about), labels)[self.rated].astype(float)

    def attribute(self, name: str) -> tuple[list[str], Ints]:
        """The distinct values of an attribute of the items, such as `method`, and each item's."""
        if name not in self._attributes:
            values = [str(getattr(rating, name)) for rating in self.about]
            names = natural_order(values)
            self._attributes[name] = names, encode(values, names)
        return self._attributes[name]

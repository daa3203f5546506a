"""What a study's raters gave on one question, as numbers to compare by any of its factors."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from assessment.files.tables import natural_order
from assessment.records import WITH_EXPLANATION, WITHOUT_EXPLANATION, Scale
from assessment.statistics.answers import Answers, encode
from assessment.statistics.figures import Figure
from assessment.statistics.inference.contrasts import MAX_LEVELS, Comparison, Model, compare
from assessment.statistics.inference.formula import Judgments
from assessment.statistics.inference.groupings import numbered
from assessment.statistics.intervals import FRACTION, Bounds, Floats, Ints, Mask

#: What the design sets for each item. The raters' `group` is compared, but never allowed for.
ITEM_FACTORS = ("method", "layer", "model", "condition", "target", "correct")
_RENAMED = {
    "condition": {"True": WITH_EXPLANATION, "False": WITHOUT_EXPLANATION},
    "correct": {"None": ""},
}


def ends_of(question: Scale) -> Bounds | None:
    """Those of a declared scale, or else of the few points that occur. Measurements have none."""
    if not question.scores or not (question.declared or question.level == "ordinal"):
        return None
    return min(question.scores), max(question.scores)


@dataclass(frozen=True)
class Outcome:
    answers: Answers
    #: Whether a judgment counts as 1 if right and 0 if not, in place of its score.
    is_accuracy: bool = False
    #: Each rater's group.
    groups: Mapping[str, str] = field(default_factory=dict)
    _fits: dict[object, Comparison | None] = field(default_factory=dict, init=False)

    @classmethod
    def every(cls, answers: Answers, groups: Mapping[str, str]) -> list["Outcome"]:
        """The question's accuracy, on the items that have a right answer, and then its scores."""
        outcomes = []
        if (known := np.array([bool(r.expected) for r in answers.about])[answers.item]).any():
            outcomes.append(cls(answers.where(known), True, groups))
        if answers.question.scores:
            outcomes.append(cls(answers, False, groups))
        return outcomes

    def where(self, keep: Mask) -> "Outcome":
        return replace(self, answers=self.answers.where(keep))

    @cached_property
    def scores(self) -> Floats:
        answers = self.answers
        if not self.is_accuracy:
            return answers.scores
        codes = {label: code for code, label in enumerate(answers.question.labels)}
        right = np.array([codes.get(rating.expected or "", -1) for rating in answers.about])
        return np.asarray(answers.code == right[answers.item], dtype=float)

    def factor(self, name: str) -> tuple[list[str], Ints]:
        """A factor's levels, of which "" is none, and each judgment's."""
        if name == "group":
            groups = [self.groups.get(rater, "") for rater in self.answers.raters]
            return (known := natural_order(groups)), encode(groups, known)[self.answers.rater]
        names, of_item = self.answers.attribute("explained" if name == "condition" else name)
        names = [_RENAMED.get(name, {}).get(key, key) for key in names]
        return (known := natural_order(names)), encode(names, known)[of_item][self.answers.item]

    def by(
        self, factor: str, model: Model = "linear", *, are_raters_fixed: bool = False
    ) -> Comparison | None:
        """`None` unless the factor has from two to `MAX_LEVELS` levels. Each fit is made once."""
        key = factor, model, are_raters_fixed
        if key not in self._fits:
            self._fits[key] = None
            if judgments := self.judgments(factor):
                self._fits[key] = compare(
                    replace(judgments, are_raters_fixed=are_raters_fixed), model
                )
        return self._fits[key]

    def judgments(self, factor: str) -> Judgments | None:
        """The model's input: the judgments that have a level of `factor`."""
        names, level = self.factor(factor)
        known = [code for code in np.flatnonzero(np.bincount(level)) if names[code]]
        if not 1 < len(known) <= MAX_LEVELS:
            return None
        keep = np.isin(level, known)
        part, others = self.where(keep), {}
        for other in ITEM_FACTORS:
            levels, codes = part.factor(other)
            used = {levels[code] for code in np.flatnonzero(np.bincount(codes))} - {""}
            # An item without an explanation has no method or layer.
            is_implied = factor == "condition" and other in ("method", "layer")
            if other != factor and not is_implied and 1 < len(used) <= MAX_LEVELS:
                others[other] = codes
        levels = [names[code] for code in known]
        return replace(part._ungrouped(), levels=levels, level=numbered(level[keep]), others=others)

    def mean(self, *, are_named: bool = True) -> Figure:
        """Of all the judgments. Unnamed raters, as in a table of counts, are new for each."""
        judgments = self._ungrouped()
        if not are_named:
            judgments = replace(judgments, rater=np.arange(len(judgments.rater)))
        return replace(compare(judgments).means[""], percent=self.is_accuracy)

    def _ungrouped(self) -> Judgments:
        answers = self.answers
        return Judgments(
            scores=self.scores,
            levels=[""],
            level=np.zeros(len(answers.item), dtype=np.intp),
            rater=answers.rater,
            page=answers.page[answers.item],
            item=answers.item,
            bounds=FRACTION if self.is_accuracy else ends_of(answers.question),
        )

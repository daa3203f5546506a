"""What a study's raters gave on one question, as numbers to compare by any of its factors."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from assessment.factors import factor_of
from assessment.judgments import Column
from assessment.records import Scale
from assessment.statistics.answers import Answers
from assessment.statistics.arrays import Floats, Mask
from assessment.statistics.figures import Figure
from assessment.statistics.inference.contrasts import MAX_LEVELS, Comparison, Model, compare
from assessment.statistics.inference.formula import Observations
from assessment.statistics.intervals import FRACTION, Bounds


def ends_of(question: Scale) -> Bounds | None:
    """Those of a declared scale, or else of the few points that occur. Measurements have none."""
    if question.scores and question.level == "ordinal":
        return min(question.scores), max(question.scores)
    return question.bounds


def _is_varied(column: Column) -> bool:
    return 1 < column.count_known() <= MAX_LEVELS


@dataclass(frozen=True)
class Outcome:
    answers: Answers
    #: Whether a judgment counts as 1 if right and 0 if not, in place of its score.
    is_accuracy: bool = False
    _fits: dict[object, Comparison | None] = field(default_factory=dict, init=False)

    @classmethod
    def every(cls, answers: Answers) -> list["Outcome"]:
        """The question's accuracy, on the items that have a right answer, and then its scores."""
        known = ~answers["expected"].equals("")
        accuracy = [cls(answers.where(known), is_accuracy=True)] if known.any() else []
        return [*accuracy, cls(answers)] if answers.question.scores else accuracy

    @classmethod
    def of_hits(cls, answers: Answers, hits: Mask) -> "Outcome":
        """A score of 1 for the judgments that are marked, and 0 for the others."""
        question = Scale(key=answers.question.key, title=answers.question.title, labels=("0", "1"))
        scored = replace(question, scores=(0.0, 1.0))
        return cls(replace(answers, question=scored, code=hits.astype(np.intp)))

    def where(self, keep: Mask) -> "Outcome":
        return replace(self, answers=self.answers.where(keep))

    @cached_property
    def scores(self) -> Floats:
        answers = self.answers
        if not self.is_accuracy:
            return answers.scores
        codes = {label: code for code, label in enumerate(answers.question.labels)}
        right = answers["expected"].each(lambda label: codes.get(label, -1))
        return np.asarray(answers.code == right, dtype=float)

    def by(
        self, factor: str, model: Model = "linear", *, are_raters_fixed: bool = False
    ) -> Comparison | None:
        """`None` unless the factor has from two to `MAX_LEVELS` levels. Each fit is made once."""
        key = factor, model, are_raters_fixed
        if key not in self._fits:
            self._fits[key] = None
            if seen := self.observations(factor):
                self._fits[key] = compare(replace(seen, are_raters_fixed=are_raters_fixed), model)
        return self._fits[key]

    def observations(self, factor: str) -> Observations | None:
        """The model's input: the judgments that have a level of `factor`."""
        if not _is_varied(column := self.answers[factor]):
            return None
        part, left_out = self.where(~column.equals("")), (factor, *factor_of(factor).implies)
        others = {
            name: part.answers[name].levels()[1]
            for name in self.answers.source.factors
            if name not in left_out and factor_of(name).is_modelled
            if not factor_of(name).is_of_raters and _is_varied(part.answers[name])
        }
        levels, level = part.answers[factor].levels()
        return replace(part._ungrouped(), levels=levels, level=level, others=others)

    def mean(self, *, are_named: bool = True) -> Figure:
        """Of all the judgments. Unnamed raters, as in a table of counts, are new for each."""
        seen = self._ungrouped()
        if not are_named:
            seen = replace(seen, rater=np.arange(len(seen.rater)))
        return replace(compare(seen).means[""], percent=self.is_accuracy)

    def _ungrouped(self) -> Observations:
        answers = self.answers
        return Observations(
            scores=self.scores,
            levels=[""],
            level=np.broadcast_to(np.intp(0), len(answers.item)),
            rater=answers.rater,
            page=answers.page_of_each,
            item=answers.item,
            bounds=FRACTION if self.is_accuracy else ends_of(answers.question),
        )

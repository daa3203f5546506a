"""A questionnaire is stored as a trial without slots: one for each time that it comes, and arm."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from annotator.rating.designs import RatingDesign
from annotator.rating.shown import Shown
from assessment.language import N_
from assessment.language import gettext as _
from assessment.questions.questionnaire import QUESTIONNAIRE, STAGES

TIMES = {
    "before": N_("Before the items"),
    "after": N_("After the items"),
    "both": N_("Before and after the items"),
}


def questionnaire_rows(design: RatingDesign, arms: Sequence[str]) -> Iterator[dict[str, Any]]:
    """The rows of their `Trial`s, without numbers. The group is the questionnaire's place."""
    for (place, each), when, arm in product(enumerate(design.questionnaires), STAGES, arms):
        if asked := each.asked(when, arm):
            yield {
                "role": QUESTIONNAIRE,
                "group": place,
                "page": 0,
                "explained": False,
                "arm": arm,
                "stage": STAGES[when],
                "follows": False,
                "expected": None,
                "labels": (),
                "factors": {"when": when},
                "shown": Shown(asked=[question.name for question in asked], slots=[]),
            }


def describe_questionnaires(design: RatingDesign) -> Iterator[str]:
    for each in design.questionnaires:
        yield _(
            "%(when)s came the questionnaire “%(name)s” (questions: %(count)d).",
            when=_(TIMES[each.when]),
            name=each.title or each.name,
            count=len(each.questions),
        )
    asked = [question for each in design.questionnaires for question in each.questions]
    for name in dict.fromkeys(question.summed for question in asked if question.summed):
        parts = [question for question in asked if question.summed == name]
        yield _(
            "The scale “%(name)s” is the sum of %(parts)s (reversed: %(reversed)s).",
            name=name,
            parts=", ".join(question.name for question in parts),
            reversed=", ".join(part.name for part in parts if part.reversed) or _("none"),
        )

"""What the tasks with right answers share: accuracy, and its comparison between arms or methods."""

import numpy as np

from assessment.factors import WITH_EXPLANATION, factor_of
from assessment.judgments import Column
from assessment.language import gettext as _
from assessment.records import Purpose, RatingStudy, RegisteredPlan
from assessment.report.comparison import add_comparison, is_the_arm, level_names
from assessment.report.model import Section
from assessment.report.terms import Term
from assessment.statistics.answers import Answers
from assessment.statistics.arrays import Mask
from assessment.statistics.inference.outcomes import Outcome


def accuracy_of(study: RatingStudy, purpose: Purpose) -> Outcome | None:
    """`None` until the question has an answer whose truth is known."""
    question = study.asked_for(purpose)
    found = Outcome.every(Answers.of(question, study.main)) if question else []
    return next((outcome for outcome in found if outcome.is_accuracy), None)


def shown_to(answers: Answers) -> dict[str, Mask]:
    """The judgments of each method, and those without explanation. The names are `Term`s."""

    def shown(method: str, arm: str, condition: str) -> str:
        return method or arm or condition or WITH_EXPLANATION

    level = Column.derived(shown, answers["method"], answers["arm"], answers["condition"])
    names = level_names("arm", level.levels()[0])
    return {name: level.equals(key) for key, name in names.items()}


def with_all(groups: dict[str, Mask]) -> dict[str, Mask]:
    """With a last row for them all, if there are several."""
    every = np.asarray(np.any(list(groups.values()), axis=0))
    return groups | {Term(_("All"), "all"): every} if len(groups) > 1 else groups


def accuracy_section(outcome: Outcome, plan: RegisteredPlan | None) -> Section:
    title = outcome.answers.question.title
    section = Section(_("Accuracy: %(question)s", question=title), subject=title)
    for factor in dict.fromkeys(["arm", "condition", *outcome.answers.source.factors]):
        if factor_of(factor).is_tested and not (factor == "arm" and _has_the_arms(plan, outcome)):
            add_comparison(section, outcome, factor, plan)
    return section


def _has_the_arms(plan: RegisteredPlan | None, outcome: Outcome) -> bool:
    """Then comparing the arms would give the planned contrast again, and call it exploratory."""
    if not plan or not plan.is_about(outcome.answers.question.key, True, plan.factor):
        return False
    return is_the_arm(outcome, plan.factor) and "" not in outcome.answers[plan.factor].present


def shares_note() -> str:
    return _("Shares are plain counts. Their intervals allow for raters and pages.")


def shares_sentence() -> str:
    return _(
        "Shares are plain counts, with the exact binomial interval at %(level)s for the number of "
        "independent trials that they are worth, given the variance between raters and between "
        "pages.",
        level="95%",
    )

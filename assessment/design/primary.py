"""The primary question and contrast: those that a design names, or else the likeliest."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from assessment.design.planning import Compared
from assessment.design.plans import Design
from assessment.errors import AssessmentError
from assessment.factors import WITH_EXPLANATION, WITHOUT_EXPLANATION
from assessment.files.tables import fold
from assessment.language import gettext as _
from assessment.questions.question import Question


class Primary(NamedTuple):
    question: str
    is_accuracy: bool
    factor: Compared
    first: str
    second: str

    def question_in(self, design: Design) -> Question:
        return next(q for q in design.protocol.every_question if q.name == self.question)


def primary_of(
    design: Design, offered: Mapping[str, Sequence[str]], *, has_truth: bool
) -> Primary | None:
    """`offered` lists the methods, layers and models. `None` if there is nothing to compare."""
    plan, levels = design.plan, dict(offered)
    levels["condition"] = (
        [WITH_EXPLANATION, WITHOUT_EXPLANATION] if design.without_explanation else []
    )
    questions = _questions(design, has_truth=has_truth)
    for factor in _factors(design, levels):
        usable = [q for q in questions if factor != "condition" or not q.about_explanation]
        # People's accuracy says most about the condition, and their ratings about a method.
        usable.sort(key=lambda q: (bool(q.only_if), q.has_right_answer != (factor == "condition")))
        usable.sort(key=lambda question: question.name != design.protocol.primary)
        if usable:
            question, known = usable[0], levels[factor]
            first, second = [_matching(name, known) for name in plan.contrast] or known[:2]
            is_accuracy = question.has_right_answer and has_truth
            return Primary(question.name, is_accuracy, factor, first, second)
    if plan.question or plan.factor or plan.contrast:
        raise AssessmentError(
            _("plan: no question of this design can be compared so. Leave the plan to its default.")
        )
    return None


def _questions(design: Design, *, has_truth: bool) -> list[Question]:
    """Those that give a number, or the one of them that the plan names."""
    task = design.protocol
    scales = {scale.key: scale for scale in task.scales()}
    scored = {
        q.name: q
        for q in task.every_question
        if q.name in scales
        and (
            scales[q.name].scores
            or scales[q.name].bounds
            or q.name == task.primary
            or (q.has_right_answer and has_truth)
        )
    }
    if not (wanted := design.plan.question):
        return list(scored.values())
    if name := _matching(wanted, scored):
        return [scored[name]]
    raise AssessmentError(
        _(
            "plan.question: “%(name)s” is not a question with scores or a known right answer. "
            "Choose from: %(names)s.",
            name=wanted,
            names=", ".join(scored) or _("none"),
        )
    )


def _factors(design: Design, levels: Mapping[str, Sequence[str]]) -> list[Compared]:
    """Those that can be compared as the plan asks, the likeliest first."""
    plan = design.plan
    every = sorted(design.protocol.factors, key=lambda factor: factor != "condition")
    varied = [factor for factor in every if len(levels[factor]) > 1]
    fitting = [
        factor
        for factor in varied
        if plan.factor in (None, factor)
        and (
            not plan.contrast
            or len({_matching(n, levels[factor]) for n in plan.contrast} - {""}) == 2
        )
    ]
    if fitting or not (plan.factor or plan.contrast):
        return fitting
    choices = "; ".join(f"{factor}: {', '.join(levels[factor])}" for factor in varied)
    raise AssessmentError(
        _(
            "plan: the contrast needs two different levels of one factor. This design has: "
            "%(choices)s.",
            choices=choices or _("none"),
        )
    )


def _matching(typed: str, names: Collection[str]) -> str:
    """The name as it is spelled among `names`, or "" if it is not."""
    alike = [name for name in names if fold(name) == fold(typed)]
    return typed if typed in names else "".join(alike[:1])

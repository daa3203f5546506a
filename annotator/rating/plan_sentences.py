"""A study's plan in words, for its overview, the terminal and its pre-registration."""

from annotator.rating.designs import RatingDesign, translate_preset
from annotator.rating.outlook import Outlook, percentage
from assessment.design.primary import Primary
from assessment.factors import WITH_EXPLANATION, WITHOUT_EXPLANATION
from assessment.language import N_
from assessment.language import gettext as _
from assessment.titles import title

COMPARED = {
    "method": N_("Method"),
    "layer": N_("Layer"),
    "model": N_("Model"),
    "condition": N_("Condition"),
}
#: By their keys in a study file.
SPREADS = {
    "rater": N_("Raters"),
    "rater_factor": N_("Raters' tastes"),
    "page": N_("Pages"),
    "page_factor": N_("Pages by level"),
    "item": N_("Items within a page"),
    "residual": N_("Residual"),
}
CONDITIONS = {
    WITH_EXPLANATION: N_("With explanation"),
    WITHOUT_EXPLANATION: N_("Without explanation"),
}


def level_title(factor: str, level: str) -> str:
    if factor == "condition":
        return _(CONDITIONS[level])
    return title(level) if factor == "method" else level


def describe_primary(design: RatingDesign, primary: Primary) -> str:
    question = primary.question_in(design)
    values = {
        "first": level_title(primary.factor, primary.first),
        "second": level_title(primary.factor, primary.second),
        "question": translate_preset(question.prompt),
    }
    if question.scale().purpose == "preference":
        return _(
            "“%(first)s” against “%(second)s”, in the log strength on “%(question)s”", **values
        )
    if primary.is_accuracy:
        return _("“%(first)s” against “%(second)s”, in the accuracy on “%(question)s”", **values)
    return _("“%(first)s” against “%(second)s”, in the mean score on “%(question)s”", **values)


def describe_unit(design: RatingDesign, question: str) -> str:
    """What an effect on this question is measured in."""
    named = [q for q in design.protocol.every_question if q.name == question]
    if any(q.scale().purpose == "preference" for q in named):
        return _("A difference of log strengths: 0.4 is about 60 wins to 40.")
    if any(q.has_right_answer for q in named):
        return _("A difference of accuracies: 0.1 is ten more right answers in a hundred.")
    return _("In the score's units; an accuracy runs from 0 to 1.")


def describe_outlook(design: RatingDesign, outlook: Outlook) -> list[str]:
    if outlook.primary is None:
        return [_("There is no power to plan: %(reason)s.", reason=outlook.reasons["power"])]
    said = []
    if outlook.power is not None:
        said.append(
            _(
                "With the planned raters (%(raters)d), the power to find a difference of "
                "%(effect)g is %(power)s.",
                raters=outlook.raters,
                effect=outlook.effect,
                power=percentage(outlook.power),
            )
        )
    if smallest := outlook.detectable_effect:
        said.append(
            _("The smallest effect found with 80%% power is %(effect).2g.", effect=smallest)
        )
    elif outlook.power is not None:
        said.append(_("No difference on this scale would be found with enough power."))
    needed = outlook.raters_for_80 or outlook.reasons["raters_for_80"]
    said.append(_("Raters needed for 80%% power: %(needed)s.", needed=needed))
    return said + describe_assumptions(design, outlook)


def describe_assumptions(design: RatingDesign, outlook: Outlook) -> list[str]:
    plan = design.plan
    sds = (
        f"{_(SPREADS[term.replace(':', '_')]).lower()} {sd:g}" for term, sd in outlook.sds.items()
    )
    source = (plan.source or _("the organiser")) if plan.sd.by_term() else _("Blindmark's defaults")
    said = [_("Standard deviations, from %(source)s: %(sds)s.", source=source, sds=", ".join(sds))]
    question = outlook.primary and outlook.primary.question_in(design)
    if question and question.scale().purpose == "preference":
        ties = f"{plan.expected_ties:.0%}"
        said.append(_("Equal rivals are expected to tie in %(share)s of trials.", share=ties))
    if question and question.only_if:
        said.append(_("The question is not asked of every item, so the true power is lower."))
    return said

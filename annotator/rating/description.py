"""A study's design in sentences, for its overview and for the report's methods paragraph."""

from annotator.rating.designs import Design
from annotator.rating.tables import Sample
from assessment.design.sampling import FACTOR_NAMES
from assessment.language import N_
from assessment.language import gettext as _


def describe(design: Design, sample: Sample) -> list[str]:
    return [*_sample(design, sample), *_allocation(design), *_controls(design, sample)]


def _sample(design: Design, sample: Sample) -> list[str]:
    varied = [factor for factor in design.balance if len(sample.balance[factor]) > 1]
    drawn = N_("%(count)d main items were drawn at random.")
    if design.paired or design.without_explanation:
        drawn = N_(
            "Predictions were drawn at random, and their versions make %(count)d main items."
        )
    sentences = [_(drawn, count=sample.roles["main"])]
    if varied:
        factors = ", ".join(_(FACTOR_NAMES[factor]) for factor in varied)
        sentences.append(_("The draw aimed at balance by %(factors)s.", factors=factors))
    if "correct" in varied:
        share = 100 * design.correct_share
        sentences.append(_("It asked for %(share)g%% right predictions.", share=share))
    return sentences + sample.remarks


def _allocation(design: Design) -> list[str]:
    if design.raters_per_item:
        crossing = _(
            "Each item was allotted to %(each)d of %(raters)d planned raters.",
            each=design.raters_per_item,
            raters=design.raters,
        )
    else:
        crossing = _("Every rater was allotted every prediction.")
    sentences = [
        crossing,
        _("Raters were blind to method, layer and model, and each had an order of their own."),
    ]
    if design.paired:
        sentences.append(_("Each prediction appeared under every method."))
    if design.without_explanation:
        sentences.append(_("Each prediction also appeared without its explanation."))
    if not design.once_per_prediction:
        sentences.append(_("A rater could meet a prediction under several methods or layers."))
    elif design.paired or design.without_explanation:
        sentences.append(_("These versions were counterbalanced, and no rater met two of them."))
    return sentences


def _controls(design: Design, sample: Sample) -> list[str]:
    sentences = [
        _(
            "The controls for each rater were practice items (%(practice)d), attention checks "
            "(%(check)d), random decoys (%(decoy)d) and hidden repeats (up to %(repeats)d).",
            repeats=design.repeats,
            **{role: sample.roles.get(role, 0) for role in ("practice", "check", "decoy")},
        )
    ]
    if 0 < design.break_every < sample.turns - sample.roles.get("practice", 0):
        sentences.append(_("A break came after every %(n)d items.", n=design.break_every))
    if rules := design.exclusions.describe():
        faults = _("; or ").join(rules)
        sentences.append(_("Rules set beforehand exclude a rater who %(faults)s.", faults=faults))
    return sentences

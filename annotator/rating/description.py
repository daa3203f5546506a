"""A study's design in sentences, for its overview and for the report's methods paragraph."""

from collections.abc import Mapping

from annotator.rating.designs import RatingDesign
from annotator.rating.questionnaires import describe_questionnaires
from annotator.rating.tables import FrozenSample
from annotator.stimuli.stimulus import STIMULI
from assessment.design.ordering import minutes_for
from assessment.design.sampling import FACTOR_NAMES
from assessment.language import N_, ngettext
from assessment.language import gettext as _
from assessment.titles import title

_CONTROLS = {
    "practice": N_("practice items (%(count)d)"),
    "check": N_("attention checks (%(count)d)"),
    "decoy": N_("random decoys (%(count)d)"),
    "repeat": N_("hidden repeats (up to %(count)d)"),
}


def describe(design: RatingDesign, sample: FrozenSample) -> list[str]:
    caveats = map(_, STIMULI.load(sample.kind).caveats)
    drawn = [*design.protocol.describe(), *_sample(design, sample)]
    asked = [*_controls(design, sample), *describe_questionnaires(design)]
    return [*drawn, *_allocation(design), *caveats, *asked]


def describe_blank(blank: Mapping[str, int]) -> list[str]:
    counts = ", ".join(f"{title(method)}: {count}" for method, count in blank.items())
    said = _(
        "Blank maps are their method's failure, and stay in the sample (%(counts)s).", counts=counts
    )
    return [said] if blank else []


def items_for_a_rater(design: RatingDesign, sample: FrozenSample) -> str:
    """One number, or two where the main items do not divide evenly among the raters."""
    controls = sum(count for role, count in sample.roles.items() if role != "main")
    fewest, spare = divmod(sample.roles["main"] * (design.raters_per_item or 0), design.raters)
    if not spare or design.arms != "none" or design.protocol.steps > 1:
        return str(sample.turns)
    least = min(sample.turns, controls + fewest + design.repeats)
    return f"{least}–{least + 1}"


def falls_short_for_prolific(design: RatingDesign, sample: FrozenSample) -> bool:
    """From five minutes on, Prolific allows a rejection only after two failed checks."""
    checks = sample.roles.get("check", 0)
    is_too_strict = checks == 1 or (checks > 1 and design.exclusions.max_failed_checks == 0)
    return is_too_strict and minutes_for(design, sample.turns) >= 5


def _sample(design: RatingDesign, sample: FrozenSample) -> list[str]:
    varied = [factor for factor in design.balance if len(sample.balance[factor]) > 1]
    count = sample.roles["main"]
    drawn = ngettext(
        "%(num)d main item was drawn at random.", "%(num)d main items were drawn at random.", count
    )
    if design.paired or design.without_explanation:
        drawn = _(
            "Predictions were drawn at random, and their versions make %(count)d main items.",
            count=count,
        )
    sentences = [drawn]
    if varied:
        factors = ", ".join(_(FACTOR_NAMES[factor]) for factor in varied)
        sentences.append(_("The draw aimed at balance by %(factors)s.", factors=factors))
    if "correct" in varied:
        share = 100 * design.correct_share
        sentences.append(_("It asked for %(share)g%% right predictions.", share=share))
    return sentences + sample.remarks


def _allocation(design: RatingDesign) -> list[str]:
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
    if design.arms != "none":
        return [*sentences, *_arms(design)]
    if design.paired:
        sentences.append(_("Each prediction appeared under every method."))
    if design.without_explanation:
        sentences.append(_("Each prediction also appeared without its explanation."))
    if not design.once_per_prediction:
        sentences.append(_("A rater could meet a prediction under several methods or layers."))
    elif design.paired or design.without_explanation:
        sentences.append(_("These versions were counterbalanced, and no rater met two of them."))
    return sentences


def _arms(design: RatingDesign) -> list[str]:
    sentences = [_("Each participant was in one arm, randomised in blocks and never told which.")]
    if design.arms == "method":
        sentences.append(_("Each method had an arm."))
    if design.without_explanation:
        sentences.append(_("One arm saw no explanations."))
    joining = _(
        "A newcomer went to an arm with the fewest people, not counting those who had withdrawn, "
        "been revoked or timed out."
    )
    return [*sentences, joining]


def _controls(design: RatingDesign, sample: FrozenSample) -> list[str]:
    counts = {**sample.roles, "repeat": design.repeats}
    met = [_(words, count=counts[role]) for role, words in _CONTROLS.items() if counts.get(role)]
    controls = ", ".join(met) or _("none")
    sentences = [_("The controls for each rater were: %(controls)s.", controls=controls)]
    if 0 < design.break_every < design.protocol.longest_stretch(sample.turns, sample.roles):
        sentences.append(
            ngettext(
                "A break came after every item.",
                "A break came after every %(num)d items.",
                design.break_every,
            )
        )
    in_force = design.exclusions.within(checks=sample.roles.get("check", 0), repeats=design.repeats)
    if rules := in_force.describe():
        faults = _("; or ").join(rules)
        sentences.append(_("Rules set beforehand exclude a rater who %(faults)s.", faults=faults))
    return sentences

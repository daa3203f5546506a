"""What a rating study can find, and which of its figures it cannot give, before anyone works."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from annotator.core.errors import UserError
from annotator.rating.basis import Basis
from annotator.rating.designs import RatingDesign
from assessment.design.planning import DEFAULT_EFFECT, default_sds
from assessment.design.primary import Primary
from assessment.design.sampling import FACTOR_NAMES
from assessment.errors import FitError
from assessment.language import gettext as _

if TYPE_CHECKING:
    from assessment.design.forecast import Forecast

_FIGURES = ("power", "raters_for_80", "detectable_effect")


@dataclass(frozen=True, kw_only=True)
class Outlook:
    raters: int
    obstacles: list[str]
    primary: Primary | None = None
    effect: float | None = None
    sds: dict[str, float] = field(default_factory=dict)
    power: float | None = None
    raters_for_80: int | None = None
    detectable_effect: float | None = None
    #: Numbers of raters, and the power with each.
    curve: list[tuple[int, float]] = field(default_factory=list)
    #: Why a figure above is missing, by its name.
    reasons: dict[str, str] = field(default_factory=dict)

    @property
    def keyed(self) -> dict[str, Any]:
        figures = {name: getattr(self, name) for name in _FIGURES}
        return {
            **figures,
            **{f"{name}_reason": why for name, why in self.reasons.items()},
            "primary": self.primary and self.primary._asdict(),
            "effect": self.effect,
            "raters": self.raters,
            "sd": {term.replace(":", "_"): sd for term, sd in self.sds.items()},
            "curve": [{"raters": raters, "power": power} for raters, power in self.curve],
            "obstacles": self.obstacles,
        }


def width_of(design: RatingDesign, primary: Primary) -> float:
    """The range of the primary outcome."""
    [question] = [q for q in design.protocol.every_question if q.name == primary.question]
    scores = (0.0, 1.0) if primary.is_accuracy else question.scale().scores or (0.0,)
    return max(scores) - min(scores)


def check_effect(design: RatingDesign, primary: Primary, effect: float) -> None:
    width = width_of(design, primary)
    if not 0 < effect <= width:
        raise UserError(
            _(
                "The effect is a difference on the scale of “%(question)s”, above 0 and at most "
                "%(width)g.",
                question=primary.question,
                width=width,
            )
        )


def outlook_of(
    design: RatingDesign, basis: Basis, seed: int, effect: float | None = None
) -> Outlook:
    outlook = Outlook(raters=design.raters, obstacles=obstacles_of(design, basis, seed))
    if (primary := basis.primary) is None or not (width := width_of(design, primary)):
        why = _("the design has no two methods, layers, models or conditions to compare by a score")
        return replace(outlook, reasons=dict.fromkeys(_FIGURES, why))
    if effect is None:
        effect = design.plan.effect or round(DEFAULT_EFFECT * width, 9)
    check_effect(design, primary, effect)
    sds = default_sds(width, is_accuracy=primary.is_accuracy) | design.plan.sd.by_term()
    forecast = _forecast(design, basis, primary, sds, seed)
    needed, reasons = forecast.raters_needed(effect), {}
    power = detectable = None
    if needed is None:
        reasons["raters_for_80"] = _("no number is enough without more items or pages")
    try:
        precision = forecast.precision(design.raters)
        power, detectable = precision.power(effect), precision.detectable()
        if detectable and detectable > width:
            detectable = None
            reasons["detectable_effect"] = _("no difference on this scale is large enough")
    except FitError as error:
        reasons["power"] = reasons["detectable_effect"] = str(error)
    return replace(
        outlook,
        primary=primary,
        effect=effect,
        sds=sds,
        power=power,
        raters_for_80=needed,
        detectable_effect=detectable,
        curve=forecast.curve(effect, needed),
        reasons=reasons,
    )


def _forecast(
    design: RatingDesign, basis: Basis, primary: Primary, sds: dict[str, float], seed: int
) -> "Forecast":
    # Pages that plan nothing must not wait for SciPy to be imported.
    from assessment.design.forecast import Forecast

    return Forecast(design, basis.layout, primary, sds, seed)


def obstacles_of(design: RatingDesign, basis: Basis, seed: int) -> list[str]:
    """A sentence for each of its own figures that the design cannot give."""
    obstacles, versions = [], basis.layout.versions
    if design.raters_per_item == 1:
        obstacles.append(
            _("No item will have two raters, so α will be undefined. Give each item two or more.")
        )
    elif design.raters <= versions:
        obstacles.append(
            _(
                "No item will have two raters, so α will be undefined. Plan %(needed)d raters or "
                "more: two for each version of a prediction.",
                needed=2 * versions,
            )
        )
    if not basis.has_truth and any(q.has_right_answer for q in design.protocol.every_question):
        obstacles.append(_("The runs have no ground truth, so verdicts will have no accuracy."))
    if basis.primary is None:
        return obstacles
    try:
        allocation = _forecast(design, basis, basis.primary, {}, seed).allocation(design.raters)
    except FitError as error:
        return [*obstacles, _("The primary contrast will have no interval: %(why)s.", why=error)]
    if allocation.confounded:
        obstacles.append(
            _(
                "What is compared also differs in: %(factors)s. The report cannot say which makes "
                "the difference.",
                factors=", ".join(_(FACTOR_NAMES.get(f, f)) for f in allocation.confounded),
            )
        )
    return obstacles

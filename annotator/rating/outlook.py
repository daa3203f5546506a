"""What a rating study can find, and which of its figures it cannot give, before anyone works."""

from dataclasses import dataclass, field, replace
from typing import Any

from annotator.core.errors import UserError
from annotator.rating.basis import Basis
from annotator.rating.designs import RatingDesign
from assessment.design.planning import DEFAULT_EFFECT
from assessment.design.primary import Primary
from assessment.design.sampling import FACTOR_NAMES
from assessment.errors import FitError
from assessment.language import gettext as _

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


def check_effect(design: RatingDesign, primary: Primary, effect: float) -> None:
    width = design.protocol.width(primary)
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
    if (primary := basis.primary) is None or not (width := design.protocol.width(primary)):
        why = _("the design has no two methods, layers, models or conditions to compare by a score")
        return replace(outlook, reasons=dict.fromkeys(_FIGURES, why))
    if effect is None:
        effect = design.plan.effect or round(DEFAULT_EFFECT * width, 9)
    check_effect(design, primary, effect)
    forecaster, given = design.protocol.forecaster(primary), design.plan.sd.by_term()
    sds = {term: given.get(term, sd) for term, sd in forecaster.default_sds(width, primary).items()}
    forecast = forecaster(design, basis.layout, primary, sds, seed)
    needed, reasons = forecast.raters_needed(effect), {}
    power = detectable = None
    if needed is None:
        reasons["raters_for_80"] = _("no number is enough without more items or pages")
    try:
        precision = forecast.precision(design.raters, effect)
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


def obstacles_of(design: RatingDesign, basis: Basis, seed: int) -> list[str]:
    """A sentence for each of its own figures that the design cannot give."""
    # A task with a question of its own is not after agreement.
    obstacles = [] if design.protocol.primary else _to_agreement(design, basis)
    if basis.primary is None:
        return obstacles
    forecaster = design.protocol.forecaster(basis.primary)
    try:
        confounded = forecaster(design, basis.layout, basis.primary, {}, seed).confounded()
    except FitError as error:
        return [*obstacles, _("The primary contrast will have no interval: %(why)s.", why=error)]
    if confounded:
        obstacles.append(
            _(
                "What is compared also differs in: %(factors)s. The report cannot say which makes "
                "the difference.",
                factors=", ".join(_(FACTOR_NAMES.get(f, f)) for f in confounded),
            )
        )
    return obstacles


def _to_agreement(design: RatingDesign, basis: Basis) -> list[str]:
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
    return obstacles

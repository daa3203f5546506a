"""What a rating study can find, and which of its figures it cannot give, before anyone works."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from annotator.rating.aims import Aim, aim_of, crowd_for
from annotator.rating.basis import Basis
from annotator.rating.designs import RatingDesign
from assessment.design.primary import Primary
from assessment.design.sampling import FACTOR_NAMES
from assessment.errors import FitError
from assessment.language import gettext as _

_FIGURES = ("power", "raters_for_80", "detectable_effect")
# Larger samples that are tried in a shortfall, and the most items in one.
_MULTIPLES, _LARGEST = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48), 500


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


def outlook_of(
    design: RatingDesign, basis: Basis, seed: int, effect: float | None = None
) -> Outlook:
    outlook = Outlook(raters=design.raters, obstacles=obstacles_of(design, basis, seed))
    if (aim := aim_of(design, basis.primary, seed, effect)) is None:
        why = _("the design has no two methods, layers, models or conditions to compare by a score")
        return replace(outlook, reasons=dict.fromkeys(_FIGURES, why))
    forecast, effect = aim.forecast(basis.layout), aim.effect
    needed, reasons = forecast.raters_needed(effect), {}
    power = detectable = None
    if needed is None:
        reasons["raters_for_80"] = _("no number is enough without more items or pages")
    try:
        power = forecast.precision(design.raters, effect).power(effect)
        detectable = forecast.detectable(design.raters)
        if detectable and detectable > design.protocol.width(aim.primary):
            detectable = None
            reasons["detectable_effect"] = _("no difference on this scale is large enough")
    except FitError as error:
        reasons["power"] = reasons["detectable_effect"] = str(error)
    return replace(
        outlook,
        primary=aim.primary,
        effect=effect,
        sds=aim.sds,
        power=power,
        raters_for_80=needed,
        detectable_effect=detectable,
        curve=forecast.curve(effect, needed),
        reasons=reasons,
    )


def obstacles_of(design: RatingDesign, basis: Basis, seed: int) -> list[str]:
    """A sentence for each of its own figures that the design cannot give."""
    # A task with a question of its own is after a difference, not agreement.
    obstacles = [] if design.protocol.primary else _to_agreement(design, basis)
    if (aim := aim_of(design, basis.primary, seed)) is None:
        return obstacles
    forecast = aim.forecast(basis.layout)
    try:
        power = forecast.precision(design.raters, aim.effect).power(aim.effect)
    except FitError as error:
        return [*obstacles, _("The primary contrast will have no interval: %(why)s.", why=error)]
    if confounded := forecast.confounded():
        obstacles.append(" ".join(_to_separate(design, aim, confounded)))
    if not forecast.is_enough(design.raters, aim.effect):
        needed = forecast.raters_needed(aim.effect)
        obstacles.append(" ".join(_to_power(aim, basis, power, needed)))
    return obstacles


def _to_separate(design: RatingDesign, aim: Aim, confounded: Sequence[str]) -> Iterator[str]:
    """What else differs between the two levels, and what would part it from them."""
    yield _(
        "What is compared also differs in: %(factors)s. The report cannot say which makes the "
        "difference.",
        factors=", ".join(_(FACTOR_NAMES.get(f, f)) for f in confounded),
    )
    if {"method", "layer", "model"}.intersection(confounded):
        yield _("To separate them, use runs that explain both sides alike in that respect.")
    elif aim.primary.factor == "method" and not design.paired:
        yield _(
            "To separate them, show each prediction under every method (paired), or draw more "
            "items."
        )
    else:
        yield _("To separate them, draw more items.")


def _to_power(aim: Aim, basis: Basis, power: float, needed: int | None) -> Iterator[str]:
    """How far the power falls short, and what would make up for it."""
    yield _(
        "The power to find a difference of %(effect)g is %(power)s, where 80%% is usual.",
        effect=aim.effect,
        power=percentage(power),
    )
    layout, crowd = basis.layout, crowd_for(aim.design, basis.layout)
    if needed:
        yield _("With this sample, that takes %(needed)d raters.", needed=needed)
    if needed and needed <= crowd:
        return
    items, pages = layout.size
    yield _(
        "The sample has %(items)d items from %(pages)d pages or documents.",
        items=items,
        pages=pages,
    )
    counts = [count for count in _MULTIPLES if count * items <= _LARGEST]
    place = bisect_left(counts, True, key=lambda n: aim.is_reached(layout.times(n), crowd))
    if place < len(counts):
        yield _(
            "About %(items)d items from %(pages)d pages or documents would be enough, with "
            "%(raters)d raters.",
            items=counts[place] * items,
            pages=counts[place] * pages,
            raters=crowd,
        )
    elif not needed:
        yield _("No number of raters is enough without many more pages or documents.")
    if basis.room <= items:
        yield _("The runs give no more, so explain more pages.")
    else:
        yield _("The runs can give %(room)d items.", room=basis.room)


def percentage(power: float) -> str:
    """Rounded down, so that 79.6% does not pass for enough."""
    return f"{min(int(100 * power), 99)}%"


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

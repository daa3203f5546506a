"""What a design's plan aims at: an effect on its primary contrast, under certain variances."""

from typing import TYPE_CHECKING, NamedTuple

from annotator.core.errors import UserError
from annotator.rating.designs import RatingDesign
from assessment.design.layout import SampleLayout
from assessment.design.planning import DEFAULT_EFFECT
from assessment.design.primary import Primary
from assessment.language import gettext as _

if TYPE_CHECKING:
    from assessment.design.forecast import Forecast

_CROWD, _FOR_EACH_VERSION = 40, 20


class Aim(NamedTuple):
    design: RatingDesign
    primary: Primary
    effect: float
    sds: dict[str, float]
    seed: int

    def forecast(self, layout: SampleLayout) -> "Forecast":
        forecaster = self.design.protocol.forecaster(self.primary)
        return forecaster(self.design, layout, self.primary, self.sds, self.seed)

    def is_reached(self, layout: SampleLayout, raters: int) -> bool:
        return self.forecast(layout).is_enough(raters, self.effect)


def crowd_for(design: RatingDesign, layout: SampleLayout) -> int:
    """As many raters as a study can be expected to recruit."""
    return max(_CROWD, layout.versions * max(_FOR_EACH_VERSION, design.raters_per_item or 0))


def aim_of(
    design: RatingDesign, primary: Primary | None, seed: int, effect: float | None = None
) -> Aim | None:
    """`None` if there is nothing to compare. `effect` stands in for the plan's."""
    if primary is None or not (width := design.protocol.width(primary)):
        return None
    if effect is None:
        effect = design.plan.effect or round(DEFAULT_EFFECT * width, 9)
    check_effect(design, primary, effect)
    usual = design.protocol.forecaster(primary).default_sds(width, primary)
    given = design.plan.sd.by_term()
    return Aim(design, primary, effect, {t: given.get(t, sd) for t, sd in usual.items()}, seed)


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

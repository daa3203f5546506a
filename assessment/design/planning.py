"""What a design says of its analysis: the primary contrast, the effect to find, and variances."""

from typing import Annotated, Literal

from pydantic import Field

from assessment.settings import Frozen, Text

Compared = Literal["method", "layer", "model", "condition"]
_Sd = Annotated[float | None, Field(ge=0, le=1e6)]

#: The effect to plan for, as a share of the scale's range.
DEFAULT_EFFECT = 0.1
#: The share of a pairwise study's trials in which equal rivals are expected to tie.
TIES, MOST_TIES = 0.15, 0.99
# As shares of the range, for scores and for accuracies. docs/planning.md says where they are from.
_DEFAULT_SDS = {
    "rater": (0.05, 0.03),
    "rater:factor": (0.07, 0.03),
    "page": (0.10, 0.25),
    "page:factor": (0.07, 0.10),
    "item": (0.10, 0.15),
    "residual": (0.28, 0.39),
}


def default_sds(width: float, *, is_accuracy: bool) -> dict[str, float]:
    return {
        term: round(width * (of_accuracy if is_accuracy else of_score), 9)
        for term, (of_score, of_accuracy) in _DEFAULT_SDS.items()
    }


class Spreads(Frozen):
    """Standard deviations in the score's units. One that is not given has its default."""

    rater: _Sd = None
    rater_factor: _Sd = None
    page: _Sd = None
    page_factor: _Sd = None
    item: _Sd = None
    residual: float | None = Field(default=None, gt=0, le=1e6)

    def by_term(self) -> dict[str, float]:
        return {name.replace("_", ":"): sd for name, sd in self if sd is not None}


class Planning(Frozen):
    """docs/planning.md explains each key."""

    question: Text = ""
    factor: Compared | None = None
    contrast: tuple[Text, ...] = Field(default=(), max_length=2)
    effect: float | None = Field(default=None, gt=0, le=1e6)
    sd: Spreads = Spreads()
    #: In place of `TIES`.
    ties: float | None = Field(default=None, ge=0, le=MOST_TIES)
    #: Where `sd` comes from, in words.
    source: Text = ""
    #: A study from which to take `sd`, `ties` and `source`. Saving does so, and clears this.
    pilot: Text = ""
    #: Whether they were filled in that way.
    piloted: bool = False

    @property
    def expected_ties(self) -> float:
        return TIES if self.ties is None else self.ties

"""A number that is typed."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from assessment.language import N_
from assessment.language import gettext as _
from assessment.questions.question import Question
from assessment.records import Scale

# Within these, a browser counts steps exactly too.
_LARGEST, _MOST_DECIMALS = 10**9, 6
_NUMBER = re.compile(r"-?[0-9]{1,10}(\.[0-9]{1,6})?")

End = Annotated[float, Field(ge=-_LARGEST, le=_LARGEST)]


def _exact(number: float) -> Decimal:
    return Decimal(str(number)).normalize()


class NumberQuestion(Question):
    """Its ends catch a slip of the hand, and give a plan the size of the scale."""

    kind: str = "number"
    min: End = 0
    max: End
    step: float = Field(default=1, gt=0)

    kind_title: ClassVar[str] = N_("A number")

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.min >= self.max:
            raise ValueError(_("The maximum must be greater than the minimum."))
        if self.decimals > _MOST_DECIMALS:
            raise ValueError(_("Give numbers with at most %(most)d decimals.", most=_MOST_DECIMALS))
        if not self._is_on_step(_exact(self.max)):
            raise ValueError(_("Whole steps must lead from the minimum to the maximum."))
        return self

    @property
    def written(self) -> dict[str, str]:
        """The ends and the step, in plain digits."""
        return {key: f"{_exact(getattr(self, key)):f}" for key in ("min", "max", "step")}

    @property
    def decimals(self) -> int:
        return max(len(text.partition(".")[2]) for text in self.written.values())

    def _is_on_step(self, number: Decimal) -> bool:
        return not (number - _exact(self.min)) % _exact(self.step)

    def accepts(self, answer: str, options: Sequence[str]) -> bool:
        if not _NUMBER.fullmatch(answer):
            return False
        return self.min <= float(answer) <= self.max and self._is_on_step(Decimal(answer))

    def rule(self) -> str:
        if self.step == 1 and not self.decimals:
            return _("A whole number from %(min)s to %(max)s.", **self.written)
        return _("A number from %(min)s to %(max)s, in steps of %(step)s.", **self.written)

    def scale(self) -> Scale:
        return Scale(
            key=self.name,
            title=self.prompt,
            level="interval",
            kind="number",
            ends=(self.min, self.max),
            is_typed=self.kind == "number",
        )

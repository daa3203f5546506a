"""Any number of a few answers."""

import json
from collections.abc import Sequence
from typing import ClassVar, Self

from pydantic import Field, model_validator

from assessment.language import N_
from assessment.language import gettext as _
from assessment.questions.choice import MAX_CHOICES, Choice
from assessment.questions.question import Question
from assessment.records import Scale
from assessment.settings import require_distinct


class SeveralQuestion(Question):
    """An answer has a line for each value that was ticked."""

    kind: str = "several"
    choices: tuple[Choice, ...] = Field(min_length=2, max_length=MAX_CHOICES)
    #: How many may be ticked, if not all.
    most: int | None = Field(default=None, ge=1)

    kind_title: ClassVar[str] = N_("Several choices")

    @model_validator(mode="after")
    def _check_choices(self) -> Self:
        require_distinct(self.numbered())
        if any(choice.score is not None for choice in self.choices):
            raise ValueError(_("Where several can be ticked, a choice has no score."))
        if any(len(value.splitlines()) > 1 for value in self.numbered()):
            raise ValueError(_("Write each choice's value on one line."))
        return self

    @property
    def most_ticked(self) -> int:
        return min(self.most or MAX_CHOICES, len(self.choices))

    def numbered(self, options: Sequence[str] = ()) -> list[str]:
        return [choice.value for choice in self.choices]

    def accepts(self, answer: str, options: Sequence[str]) -> bool:
        return len(self._ticked(answer)) == answer.count("\n") + 1 <= self.most_ticked

    def rule(self) -> str:
        if self.most_ticked < len(self.choices):
            return _("Tick up to %(most)d.", most=self.most_ticked)
        return _("Tick all that apply.")

    def decode(self, answer: str, labels: Sequence[str]) -> str:
        return json.dumps(self._ticked(answer), ensure_ascii=False)

    def texts(self) -> list[str]:
        return [self.prompt, *(text for choice in self.choices for text in choice.texts)]

    def _ticked(self, answer: str) -> list[str]:
        """In the order of the choices, so that equal answers are equal text."""
        lines = answer.split("\n")
        return [value for value in self.numbered() if value in lines]

    def scale(self) -> Scale:
        labels = tuple(self.numbered())
        return Scale(key=self.name, title=self.prompt, labels=labels, level="nominal", kind="set")

"""One of a few answers: the points of a scale, or categories."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from assessment.files.tables import to_number
from assessment.language import gettext as _
from assessment.questions.question import Question
from assessment.records import Scale
from assessment.settings import Frozen, Name, Text, require_distinct

MAX_CHOICES = 9  # one digit key each


class Choice(Frozen):
    """One point of a scale. `value` is stored; `label` replaces it on the button."""

    value: Name
    label: Text = ""
    anchor: Text = ""
    score: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_value(cls, given: object) -> object:
        return {"value": given} if isinstance(given, str | int | float) else given


class ChoiceQuestion(Question):
    """Its choices go from low to high, unless the level is nominal."""

    kind: str = "choice"
    choices: tuple[Choice, ...] = Field(min_length=2, max_length=MAX_CHOICES)
    level: Literal["nominal", "ordinal", "interval"] = "ordinal"
    #: A verdict is held against the run's truth. Reports split the raters by their group.
    use: Literal["answer", "verdict", "group"] = "answer"

    @model_validator(mode="before")
    @classmethod
    def _default_use(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("name") in ("verdict", "group"):
            return {"use": given["name"], **given}
        return given

    @model_validator(mode="after")
    def _check_choices(self) -> Self:
        require_distinct(self.numbered())
        if len({choice.score is None for choice in self.choices}) > 1:
            raise ValueError(_("Give every choice a score, or none of them."))
        return self

    def numbered(self, options: Sequence[str] = ()) -> list[str]:
        return [choice.value for choice in self.choices]

    def right_answer(self, *, correct: bool | None, expected: str | None) -> str | None:
        if self.use != "verdict" or correct is None or not {"right", "wrong"} <= {*self.numbered()}:
            return None
        return "right" if correct else "wrong"

    def scale(self) -> Scale:
        """Unscored points of an ordered scale stand for their numbers, or else for their ranks."""
        labels = self.numbered()
        if self.level == "nominal":
            return Scale(key=self.name, title=self.prompt, labels=tuple(labels), level=self.level)
        scores = [choice.score for choice in self.choices]
        if None in scores:
            scores = [to_number(label) for label in labels]
        if None in scores:
            scores = [float(rank) for rank in range(1, len(labels) + 1)]
        score_of = {label: score or 0 for label, score in zip(labels, scores, strict=True)}
        return Scale(
            key=self.name,
            title=self.prompt,
            labels=tuple(sorted(labels, key=score_of.__getitem__)),
            scores=tuple(sorted(score_of.values())),
            level=self.level,
        )

    def texts(self) -> list[str]:
        return [self.prompt, *(text for c in self.choices for text in (c.label, c.anchor))]

"""One of a few answers: the points of a scale, or categories."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, ValidatorFunctionWrapHandler, model_validator

from assessment.errors import AssessmentError
from assessment.files.tables import to_number
from assessment.language import N_
from assessment.language import gettext as _
from assessment.questions.question import KEYS, Question
from assessment.records import Scale
from assessment.settings import Frozen, Name, Text, require_distinct

MAX_CHOICES = len(KEYS)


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

    @property
    def texts(self) -> tuple[str, str]:
        return self.label, self.anchor


class ChoiceQuestion(Question):
    """Its choices go from low to high, unless the level is nominal."""

    kind: str = "choice"
    choices: tuple[Choice, ...] = Field(min_length=2, max_length=MAX_CHOICES)
    level: Literal["nominal", "ordinal", "interval"] = "ordinal"
    #: A verdict is held against the run's truth. Reports split the raters by their group.
    use: Literal["answer", "verdict", "group"] = "answer"

    kind_title: ClassVar[str] = N_("One choice, or a scale")

    @model_validator(mode="before")
    @classmethod
    def _default_use(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("name") in ("verdict", "group"):
            return {"use": given["name"], **given}
        return given

    @model_validator(mode="wrap")
    @classmethod
    def _default_subject(cls, given: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        """A verdict is about the prediction."""
        question = validate(given)
        is_verdict = isinstance(given, dict) and question.has_right_answer
        return validate({"about_explanation": False, **given}) if is_verdict else question

    @model_validator(mode="after")
    def _check_choices(self) -> Self:
        require_distinct(self.numbered())
        if len({choice.score is None for choice in self.choices}) > 1:
            raise ValueError(_("Give every choice a score, or none of them."))
        return self

    def require_plain_scores(self) -> None:
        """Ranks would move the numbers, and put a last “Don't know” at the top of the scale.

        Only a draft is held to this, since a study that has opened must still load.
        """
        are_numbers = {to_number(value) is not None for value in self.numbered()}
        if self.level != "nominal" and self.choices[0].score is None and len(are_numbers) > 1:
            raise AssessmentError(
                _(
                    "The answers to “%(prompt)s” mix numbers and words. Give each a score. In "
                    "place of an answer such as “Don't know”, make the question optional.",
                    prompt=self.prompt,
                )
            )

    def require_verdicts(self) -> None:
        if self.use == "verdict" and not self.has_right_answer:
            raise AssessmentError(
                _(
                    "To be held against the truth, “%(name)s” needs the answers “right” and "
                    "“wrong”. Give your own words as their labels (“Shown as”).",
                    name=self.name,
                )
            )

    def numbered(self, options: Sequence[str] = ()) -> list[str]:
        return [choice.value for choice in self.choices]

    def by_key(self, options: Sequence[str] = ()) -> dict[str, str]:
        """On a scale from 0 to 9 or 10, each digit gives the point of that name."""
        values = self.numbered()
        keys = "0123456789X" if values[:10] == list("0123456789") else KEYS
        return dict(zip(keys, values, strict=False))

    @property
    def is_row(self) -> bool:
        """Whether its points can stand side by side, with words only at the ends and the middle."""
        last = len(self.choices) - 1
        anchored = {place for place, choice in enumerate(self.choices) if choice.anchor}
        are_short = all(len(choice.label or choice.value) <= 3 for choice in self.choices)
        return last >= 5 and are_short and anchored <= {0, last / 2, last}

    def right_answer(self, *, correct: bool | None, expected: str | None) -> str | None:
        if self.use != "verdict" or correct is None or not {"right", "wrong"} <= {*self.numbered()}:
            return None
        return "right" if correct else "wrong"

    def scale(self) -> Scale:
        """Unscored points of an ordered scale stand for their numbers, or else for their ranks."""
        labels = self.numbered()
        scores = [choice.score for choice in self.choices]
        # The ranks of “right, wrong, unclear” would put a wrong answer above a right one.
        is_jumbled = self.has_right_answer and (labels[0], labels[-1]) != ("wrong", "right")
        if self.level == "nominal" or (is_jumbled and None in scores):
            return Scale(key=self.name, title=self.prompt, labels=tuple(labels), level="nominal")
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
        return [self.prompt, *(text for choice in self.choices for text in choice.texts)]

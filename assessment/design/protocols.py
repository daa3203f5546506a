"""A protocol as data: what raters read, what they are shown and what they are asked."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from assessment.errors import AssessmentError
from assessment.language import gettext as _

MAX_CHOICES = 9  # one digit key each

Text = Annotated[
    str, Field(max_length=20_000), AfterValidator(lambda text: unicodedata.normalize("NFC", text))
]
Name = Annotated[Text, Field(min_length=1, max_length=200)]


class Frozen(BaseModel):
    """Part of a design: it cannot change, and a misspelt key is an error."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
    )


def require_distinct(names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(_("“%(name)s” is used twice; give each its own name.", name=name))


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


class Condition(Frozen):
    question: Name
    value: Name


class Question(Frozen):
    """A question and its scale, from low to high unless the level is nominal."""

    name: Name
    prompt: Annotated[Text, Field(min_length=1)]
    choices: tuple[Choice, ...] = Field(min_length=2, max_length=MAX_CHOICES)
    level: Literal["nominal", "ordinal", "interval"] = "ordinal"
    about_explanation: bool = True
    only_if: Condition | None = None

    @model_validator(mode="after")
    def _check_choices(self) -> Self:
        require_distinct(self.values)
        if len({choice.score is None for choice in self.choices}) > 1:
            raise ValueError(_("Give every choice a score, or none of them."))
        return self

    @property
    def values(self) -> list[str]:
        return [choice.value for choice in self.choices]

    @property
    def is_verdict(self) -> bool:
        """Whether its answers can be held against the correctness of the prediction."""
        return self.name == "verdict" and {"right", "wrong"} <= set(self.values)

    def applies(self, answers: Mapping[str, str]) -> bool:
        return self.only_if is None or answers.get(self.only_if.question) == self.only_if.value


class Protocol(Frozen):
    """`region` is outlined on a map; `top_words` of a field's explanation are marked."""

    title: Name
    instructions: Text
    questions: tuple[Question, ...] = Field(min_length=1, max_length=20)
    region: Literal["truth", "prediction", "none"] = "truth"
    top_words: int = Field(default=5, ge=1, le=50)

    @model_validator(mode="after")
    def _check_conditions(self) -> Self:
        require_distinct(question.name for question in self.questions)
        earlier: set[tuple[str, str]] = set()
        for question in self.questions:
            condition = question.only_if
            if condition and (condition.question, condition.value) not in earlier:
                raise ValueError(
                    _(
                        "“%(name)s” depends on the answer “%(value)s” to “%(question)s”, "
                        "which no earlier question offers.",
                        name=question.name,
                        value=condition.value,
                        question=condition.question,
                    )
                )
            earlier.update((question.name, value) for value in question.values)
        return self

    def asked(self, *, explained: bool) -> list[Question]:
        """The questions put for an item with, or without, its explanation."""
        return [q for q in self.questions if explained or not q.about_explanation]


def check_answers(questions: Iterable[Question], answers: Mapping[str, str]) -> None:
    """Require one offered answer to each question that applies, and to no other."""
    due = [question for question in questions if question.applies(answers)]
    for question in due:
        if answers.get(question.name) not in question.values:
            raise AssessmentError(_("Choose an answer to “%(prompt)s”", prompt=_(question.prompt)))
    if len(answers) > len(due):
        raise AssessmentError(_("There is an answer to a question that was not asked."))

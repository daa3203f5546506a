"""Questions without a stimulus, asked before the items, after them, or both times."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from assessment.factors import WITHOUT_EXPLANATION
from assessment.language import gettext as _
from assessment.questions.choice import Choice
from assessment.questions.question import AnyQuestion, Question, check_questions
from assessment.records import Scale
from assessment.settings import Frozen, Name, Text, require_distinct

#: The role of a questionnaire's trial, and of its judgments.
QUESTIONNAIRE = "questionnaire"
#: The stage of such a trial, by when it comes.
STAGES = {"before": -1, "after": 1}


class Questionnaire(Frozen):
    name: Name
    title: Text = ""
    instructions: Text = ""
    when: Literal["before", "after", "both"] = "after"
    #: Shorthand, which is handed to each question that has neither a kind nor choices.
    choices: tuple[Choice, ...] = Field(default=(), exclude=True)
    questions: tuple[AnyQuestion, ...] = Field(min_length=1, max_length=50)

    @model_validator(mode="before")
    @classmethod
    def _fill_in_questions(cls, given: Any) -> Any:
        if not isinstance(given, dict) or not isinstance(given.get("questions"), list | tuple):
            return given
        questions = []
        for question in given["questions"]:
            if isinstance(question, dict):
                question = {"about_explanation": False, **question}
                if given.get("choices") and "kind" not in question:
                    question.setdefault("choices", given["choices"])
            questions.append(question)
        return {**given, "choices": (), "questions": questions}

    @model_validator(mode="after")
    def _check_questions(self) -> Self:
        check_questions(self.questions)
        for question in self.questions:
            if question.reversed and not question.summed:
                cause = _("“%(name)s” is reversed, so name its summed scale.", name=question.name)
                raise ValueError(cause)
            if question.summed and question.scale().bounds is None:
                cause = _("“%(name)s” gives no number, so it cannot be summed.", name=question.name)
                raise ValueError(cause)
            if question.has_right_answer:
                cause = _("“%(name)s” has no prediction to be a verdict on.", name=question.name)
                raise ValueError(cause)
        return self

    def asked(self, when: str, arm: str) -> list[Question]:
        """An arm that sees no explanations is not asked about them, and may be asked nothing."""
        if self.when not in (when, "both"):
            return []
        asked = [q for q in self.questions if arm != WITHOUT_EXPLANATION or not q.about_explanation]
        return asked if any(question.applies({}) for question in asked) else []

    def scales(self) -> list[Scale]:
        return [replace(q.scale(), summed=q.summed, is_reversed=q.reversed) for q in self.questions]


class Around(NamedTuple):
    """How many of a rater's turns, at either end, are questionnaires. They count as no items."""

    before: int
    after: int

    @classmethod
    def of(cls, questionnaires: Sequence[Questionnaire], arm: str) -> Self:
        return cls(*(sum(bool(q.asked(when, arm)) for q in questionnaires) for when in STAGES))

    def items(self, turns: int, first: int | None = None) -> int:
        """The items among so many turns, or among the `first` of those."""
        every = turns - self.before - self.after
        return every if first is None else min(max(first - self.before, 0), every)


def check_questionnaires(
    questionnaires: Sequence[Questionnaire], others: Iterable[Question]
) -> None:
    """Raise ValueError unless they fit each other, and the `others` that a design asks."""
    require_distinct(each.name for each in questionnaires)
    for question in others:
        if question.summed or question.reversed:
            cause = _("“%(name)s”: only a questionnaire sums its questions.", name=question.name)
            raise ValueError(cause)
    times: dict[str, str] = {}
    for each in questionnaires:
        for name in filter(None, (question.summed for question in each.questions)):
            if times.setdefault(name, each.when) != each.when:
                raise ValueError(_("Ask all questions of “%(name)s” at the same time.", name=name))

"""A question checks one answer, and says what it stands for."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated

from assessment.errors import AssessmentError
from assessment.kinds import Kinds
from assessment.language import gettext as _
from assessment.records import Scale
from assessment.settings import Frozen, Name, OfKind, Prompt

#: Each is shown by templates/questions/NAME.html and static/js/questions/NAME.js.
QUESTIONS = Kinds[type["Question"]](
    choice="assessment.questions.choice:ChoiceQuestion",
)


class Condition(Frozen):
    question: Name
    value: Name


class Question(Frozen):
    kind: str
    name: Name
    prompt: Prompt
    about_explanation: bool = True
    only_if: Condition | None = None

    @abstractmethod
    def scale(self) -> Scale:
        """What the statistics take its answers for."""

    def numbered(self, options: Sequence[str] = ()) -> list[str]:
        """The answers that each have a key, in order. `options` are those of the trial."""
        return []

    def accepts(self, answer: str, options: Sequence[str]) -> bool:
        return answer in self.numbered(options)

    def decode(self, answer: str, labels: Sequence[str]) -> str:
        """The answer as it is reported. `labels` are what the trial's options stood for."""
        return answer

    def right_answer(self, *, correct: bool | None, expected: str | None) -> str | None:
        """Given whether the prediction is right, and the answer that the task expects."""
        return None

    @property
    def has_right_answer(self) -> bool:
        return self.right_answer(correct=True, expected="") is not None

    def texts(self) -> list[str]:
        """Everything that a rater reads."""
        return [self.prompt]

    def applies(self, answers: Mapping[str, str]) -> bool:
        return self.only_if is None or answers.get(self.only_if.question) == self.only_if.value


AnyQuestion = Annotated[Question, OfKind(QUESTIONS, "kind")]


def check_answers(
    questions: Iterable[Question], answers: Mapping[str, str], options: Sequence[str] = ()
) -> None:
    """Require a possible answer to each question that applies, and to no other."""
    due = [question for question in questions if question.applies(answers)]
    for question in due:
        if question.name not in answers or not question.accepts(answers[question.name], options):
            raise AssessmentError(_("Choose an answer to “%(prompt)s”", prompt=_(question.prompt)))
    if len(answers) > len(due):
        raise AssessmentError(_("There is an answer to a question that was not asked."))

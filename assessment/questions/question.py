"""A question checks one answer, and says what it stands for."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, ClassVar

from pydantic import Field

from assessment.errors import AssessmentError
from assessment.kinds import Kinds
from assessment.language import gettext as _
from assessment.records import Scale
from assessment.settings import Frozen, Name, OfKind, Prompt, Text, require_distinct

#: Each is shown by templates/questions/NAME.html and static/js/questions/NAME.js.
QUESTIONS = Kinds[type["Question"]](
    choice="assessment.questions.choice:ChoiceQuestion",
    several="assessment.questions.several:SeveralQuestion",
    slider="assessment.questions.slider:SliderQuestion",
    number="assessment.questions.number:NumberQuestion",
    text="assessment.questions.text:TextQuestion",
)

#: The keys of numbered answers, in order.
KEYS = "1234567890X"


class Condition(Frozen):
    question: Name
    value: Name

    def holds(self, answers: Mapping[str, str]) -> bool:
        """An answer that is made of several numbered ones has a line for each."""
        answer = answers.get(self.question, "")
        return self.value in (answer, *answer.split("\n"))


class Question(Frozen):
    kind: str
    name: Name
    prompt: Prompt
    about_explanation: bool = True
    only_if: Condition | None = None
    #: Whether it may be left blank, which is stored as empty text.
    optional: bool = False
    #: In a questionnaire, the scale towards whose sum it counts, and whether it counts against.
    summed: Annotated[Text, Field(max_length=200)] = ""
    reversed: bool = False

    #: What the design form calls this kind.
    kind_title: ClassVar[str] = ""

    @abstractmethod
    def scale(self) -> Scale:
        """What the statistics take its answers for."""

    def numbered(self, options: Sequence[str] = ()) -> list[str]:
        """The answers that each have a key, in order. `options` are those of the trial."""
        return []

    def by_key(self, options: Sequence[str] = ()) -> dict[str, str]:
        return dict(zip(KEYS, self.numbered(options), strict=False))

    def accepts(self, answer: str, options: Sequence[str]) -> bool:
        return answer in self.numbered(options)

    def rule(self) -> str:
        """A sentence on what it accepts, where the answers on show do not say so."""
        return ""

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
        """Everything that a rater reads, the prompt first."""
        return [self.prompt]

    def applies(self, answers: Mapping[str, str]) -> bool:
        return self.only_if is None or self.only_if.holds(answers)


AnyQuestion = Annotated[Question, OfKind(QUESTIONS, "kind")]


def check_questions(questions: Sequence[Question]) -> None:
    """Raise ValueError unless they can be asked in this order."""
    require_distinct(question.name for question in questions)
    earlier: set[tuple[str, str]] = set()
    for question in questions:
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
        earlier.update((question.name, value) for value in question.numbered())


def check_answers(
    questions: Iterable[Question], answers: Mapping[str, str], options: Sequence[str] = ()
) -> None:
    """Require a possible answer to each question that applies, and to no other."""
    due = [question for question in questions if question.applies(answers)]
    for question in due:
        answer = answers.get(question.name)
        if answer == "" and question.optional:
            continue
        if not answer or not question.accepts(answer, options):
            asked = _("Choose an answer to “%(prompt)s”", prompt=_(question.prompt))
            raise AssessmentError(f"{asked} {question.rule()}".rstrip())
    if len(answers) > len(due):
        raise AssessmentError(_("There is an answer to a question that was not asked."))

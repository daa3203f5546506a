"""One of the options that each trial brings. Only a task asks this, so no design can name it."""

from collections.abc import Sequence

from assessment.questions.question import Question
from assessment.records import Purpose, Scale


class OptionQuestion(Question):
    """The browser answers with the option's number, since it may not know what that stands for."""

    kind: str = "option"
    about_explanation: bool = False
    purpose: Purpose = ""

    def numbered(self, options: Sequence[str] = ()) -> list[str]:
        return [str(number) for number in range(1, len(options) + 1)]

    def decode(self, answer: str, labels: Sequence[str]) -> str:
        return labels[int(answer) - 1]

    def right_answer(self, *, correct: bool | None, expected: str | None) -> str | None:
        return expected

    def scale(self) -> Scale:
        return Scale(
            key=self.name, title=self.prompt, level="nominal", kind="label", purpose=self.purpose
        )

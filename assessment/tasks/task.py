"""A task composes stimuli into trials, says what each step asks, and reports the answers.

Its settings are a design's `protocol`.
"""

import random
from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from assessment.design.sampling import draw_sample
from assessment.design.trials import Drawn, Offer, Sample, Showing, Turn
from assessment.kinds import Kinds
from assessment.language import gettext as _
from assessment.questions.question import AnyQuestion, Question
from assessment.records import RatingStudy, Scale
from assessment.settings import Frozen, Name, OfKind, Text, require_distinct

if TYPE_CHECKING:
    from assessment.design.plans import Design
    from assessment.report.model import Report

TASKS = Kinds[type["Task"]](rating="assessment.tasks.rating:RatingTask")

#: Cells of a row of `Judgments`, by column.
Cells = dict[str, Any]


class Task(Frozen):
    """`region` is outlined on a map; `top_words` of a field's explanation are marked."""

    task: str
    title: Name
    instructions: Text
    questions: tuple[AnyQuestion, ...] = Field(default=(), max_length=20)
    region: Literal["truth", "prediction", "none"] = "truth"
    top_words: int = Field(default=5, ge=1, le=50)

    #: Its own defaults for the other keys of a design.
    defaults: ClassVar[dict[str, Any]] = {}

    @classmethod
    @abstractmethod
    def presets(cls) -> dict[str, "Task"]:
        """The protocols that a design can give by name."""

    @property
    def every_question(self) -> Sequence[Question]:
        """Those of the task itself, and then the organiser's."""
        return self.questions

    def asked(self, trial: Drawn) -> list[Question]:
        return [q for q in self.every_question if trial.explained or not q.about_explanation]

    def draw(self, pool: Sequence[Offer], design: "Design", *, seed: int) -> Sample:
        sample, rng = draw_sample(pool, design, seed=seed), random.Random(f"trials {seed}")
        steps = [step for drawn in sample.items for step in self.compose(drawn, rng)]
        return sample._replace(items=steps)

    def compose(self, drawn: Drawn, rng: random.Random) -> list[Drawn]:
        """The steps of one trial, each with its slots."""
        slot = Showing(drawn.offer, "explanation" if drawn.explained else "answer")
        return [drawn._replace(slots=(slot,))]

    def arrange(self, order: list[Turn], rng: random.Random) -> list[Turn]:
        """One rater's turns, with the order of each one's slots."""
        return order

    def scales(self) -> list[Scale]:
        """Those of the questions that are reported."""
        return [question.scale() for question in self.every_question]

    def facts(self, slots: Sequence[Cells], arrangement: Sequence[int] | None) -> Cells:
        """What a judgment is about, given each slot's method, layer and metrics."""
        return slots[0]

    def report(self, study: RatingStudy, *, matrices: bool = True) -> "Report":
        from assessment.report.ratings import rating_report

        return rating_report(study, matrices=matrices)

    @model_validator(mode="after")
    def _check_conditions(self) -> Self:
        require_distinct(question.name for question in self.every_question)
        earlier: set[tuple[str, str]] = set()
        for question in self.every_question:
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
        return self


AnyTask = Annotated[Task, OfKind(TASKS, "task")]


def presets() -> dict[str, Task]:
    return {name: each for task in TASKS for name, each in TASKS.load(task).presets().items()}

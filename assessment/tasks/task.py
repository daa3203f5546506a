"""A task composes stimuli into trials, says what each step asks, and reports the answers.

Its settings are a design's `protocol`.
"""

import random
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import Field, model_validator

from assessment.design.planning import Compared
from assessment.design.sampling import draw_sample
from assessment.design.trials import Drawn, Offer, Sample, Showing, Turn
from assessment.kinds import Kinds
from assessment.language import gettext as _
from assessment.questions.question import AnyQuestion, Question, check_questions
from assessment.records import RatingStudy, Scale
from assessment.settings import Frozen, Name, OfKind, Text

if TYPE_CHECKING:
    from assessment.design.forecast import Forecast
    from assessment.design.plans import Design
    from assessment.design.primary import Primary
    from assessment.report.model import Report

TASKS = Kinds[type["Task"]](
    rating="assessment.tasks.rating:RatingTask",
    pairwise="assessment.tasks.pairwise:PairwiseTask",
    distinction="assessment.tasks.distinction:DistinctionTask",
    simulation="assessment.tasks.simulation:SimulationTask",
    decision="assessment.tasks.decision:DecisionTask",
)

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
    #: The keys of a design that it refuses, and the values of `arms` that it takes.
    unused: ClassVar[tuple[str, ...]] = ()
    possible_arms: ClassVar[tuple[str, ...]] = ("none", "method", "condition")
    #: The name of the question that it is for, if it has one of its own. Then a design that
    #: leaves out `items` or `raters` gets as many as its plan needs.
    primary: ClassVar[str] = ""
    #: Whether it reads the candidates of its offers.
    needs_candidates: ClassVar[bool] = False
    #: Whether orders are changed so that no attention check follows another.
    keeps_checks_apart: ClassVar[bool] = True
    #: Into how many groups `arrange` sorts the seats by their remainder. Newcomers keep them even.
    sides: ClassVar[int] = 1
    #: The heading and the text of each message that it can put before a turn.
    pauses: ClassVar[dict[str, tuple[str, str]]] = {}
    #: Whether its instructions say nothing of explanations, so that each needs a caption.
    needs_caption: ClassVar[bool] = False
    #: Whether its question makes no sense unless the model's answer is in view.
    needs_answer: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def presets(cls) -> dict[str, "Task"]:
        """The protocols that a design can give by name."""

    @property
    def every_question(self) -> Sequence[Question]:
        """Those of the task itself, and then the organiser's."""
        return self.questions

    @property
    def may_skip(self) -> bool:
        return True

    @property
    def steps(self) -> int:
        """How many screens share the questions."""
        return 1

    @property
    def seals(self) -> bool:
        """Whether a turn may be sealed. A task that says no spares each save a look-up."""
        return True

    @property
    def factors(self) -> tuple[Compared, ...]:
        """Those by which its report can compare answers."""
        return get_args(Compared)

    def texts(self) -> list[str]:
        """Everything that a rater reads."""
        asked = (text for question in self.every_question for text in question.texts())
        return [self.title, self.instructions, *asked]

    def check(self, design: "Design") -> None:
        """Raise ValueError for settings that it cannot work with."""
        if design.arms not in self.possible_arms:
            names = ", ".join(self.possible_arms)
            raise ValueError(_("arms: this task takes only: %(names)s.", names=names))
        refuse_settings(design, *self.unused)

    def fitted(self, pool: Sequence[Offer]) -> Self:
        """With no more than the runs can serve. If they cannot serve it, say what they lack."""
        return self

    def describe(self) -> list[str]:
        """Sentences for the methods paragraph."""
        return []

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

    def arrange(self, order: list[Turn], seat: int, rng: random.Random) -> list[Turn]:
        """One rater's turns, with the order of each one's slots, and any pauses and seals."""
        return order

    def longest_stretch(self, turns: int, roles: Mapping[str, int]) -> int:
        """The most trials in a row that breaks are counted in, given a rater's screens."""
        return turns // self.steps - roles.get("practice", 0)

    def scales(self) -> list[Scale]:
        """Those of the questions that are reported."""
        return [question.scale() for question in self.every_question]

    def facts(self, slots: Sequence[Cells], arrangement: Sequence[int] | None) -> Cells:
        """What a judgment is about, given each slot's method, layer and metrics."""
        return slots[0]

    def width(self, primary: "Primary") -> float:
        """The range of the primary outcome."""
        [scale] = [scale for scale in self.scales() if scale.key == primary.question]
        low, high = (0, 1) if primary.is_accuracy else scale.bounds or (0, 0)
        return float(high - low)

    def forecaster(self, primary: "Primary") -> "type[Forecast]":
        from assessment.design.forecast import Forecast

        return Forecast

    def analysis(self) -> str:
        """How the primary contrast will be tested, for the pre-registration."""
        from assessment.report.differences import model_sentence

        return model_sentence()

    def report(self, study: RatingStudy) -> "Report":
        from assessment.report.ratings import rating_report

        return rating_report(study)

    @model_validator(mode="after")
    def _check_conditions(self) -> Self:
        check_questions(self.every_question)
        return self


def refuse_settings(design: "Design", *names: str) -> None:
    for name in names:
        if getattr(design, name):
            raise ValueError(_("%(name)s: this task has no use for it. Leave it out.", name=name))


AnyTask = Annotated[Task, OfKind(TASKS, "task")]


def presets() -> dict[str, Task]:
    return {name: each for task in TASKS for name, each in TASKS.load(task).presets().items()}

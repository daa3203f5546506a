"""The design of a rating study: everything that is frozen when it opens."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from assessment.design.completion import Completion
from assessment.design.consent import BACKGROUND, CONSENT, EARLIER_BACKGROUND
from assessment.design.exclusions import Exclusions
from assessment.design.planning import Planning
from assessment.design.sampling import Factor
from assessment.language import gettext as _
from assessment.questions.choice import ChoiceQuestion
from assessment.questions.question import Question
from assessment.questions.questionnaire import Questionnaire, check_questionnaires
from assessment.settings import Frozen, Text, require_distinct
from assessment.tasks.rating import WORDINGS
from assessment.tasks.task import TASKS, AnyTask, Task, presets

MAX_ITEMS = 200_000
MAX_RATERS = 10_000

_ONE_OR_MANY = BeforeValidator(lambda given: [given] if isinstance(given, str | int) else given)
Names = Annotated[tuple[Text, ...], _ONE_OR_MANY]
ControlCount = Annotated[int, Field(ge=0, le=1000)]


class Design(Frozen, Completion):
    """docs/study-files.md explains each key. A target is a class or a field."""

    protocol: AnyTask

    # The sample. An empty filter takes every method, layer or target.
    methods: Names = ()
    layers: Names = ()
    targets: Names = ()
    items: int = Field(default=50, ge=1, le=MAX_ITEMS)
    balance: Annotated[tuple[Factor, ...], _ONE_OR_MANY] = get_args(Factor)
    correct_share: float = Field(default=0.7, ge=0, le=1)
    paired: bool = False
    without_explanation: bool = False
    once_per_prediction: bool = True

    # Who rates what. Without `raters_per_item`, the design is fully crossed.
    raters: int = Field(default=3, ge=1, le=MAX_RATERS)
    raters_per_item: int | None = Field(default=None, ge=1)
    arms: Literal["none", "method", "condition"] = "none"

    # The controls, counted for each rater.
    practice: ControlCount = 10
    repeats: ControlCount = 5
    checks: ControlCount = 2
    decoys: ControlCount = 3
    break_every: int = Field(default=25, ge=0, le=MAX_ITEMS)
    exclusions: Exclusions = Exclusions()

    plan: Planning = Planning()

    consent: Text = CONSENT
    background: tuple[ChoiceQuestion, ...] = Field(default=BACKGROUND, max_length=20)
    questionnaires: tuple[Questionnaire, ...] = Field(default=(), max_length=10)

    @property
    def every_question(self) -> list[Question]:
        """Those of the trials, and then those of the questionnaires."""
        others = (question for each in self.questionnaires for question in each.questions)
        return [*self.protocol.every_question, *others]

    @property
    def has_unexplained_arm(self) -> bool:
        """Whether some raters get no explanation at all, and must not learn that others do."""
        return self.arms != "none" and self.without_explanation

    # Validators that come before the fields run from the last to the first.
    @model_validator(mode="before")
    @classmethod
    def _versions_for_arms(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Every arm meets the same predictions, each in its own version."""
        implied = {"method": "paired", "condition": "without_explanation"}.get(
            str(given.get("arms"))
        )
        return {**given, implied: True, "once_per_prediction": True} if implied else given

    @model_validator(mode="before")
    @classmethod
    def _expand_preset(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Take a preset's name, or a table that names one and changes or adds to it."""
        protocol = given.get("protocol")
        if isinstance(protocol, str):
            protocol = {"preset": protocol}
        if not isinstance(protocol, dict):
            return given
        if "preset" not in protocol:
            task = str(protocol.get("task"))
            return {**TASKS.load(task).defaults, **given} if task in TASKS else given
        changes = dict(protocol)
        name = str(changes.pop("preset"))
        if name.strip().lower() == "rating":
            raise ValueError(
                _(
                    "A rating has a protocol for each kind of run: plausibility for classifiers, "
                    "heatmap for segmentation and rubric for field extraction."
                )
            )
        if (preset := presets().get(name.strip().lower())) is None:
            raise ValueError(
                _(
                    "There is no protocol “%(name)s”. Choose from: %(names)s.",
                    name=name,
                    names=", ".join(presets()),
                )
            )
        if isinstance(added := changes.get("questions", []), list):
            changes["questions"] = [*preset.questions, *added]
        return {**preset.defaults, **given, "protocol": {**dict(preset), **changes}}

    @model_validator(mode="after")
    def _check_conditions(self) -> Self:
        self.protocol.check(self)
        require_distinct(question.name for question in self.background)
        if any(question.only_if for question in self.background):
            raise ValueError(_("A question about the rater cannot depend on another."))
        if any(question.optional for question in self.background):
            raise ValueError(_("A question about the rater cannot be optional."))
        require_distinct(question.name for question in self.every_question)
        check_questionnaires(self.questionnaires, [*self.protocol.every_question, *self.background])
        if not self.without_explanation:
            return self
        if not any(q.applies({}) for q in self.protocol.every_question if not q.about_explanation):
            raise ValueError(
                _(
                    "The condition without explanations needs a question that is not about the "
                    "explanation, such as whether the prediction is right."
                )
            )
        if not self.once_per_prediction:
            raise ValueError(
                _("The condition without explanations needs raters to meet each prediction once.")
            )
        return self


def preset_texts() -> list[str]:
    """Everything that a rater reads, and that no organiser wrote."""
    sources: list[Question | Task] = [*BACKGROUND, *presets().values()]
    texts = [text for source in sources for text in source.texts()]
    texts += [text for wordings in WORDINGS for wording in wordings for text in wording]
    return [CONSENT, *EARLIER_BACKGROUND, *texts]

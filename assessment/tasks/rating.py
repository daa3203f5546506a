"""Rating: one explanation, and the protocol's questions about it.

The heatmap scale is SegClarity's (§3.5.7) and the rubric is KoDocXAI's (§3.3.4).
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from pydantic import Field

from assessment.design.trials import Offer, Sample
from assessment.errors import AssessmentError
from assessment.language import N_
from assessment.language import gettext as _
from assessment.questions.choice import Choice, ChoiceQuestion
from assessment.questions.question import AnyQuestion, Condition
from assessment.tasks.task import Task

if TYPE_CHECKING:
    from assessment.design.plans import Design


class RatingTask(Task):
    task: str = "rating"
    questions: tuple[AnyQuestion, ...] = Field(min_length=1, max_length=20)

    #: A seed must go on giving the orders that it gave in published studies.
    keeps_checks_apart: ClassVar[bool] = False

    @classmethod
    def presets(cls) -> dict[str, Task]:
        return {"heatmap": HEATMAP, "rubric": RUBRIC, "plausibility": PLAUSIBILITY}

    @property
    def seals(self) -> bool:
        return False

    def draw(self, pool: Sequence[Offer], design: "Design", *, seed: int) -> Sample:
        if pool[0].has_classes and _SEVERAL in self.questions:
            raise AssessmentError(
                _(
                    "The protocol rubric asks about a field's value, and a classifier has none. "
                    "Use plausibility, or questions of your own."
                )
            )
        return super().draw(pool, design, seed=seed)


def _five_points(*anchors: str) -> tuple[Choice, ...]:
    return tuple(
        Choice(value=str(point), anchor=anchor, score=point)
        for point, anchor in enumerate(anchors, start=1)
    )


HEATMAP = RatingTask(
    title=N_("Rate heatmaps"),
    instructions=N_(
        "You will see an image, the name of a class and a heatmap. The heatmap shows which parts "
        "of the image a model took as evidence for that class (positive) or against it "
        "(negative). Judge whether the positive evidence lies on the class."
    ),
    questions=(
        ChoiceQuestion(
            name="score",
            prompt=N_("Does the positive evidence lie on the class?"),
            choices=(
                Choice(value="×", score=0, anchor=N_("It misses the class or is scattered")),
                Choice(
                    value="✓",
                    score=0.6,
                    anchor=N_("It covers only part of the class, or spills onto one other"),
                ),
                Choice(value="✓✓", score=1, anchor=N_("It lies on the class")),
            ),
        ),
    ),
)

PLAUSIBILITY = RatingTask(
    title=N_("Rate explanations"),
    instructions=N_(
        "You will see an image or a text, the class that a model predicted for it, and an "
        "explanation that marks what the model relied on. Judge whether the marked parts are good "
        "reasons for that class. The prediction may be wrong: rate the explanation, not the "
        "prediction."
    ),
    questions=(
        ChoiceQuestion(
            name="score",
            prompt=N_("Are the marked parts good reasons for the predicted class?"),
            choices=_five_points(
                N_("None of them is"),
                N_("A few are, but most are not"),
                N_("About half are"),
                N_("Most are"),
                N_("All are, and nothing important is missing"),
            ),
        ),
    ),
)

_VERDICT = ChoiceQuestion(
    name="verdict",
    use="verdict",
    prompt=N_("Is the prediction right?"),
    level="nominal",
    about_explanation=False,
    choices=(
        Choice(value="right", label=N_("Right")),
        Choice(value="wrong", label=N_("Wrong")),
        Choice(value="unclear", label=N_("Unclear")),
    ),
)
_SEVERAL = ChoiceQuestion(
    name="several",
    prompt=N_("Does the page hold several values of this kind, such as several dates?"),
    level="nominal",
    choices=(Choice(value="yes", label=N_("Yes")), Choice(value="no", label=N_("No"))),
)

RUBRIC = RatingTask(
    title=N_("Rate explanations"),
    instructions=N_(
        "You will see a page, the name of a field and the value that a model read for it, in a "
        "dashed box. The words that the model relied on most are highlighted and numbered, "
        "strongest first. Decide whether the value is right, then judge the highlights. The "
        "value may be wrong, and some pages may come without highlights."
    ),
    region="prediction",
    questions=(
        _VERDICT,
        _SEVERAL,
        ChoiceQuestion(
            name="consistency",
            prompt=N_("Do the highlights tell this value from its look-alikes?"),
            only_if=Condition(question="several", value="yes"),
            choices=_five_points(
                N_("Unrelated to the value and its context"),
                N_("Centred elsewhere, though the value is included"),
                N_("Split about evenly between the right context and elsewhere"),
                N_("Mostly the right context, with some weight on look-alikes or neighbours"),
                N_("Marks this field's own label and value; look-alikes get next to nothing"),
            ),
        ),
        ChoiceQuestion(
            name="verifiability",
            prompt=N_("How much do the highlights help you check the value?"),
            choices=_five_points(
                N_("They lead the reader astray"),
                N_("No better than reading the whole page"),
                N_("A clue, but other parts must be read too"),
                N_("They narrow the check to one place"),
                N_("They alone settle whether the value is right"),
            ),
        ),
    ),
)


class Wording(NamedTuple):
    title: str
    instructions: str


def _both_wordings(preset: Task, silent: str) -> tuple[Wording, Wording]:
    return Wording(preset.title, preset.instructions), Wording(N_("Judge a model"), silent)


#: Each preset's own wording, and one that is silent about explanations, for an arm without them.
WORDINGS = (
    _both_wordings(
        HEATMAP,
        N_(
            "You will see an image, the name of a class and where a model finds that class. The "
            "model may be wrong. Answer the questions beside the image."
        ),
    ),
    _both_wordings(
        PLAUSIBILITY,
        N_(
            "You will see an image or a text, and the class that a model predicted for it. The "
            "prediction may be wrong. Answer the questions beside it."
        ),
    ),
    _both_wordings(
        RUBRIC,
        N_(
            "You will see a page, the name of a field and the value that a model read for it, in "
            "a dashed box. The value may be wrong. Decide whether it is right, and answer any "
            "further questions."
        ),
    ),
)

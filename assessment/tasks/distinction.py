"""Distinction: one input, the explanations of several candidate answers, and which of them is true.

After Kim et al., "HIVE: Evaluating the Human Interpretability of Visual Explanations".
"""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import Field

from assessment.design.sampling import draw_sample
from assessment.design.trials import Drawn, Offer, Sample, Showing, Turn
from assessment.errors import AssessmentError
from assessment.language import N_
from assessment.language import gettext as _
from assessment.questions.choice import Choice, ChoiceQuestion
from assessment.questions.option import OptionQuestion
from assessment.questions.question import Question
from assessment.records import RatingStudy, Scale
from assessment.settings import Prompt
from assessment.tasks.candidates import (
    KeyedTask,
    best_and_true,
    label_of,
    noting_unusable,
    predicted_label,
    require_candidates,
    require_truth,
    true_label,
    truth_of,
)
from assessment.tasks.task import Task

if TYPE_CHECKING:
    from assessment.design.plans import Design
    from assessment.report.model import Report

_LETTERS = "ABCD"


class _Confidence(ChoiceQuestion):
    def scale(self) -> Scale:
        return replace(super().scale(), purpose="confidence")


_CONFIDENCE = _Confidence(
    name="confidence",
    prompt=N_("How sure are you?"),
    choices=(
        Choice(value="1", anchor=N_("It is a guess")),
        Choice(value="2", anchor=N_("Rather unsure")),
        Choice(value="3", anchor=N_("Fairly sure")),
        Choice(value="4", anchor=N_("Certain")),
    ),
)


class DistinctionTask(KeyedTask):
    task: str = "distinction"
    prompt: Prompt = N_("Which explanation is that of the true answer?")
    candidates: int = Field(default=4, ge=2, le=len(_LETTERS))
    show_names: bool = False
    ask_confidence: bool = True

    defaults: ClassVar[dict[str, Any]] = {"paired": True, "correct_share": 0.5, "practice": 2}
    defaults |= {"repeats": 0, "decoys": 0}
    unused: ClassVar[tuple[str, ...]] = ("decoys", "without_explanation")
    possible_arms: ClassVar[tuple[str, ...]] = ("none", "method")
    primary: ClassVar[str] = "choice"

    @classmethod
    def presets(cls) -> dict[str, Task]:
        instructions = N_(
            "A model weighed several answers for one input. For each of them you will see what it "
            "took as evidence. Exactly one answer is true, and the model may have missed it. "
            "Choose the one whose evidence convinces you most."
        )
        return {"distinction": cls(title=N_("Find the true answer"), instructions=instructions)}

    @property
    def every_question(self) -> Sequence[Question]:
        choice = OptionQuestion(name=self.primary, prompt=self.prompt, purpose="choice")
        return choice, *([_CONFIDENCE] if self.ask_confidence else []), *self.questions

    @property
    def seals(self) -> bool:
        return False

    def fitted(self, pool: Sequence[Offer]) -> Self:
        """All trials have equally many candidates: the most that half of the predictions have."""
        require_candidates(pool)
        require_truth(pool)
        counts = sorted(count for offer in pool if (count := len(_explained(offer))) > 1)
        if not counts:
            raise AssessmentError(
                _(
                    "This task needs the explanations of rival answers, the true one among them, "
                    "and the runs kept none. Make or import the run again with its rivals."
                )
            )
        return self.model_copy(
            update={"candidates": min(self.candidates, counts[len(counts) // 2])}
        )

    def describe(self) -> list[str]:
        return [
            _(
                "Each trial showed the explanations of %(count)d candidate answers in a random "
                "order: the model's best, with the true one in place of the last if need be.",
                count=self.candidates,
            )
        ]

    def draw(self, pool: Sequence[Offer], design: "Design", *, seed: int) -> Sample:
        usable = [offer for offer in pool if len(_explained(offer)) >= self.candidates]
        sample, items = draw_sample(usable, design, seed=seed), []
        for drawn in sample.items:
            # By the group, so that a letter means the same in every arm's version of a control.
            items += self.compose(drawn, random.Random(f"places {seed} {drawn.group}"))
        return noting_unusable(sample._replace(items=items), pool, usable)

    def compose(self, drawn: Drawn, rng: random.Random) -> list[Drawn]:
        offer, truth = drawn.offer, truth_of(drawn.offer)
        shown = best_and_true(_explained(offer), truth, self.candidates)
        # A practice trial or a check is seen in its stored order.
        rng.shuffle(shown)
        trial = drawn._replace(
            slots=tuple(Showing(offer, "explanation", index, self.show_names) for index in shown),
            options=tuple(_LETTERS[: len(shown)]),
            labels=tuple(label_of(offer, index) for index in shown),
            expected=true_label(offer),
            factors={"candidates": str(len(shown)), "advice": predicted_label(offer)},
        )
        return [trial]

    def arrange(self, order: list[Turn], seat: int, rng: random.Random) -> list[Turn]:
        """A repeat moves every candidate, or keeping to one place would pass for consistency."""
        places = range(self.candidates)
        own = {t.id: tuple(rng.sample(places, len(places))) for t in order if t.role == "main"}
        arranged = []
        for turn in order:
            shown = own.get(turn.id)
            if shown and turn.role == "repeat":
                shift = rng.randrange(1, len(shown))
                shown = shown[shift:] + shown[:shift]
            arranged.append(turn._replace(arrangement=shown))
        return arranged

    def report(self, study: RatingStudy) -> "Report":
        from assessment.report.tasks.distinction import distinction_report

        return distinction_report(study)


def _explained(offer: Offer) -> list[int]:
    """The candidates that can be shown, or none if the true one cannot."""
    indices = [index for index, each in enumerate(offer.candidates) if each.is_explained]
    return indices if truth_of(offer) in indices else []

"""Decision: the model's advice with or without its explanation, and what the participant decides.

The first answer follows Schemmer et al., "Appropriate Reliance on AI Advice".
"""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from assessment.design.sampling import draw_sample
from assessment.design.trials import Drawn, Offer, Sample, Showing
from assessment.language import N_
from assessment.language import gettext as _
from assessment.questions.choice import Choice, ChoiceQuestion
from assessment.questions.option import OptionQuestion
from assessment.questions.question import Question
from assessment.records import RatingStudy, Scale
from assessment.tasks.candidates import (
    KeyedTask,
    Options,
    noting_unusable,
    predicted_label,
    require_truth,
    true_label,
    truth_of,
)
from assessment.tasks.task import Task, refuse_settings

if TYPE_CHECKING:
    from assessment.design.plans import Design
    from assessment.report.model import Report

_ACCEPT, _REJECT = "accept", "reject"


class _Acceptance(ChoiceQuestion):
    def right_answer(self, *, correct: bool | None, expected: str | None) -> str | None:
        return expected

    def scale(self) -> Scale:
        return replace(super().scale(), labels=(), kind="label", purpose="final")


_FIRST = OptionQuestion(name="first", prompt=N_("What is your own answer?"), purpose="first")
_FINAL = OptionQuestion(name="final", prompt=N_("What is your final answer?"), purpose="final")
_ACCEPTANCE = _Acceptance(
    name="final",
    prompt=N_("Do you accept the model's answer?"),
    level="nominal",
    about_explanation=False,
    choices=(Choice(value=_ACCEPT, label=N_("Accept")), Choice(value=_REJECT, label=N_("Reject"))),
)


class DecisionTask(KeyedTask):
    task: str = "decision"
    region: Literal["prediction", "none"] = "prediction"
    #: Participants choose among candidate answers, or only accept or reject the model's.
    answers: Literal["choose", "accept"] = "choose"
    first_answer: bool = True

    defaults: ClassVar[dict[str, Any]] = {"practice": 2, "repeats": 0, "decoys": 0}
    defaults |= {"arms": "method", "without_explanation": True}
    primary: ClassVar[str] = "final"
    needs_caption: ClassVar[bool] = True
    needs_answer: ClassVar[bool] = True

    @classmethod
    def presets(cls) -> dict[str, Task]:
        instructions = N_(
            "You will decide cases with the help of a model. It is sometimes wrong, and the "
            "decision is yours. If you are asked for your own answer first, you cannot change that "
            "one afterwards."
        )
        return {"decision": cls(title=N_("Decide with a model"), instructions=instructions)}

    @property
    def steps(self) -> int:
        return 2 if self.first_answer and self.answers == "choose" else 1

    @property
    def seals(self) -> bool:
        return self.steps == 2

    @property
    def every_question(self) -> Sequence[Question]:
        final = _FINAL if self.answers == "choose" else _ACCEPTANCE
        return *([_FIRST] if self.steps == 2 else []), final, *self.questions

    def texts(self) -> list[str]:
        return [*super().texts(), *_ACCEPTANCE.texts()]

    def asked(self, trial: Drawn) -> list[Question]:
        return [q for q in super().asked(trial) if (q is _FIRST) == (trial.step == _FIRST.name)]

    def check(self, design: "Design") -> None:
        super().check(design)
        if self.steps == 2:
            refuse_settings(design, "repeats")
        if self.steps == 2 and not design.once_per_prediction:
            raise ValueError(_("A first answer needs raters to meet each prediction once."))

    def fitted(self, pool: Sequence[Offer]) -> Self:
        """Where most predictions offer nothing to choose among, they are accepted or rejected."""
        require_truth(pool)
        known = [offer for offer in pool if offer.correct is not None]
        if self.answers == "choose" and 2 * len(self._usable(known)) < len(known):
            return self.model_copy(update={"answers": "accept"})
        return self

    def describe(self) -> list[str]:
        if self.answers == "accept":
            return [_("Participants accepted or rejected the model's answer.")]
        if self.first_answer:
            return [_("Participants answered before and after the model's advice.")]
        return [_("Participants answered after the model's advice.")]

    def _usable(self, pool: Sequence[Offer]) -> list[Offer]:
        if self.answers == "accept":
            return [offer for offer in pool if offer.correct is not None]
        options = Options(pool, true_label)
        return [o for o in pool if truth_of(o) is not None and options.has_choice(o)]

    def draw(self, pool: Sequence[Offer], design: "Design", *, seed: int) -> Sample:
        usable, options = self._usable(pool), Options(pool, true_label)
        sample = draw_sample(usable, design, seed=seed)
        rng, items = random.Random(seed), []
        for drawn in sample.items:
            offered = options.offered(drawn, seed) if self.answers == "choose" else drawn
            items += self.compose(offered, rng)
        return noting_unusable(sample._replace(items=items), pool, usable)

    def compose(self, drawn: Drawn, rng: random.Random) -> list[Drawn]:
        [final], offer = super().compose(drawn, rng), drawn.offer
        if self.answers == "accept":
            expected = _ACCEPT if offer.correct else _REJECT
            return [final._replace(expected=expected, factors={"advice": _ACCEPT})]
        advice = predicted_label(offer)
        final = final._replace(expected=true_label(offer), factors={"advice": advice})
        if not self.first_answer:
            return [final]
        first = final._replace(step=_FIRST.name, slots=(Showing(offer, "input"),))
        return [first, final._replace(follows=True)]

    def report(self, study: RatingStudy) -> "Report":
        from assessment.report.tasks.decision import decision_report

        return decision_report(study)

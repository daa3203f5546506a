"""Simulation: examples of the model's answers, and then what it will answer for new inputs.

After Colin et al., "What I Cannot Predict, I Do Not Understand".
"""

import math
import random
from collections.abc import Mapping, Sequence, Sized
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import Field

from assessment.design.planning import Compared
from assessment.design.sampling import draw_sample
from assessment.design.trials import PRACTISED, Drawn, Offer, Sample, Showing, Turn
from assessment.errors import AssessmentError
from assessment.language import N_
from assessment.language import gettext as _
from assessment.questions.option import OptionQuestion
from assessment.questions.question import Question
from assessment.records import RatingStudy, Scale
from assessment.settings import Prompt
from assessment.tasks.candidates import (
    KeyedTask,
    Options,
    label_of,
    noting_unusable,
    predicted_label,
    require_candidates,
    truth_of,
)
from assessment.tasks.task import Cells, Task

if TYPE_CHECKING:
    from assessment.design.plans import Design
    from assessment.report.model import Report

_EXAMPLE, _TEST = "example", "test"
_SEEN = OptionQuestion(
    name=_EXAMPLE, prompt=N_("Study this example, then confirm the model's answer.")
)


class SimulationTask(KeyedTask):
    """A design's `items` are the tests of all sessions together."""

    task: str = "simulation"
    prompt: Prompt = N_("What will the model answer?")
    sessions: int = Field(default=3, ge=1, le=20)
    #: In each session.
    examples: int = Field(default=6, ge=1, le=100)

    defaults: ClassVar[dict[str, Any]] = {"correct_share": 0.5, "practice": 1}
    defaults |= {"repeats": 0, "decoys": 0, "arms": "method", "without_explanation": True}
    unused: ClassVar[tuple[str, ...]] = ("decoys", "repeats", "raters_per_item")
    #: Each participant learns from one method.
    possible_arms: ClassVar[tuple[str, ...]] = ("method",)
    primary: ClassVar[str] = "prediction"
    needs_caption: ClassVar[bool] = True
    pauses: ClassVar[dict[str, tuple[str, str]]] = {
        PRACTISED: (
            N_("The practice is over"),
            N_(
                "From here on your answers count. First come examples: each shows an input and "
                "what the model answered. Try to find its rule."
            ),
        ),
        _EXAMPLE: (
            N_("Learn from examples"),
            N_("Each shows an input and what the model answered. Try to find its rule."),
        ),
        _TEST: (
            N_("Now predict the model"),
            N_("Say what the model will answer, even where you think that it will be wrong."),
        ),
    }

    @classmethod
    def presets(cls) -> dict[str, Task]:
        instructions = N_(
            "You will study examples of what a model answered, and then say what it will answer "
            "for new inputs. This alternates a few times. The model is often wrong: your aim is "
            "its answer, not the true one."
        )
        return {"simulation": cls(title=N_("Predict the model"), instructions=instructions)}

    @property
    def every_question(self) -> Sequence[Question]:
        own = OptionQuestion(name=self.primary, prompt=self.prompt, purpose="prediction")
        return own, _SEEN, *self.questions

    @property
    def steps(self) -> int:
        return 2

    @property
    def factors(self) -> tuple[Compared, ...]:
        """A test shows no map, so it has no layer, and participants learn one model."""
        return "method", "condition"

    def asked(self, trial: Drawn) -> list[Question]:
        return [q for q in self.every_question if (q is _SEEN) == (trial.step == _EXAMPLE)]

    def scales(self) -> list[Scale]:
        return [scale for scale in super().scales() if scale.key != _SEEN.name]

    def check(self, design: "Design") -> None:
        super().check(design)
        if any(question.about_explanation for question in self.questions):
            raise ValueError(_("A test shows no explanation. Ask about those in a questionnaire."))

    def fitted(self, pool: Sequence[Offer]) -> Self:
        require_candidates(pool)
        if len({offer.model for offer in pool}) > 1:
            raise AssessmentError(_("Participants learn one model. Choose the runs of only one."))
        return self

    def describe(self) -> list[str]:
        return [
            _(
                "Examples with the model's answer alternated with tests on other inputs, shown "
                "alone (sessions: %(sessions)d; examples in each: up to %(examples)d).",
                sessions=self.sessions,
                examples=self.examples,
            )
        ]

    def draw(self, pool: Sequence[Offer], design: "Design", *, seed: int) -> Sample:
        options = Options(pool, predicted_label)
        usable = [offer for offer in pool if options.has_choice(offer)]
        count = self.sessions * self.examples
        share = Fraction(count, count + design.items + design.practice + design.checks)
        for_examples, for_tests = _split(usable, share, random.Random(f"phases {seed}"))
        _require_enough(for_examples, for_tests, least=1)
        taught = design.model_copy(update={"items": count, "practice": 0, "checks": 0})
        examples = draw_sample(for_examples, taught, seed=seed)
        tests = draw_sample(for_tests, design, seed=seed)
        groups = ({drawn.group for drawn in sample.main} for sample in (examples, tests))
        _require_enough(*groups, least=self.sessions)
        items = [self._test(options.offered(drawn, seed)) for drawn in tests.items]
        items += [self._example(drawn, after=items[-1].group) for drawn in examples.items]
        notes = tests.notes
        if (found := len({each.group for each in examples.items})) < count:
            said = N_("The runs give only %(drawn)d of the %(count)d examples.")
            notes.append(partial(_, said, drawn=found, count=count))
        unpaired = [*tests.unpaired, *examples.unpaired]
        room = tests.room + examples.room - count
        return noting_unusable(Sample(items, notes, unpaired, room), pool, usable)

    def _session(self, drawn: Drawn) -> int:
        """Groups are sorted by correctness, so dealing them out balances each session."""
        return drawn.group % self.sessions + 1

    def _example(self, drawn: Drawn, *, after: int) -> Drawn:
        return drawn._replace(
            role=_EXAMPLE,
            group=after + 1 + drawn.group,
            step=_EXAMPLE,
            stage=2 * self._session(drawn) - 1,
            slots=(Showing(drawn.offer, "explanation" if drawn.explained else "answer"),),
            options=(drawn.offer.candidates[0].label,),
        )

    def _test(self, drawn: Drawn) -> Drawn:
        offer, truth, session = drawn.offer, truth_of(drawn.offer), self._session(drawn)
        return drawn._replace(
            step=_TEST,
            stage=0 if drawn.role == "practice" else 2 * session,
            slots=(Showing(offer, "input"),),
            expected=predicted_label(offer),
            factors={
                "session": str(session),
                "truth": "" if truth is None else label_of(offer, truth),
            },
        )

    def arrange(self, order: list[Turn], seat: int, rng: random.Random) -> list[Turn]:
        """A session's examples are held back until the test before them is stored."""
        arranged, stage = [], 0
        for turn in order:
            if turn.stage != stage:
                phase = _EXAMPLE if turn.role == _EXAMPLE else _TEST
                turn = turn._replace(pause=turn.pause or phase, sealed=True)
            arranged.append(turn)
            stage = turn.stage
        return arranged

    def longest_stretch(self, turns: int, roles: Mapping[str, int]) -> int:
        examples = roles[_EXAMPLE]
        tests = turns - roles.get("practice", 0) - examples
        return math.ceil(max(examples, tests) / self.sessions)

    def facts(self, slots: Sequence[Cells], arrangement: Sequence[int] | None) -> Cells:
        """A test is under its arm's method, but shows no map that a metric could be about."""
        return {"method": slots[0]["method"]}

    def report(self, study: RatingStudy) -> "Report":
        from assessment.report.tasks.simulation import simulation_report

        return simulation_report(study)


def _split(
    pool: Sequence[Offer], share: Fraction, rng: random.Random
) -> tuple[list[Offer], list[Offer]]:
    """No page is in both parts, and each part gets its share of the pages with an error."""
    erring = {offer.page for offer in pool if offer.correct is False}
    pages = sorted({offer.page for offer in pool})
    rng.shuffle(pages)
    pages.sort(key=erring.__contains__)
    first = {page for n, page in enumerate(pages) if int((n + 1) * share) > int(n * share)}
    return [o for o in pool if o.page in first], [o for o in pool if o.page not in first]


def _require_enough(*parts: Sized, least: int) -> None:
    if min(map(len, parts)) < least:
        raise AssessmentError(
            _(
                "Each session needs examples and tests from different pages, each with a choice "
                "of answers, and the runs have too few. Explain more pages, or plan fewer sessions."
            )
        )

"""Pairwise: two explanations of one prediction, and which of them is better."""

import random
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from assessment.design.planning import Compared
from assessment.design.sampling import draw_sample, prediction_of, varies_layer
from assessment.design.trials import Offer, Sample, Showing, Turn, arranged
from assessment.errors import AssessmentError
from assessment.language import N_
from assessment.language import gettext as _
from assessment.questions.choice import Choice, ChoiceQuestion
from assessment.questions.question import Question
from assessment.records import RatingStudy, Scale
from assessment.settings import Prompt
from assessment.tasks.task import Cells, Task
from assessment.titles import title

if TYPE_CHECKING:
    from assessment.design.forecast import Forecast
    from assessment.design.plans import Design
    from assessment.design.primary import Primary
    from assessment.report.model import Report

_SWAPPED = (1, 0)
_SIDES = (
    Choice(value="left", label="A"),
    Choice(value="tie", label=N_("No difference")),
    Choice(value="right", label="B"),
)


class _Preference(ChoiceQuestion):
    def scale(self) -> Scale:
        return replace(super().scale(), purpose="preference")


class PairwiseTask(Task):
    task: str = "pairwise"
    prompt: Prompt = N_("Which explains the prediction better?")
    compare: Literal["method", "layer"] = "method"

    defaults: ClassVar[dict[str, Any]] = {"practice": 3, "repeats": 4, "decoys": 0}
    unused: ClassVar[tuple[str, ...]] = ("decoys", "without_explanation", "paired")
    #: A pair holds two methods already.
    possible_arms: ClassVar[tuple[str, ...]] = ("none",)
    primary: ClassVar[str] = "preference"
    sides: ClassVar[int] = 2

    @classmethod
    def presets(cls) -> dict[str, Task]:
        instructions = N_(
            "You will see two explanations, A and B, of one prediction by a model. Each shows what "
            "the model is said to have relied on. Choose the one that accounts for the prediction "
            "better, or say that there is no difference."
        )
        return {"pairwise": cls(title=N_("Compare explanations"), instructions=instructions)}

    @property
    def every_question(self) -> Sequence[Question]:
        own = _Preference(name=self.primary, prompt=self.prompt, level="nominal", choices=_SIDES)
        return own, *self.questions

    @property
    def seals(self) -> bool:
        return False

    @property
    def factors(self) -> tuple[Compared, ...]:
        return (self.compare,)

    def fitted(self, pool: Sequence[Offer]) -> Self:
        """Where the runs have one method at several layers, the layers are the rivals."""
        methods, layers = {offer.method for offer in pool}, {offer.layer for offer in pool}
        is_of_layers = len(methods) == 1 and len(layers) > 1
        fitted = self.model_copy(update={"compare": "layer"}) if is_of_layers else self
        fitted._pairs(pool)
        return fitted

    def describe(self) -> list[str]:
        return [
            _(
                "Each trial showed two explanations of one prediction. Pairs were balanced over "
                "the study, and sides for each rater."
            )
        ]

    def draw(self, pool: Sequence[Offer], design: "Design", *, seed: int) -> Sample:
        """Each pair is drawn as one offer, named after both, which balances the pairs."""
        pairs = self._pairs(pool)
        offers = [self._as_one(*pair)._replace(id=index) for index, pair in enumerate(pairs)]
        balance = tuple(dict.fromkeys((self.compare, *design.balance)))
        sample = draw_sample(offers, design.model_copy(update={"balance": balance}), seed=seed)
        by_pair = sorted(sample.main, key=lambda drawn: getattr(drawn.offer, self.compare))
        main = [drawn._replace(group=group) for group, drawn in enumerate(by_pair)]
        items, rng = [], random.Random(f"sides {seed}")
        for drawn in [*main, *sample.items[len(main) :]]:
            first, second = pairs[drawn.offer.id]
            # Everyone sees a control in its stored order, which must not be that of the names.
            if drawn.role != "main" and rng.getrandbits(1):
                first, second = second, first
            sides = {"left": getattr(first, self.compare), "right": getattr(second, self.compare)}
            items.append(drawn._replace(slots=(Showing(first), Showing(second)), factors=sides))
        paired = {offer.id for pair in pairs for offer in pair}
        return sample._replace(items=items, unpaired=[o for o in pool if o.id not in paired])

    def _pairs(self, pool: Sequence[Offer]) -> list[tuple[Offer, Offer]]:
        shared = "layer" if self.compare == "method" else "method"
        is_shared = varies_layer(pool)
        rivals: dict[Hashable, dict[str, Offer]] = defaultdict(dict)
        for offer in sorted(pool, key=lambda offer: (getattr(offer, self.compare), offer.run)):
            subject = prediction_of(offer), is_shared and getattr(offer, shared)
            rivals[subject][getattr(offer, self.compare)] = offer
        if pairs := [pair for own in rivals.values() for pair in combinations(own.values(), 2)]:
            return pairs
        raise AssessmentError(
            _(
                "A pair needs two methods that explain one prediction at the same layer, or one "
                "method at two layers. The runs have no such pair."
            )
        )

    def _as_one(self, first: Offer, second: Offer) -> Offer:
        if self.compare == "layer":
            return first._replace(layer=f"{first.layer} – {second.layer}")
        return first._replace(method=f"{title(first.method)} – {title(second.method)}")

    def arrange(self, order: list[Turn], seat: int, rng: random.Random) -> list[Turn]:
        """Groups are sorted by their pair, so swapping every other one balances the sides.

        A repeat has the other sides, or always choosing one side would pass for consistency.
        """
        groups = sorted({turn.group for turn in order if turn.role == "main"})
        swapped = set(groups[seat % self.sides :: self.sides])
        arranged_turns = []
        for turn in order:
            is_swapped = turn.group in swapped
            if turn.role == "repeat":
                is_swapped = not is_swapped
            arranged_turns.append(turn._replace(arrangement=_SWAPPED) if is_swapped else turn)
        return arranged_turns

    def facts(self, slots: Sequence[Cells], arrangement: Sequence[int] | None) -> Cells:
        slots = arranged(slots, arrangement)
        left, right = (slot.get(self.compare, "") for slot in slots)
        metrics = {
            f"{side}:{name}": score
            for side, slot in zip(("left", "right"), slots, strict=True)
            for name, score in slot.get("metrics", {}).items()
        }
        shared = {key: slots[0].get(key, "") for key in ("method", "layer")}
        shared = {key: own for key, own in shared.items() if slots[1].get(key) == own}
        return shared | {"left": left, "right": right, "sides": self.compare, "metrics": metrics}

    def width(self, primary: "Primary") -> float:
        """An effect is a difference of log strengths, which is seldom anywhere near this."""
        return 5.0 if primary.question == self.primary else super().width(primary)

    def forecaster(self, primary: "Primary") -> "type[Forecast]":
        from assessment.design.forecast import Forecast, PairedForecast

        return PairedForecast if primary.question == self.primary else Forecast

    def analysis(self) -> str:
        return (
            "Preferences are fitted by the Bradley–Terry model with a side bias and Davidson's "
            "ties. Intervals allow for raters and pages."
        )

    def report(self, study: RatingStudy) -> "Report":
        from assessment.report.tasks.pairwise import pairwise_report

        return pairwise_report(study)

"""What a design can find with a given number of raters, before anyone has worked."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence

import numpy as np

from assessment.design.allocation import allocate, arms_among, next_seat
from assessment.design.layout import SampleLayout
from assessment.design.planning import default_sds
from assessment.design.plans import MAX_RATERS, Design
from assessment.design.primary import Primary
from assessment.errors import FitError
from assessment.factors import WITHOUT_EXPLANATION, YES_NO
from assessment.judgments import Judgments
from assessment.language import gettext as _
from assessment.records import Scale
from assessment.statistics.answers import Answers
from assessment.statistics.arrays import Mask
from assessment.statistics.inference.outcomes import Outcome
from assessment.statistics.inference.paired_power import paired_precision
from assessment.statistics.inference.power import ENOUGH, Allocation, Precision, Shares

# So many raters stand in for any more, with variances that are smaller in proportion.
_CROSSED_SEATS, _SHARING_SEATS = 24, 80
_MOST_PAIRED_RATERS = 200
_CURVE_POINTS = 9
_MOST_STEPS, _CLOSE = 50, 1e-3
_ANY_QUESTION = Scale(key="", title="", labels=("any",), scores=(0.0,))
_CORRECT = {written: correct for correct, written in YES_NO.items()}


class Forecast:
    """The design as it is, but for its number of raters. Each method may raise `FitError`."""

    def __init__(
        self,
        design: Design,
        layout: SampleLayout,
        primary: Primary,
        sds: Mapping[str, float],
        seed: int,
    ) -> None:
        self._design, self._layout, self._primary = design, layout, primary
        self._sds, self._seed = sds, seed
        self._arms = [facts.get("arm", "") for facts in layout.groups[0]]
        self._allocations: dict[int, Allocation] = {}
        self.fewest = layout.versions * (design.raters_per_item or 1)
        # With a fixed number of judgments, further raters would have next to nothing to do.
        judgments = len(layout.groups) / layout.items * self.fewest
        most = judgments / 2 if design.raters_per_item else MAX_RATERS
        self.most = max(design.raters, int(min(most, MAX_RATERS)))

    def allocation(self, raters: int) -> Allocation:
        seats = self._seats(raters)
        if seats not in self._allocations:
            self._allocations[seats] = self._allocate(seats)
        return self._allocations[seats]

    def confounded(self) -> Sequence[str]:
        """The other factors in which the two levels differ."""
        return self.allocation(self._design.raters).confounded

    def precision(self, raters: int, effect: float = 0) -> Precision:
        # A stand-in cannot say which arms get the odd raters, so they count for nothing.
        layout, seats = self._layout, self._seats(raters)
        seated = seats / max(seats, raters - raters % len(arms_among(self._arms)))
        judgments = layout.items * (1 if self._design.raters_per_item else seated)
        shares = Shares(seated, layout.pages, layout.items, judgments)
        return self.allocation(raters).precision(self._sds, shares)

    def power(self, raters: int, effect: float) -> float:
        """0 where so few raters give no interval."""
        try:
            return self.precision(raters, effect).power(effect)
        except FitError:
            return 0.0

    def detectable(self, raters: int) -> float:
        """The smallest effect for which the power is `ENOUGH`. It may lie beyond the scale."""
        return self.precision(raters).detectable()

    def is_enough(self, raters: int, effect: float) -> bool:
        return self.power(raters, effect) >= ENOUGH

    def raters_needed(self, effect: float) -> int | None:
        """The fewest for `ENOUGH` power, or `None` if no number of them makes up for the pages."""
        if not self.is_enough(self.most, effect):
            return None
        counts = range(self.fewest, self.most + 1)
        return counts[bisect_left(counts, True, key=lambda raters: self.is_enough(raters, effect))]

    def curve(self, effect: float, needed: int | None) -> list[tuple[int, float]]:
        """The power for some numbers of raters, with the planned and the needed among them."""
        planned, step = self._design.raters, self._layout.versions
        last = min(
            self.most, max(2 * planned, round(1.25 * (needed or 32)), self.fewest + 6 * step)
        )
        # Closer together where the curve is steep, and whole rounds of the versions.
        spaced = self.fewest + (last - self.fewest) * np.linspace(0, 1, _CURVE_POINTS) ** 1.6
        counts = {int(count) // step * step for count in spaced} | {planned, needed or planned}
        return [(raters, self.power(raters, effect)) for raters in sorted(counts)]

    def _seats(self, raters: int) -> int:
        if self._design.raters_per_item:
            proportional = max(_CROSSED_SEATS, round(raters * self._layout.items))
            return min(raters, max(2 * self.fewest, min(proportional, _SHARING_SEATS)))
        return min(raters, max(2, _CROSSED_SEATS // self.fewest) * self.fewest)

    @staticmethod
    def default_sds(width: float, primary: Primary) -> dict[str, float]:
        return default_sds(width, is_accuracy=primary.is_accuracy)

    def _planned(self, seats: int) -> Judgments:
        """The judgments that the report will have on the primary question."""
        groups, arms, seed = self._layout.groups, self._arms, self._seed
        design = self._design.model_copy(update={"raters": seats})
        taken: list[int] = []
        for _rater in range(seats):
            taken.append(next_seat(design, taken=taken, active=taken, versions=arms, seed=seed))
        parts = allocate(design, taken, seed=seed, groups=len(groups), versions=arms)
        item = np.array([g * len(arms) + v for part in parts for g, v in part.items()], np.intp)
        raters = [str(seat) for seat, part in zip(taken, parts, strict=True) for _group in part]
        every = [facts for group in groups for facts in group]
        planned = Judgments.of(every).where(item)
        planned = planned.with_columns(item=map(str, item), rater=raters, value="any")
        return planned.where(self._counted(every)[item])

    def _counted(self, items: Sequence[Mapping[str, str]]) -> Mask:
        """Those on which the question is asked and, for an accuracy, has a right answer."""
        question = self._primary.question_in(self._design)

        def counts(facts: Mapping[str, str]) -> bool:
            if question.about_explanation and facts["condition"] == WITHOUT_EXPLANATION:
                return False
            right = question.right_answer(
                correct=_CORRECT[facts["correct"]], expected=facts["expected"]
            )
            return bool(right) or not self._primary.is_accuracy

        return np.array(list(map(counts, items)))

    def _allocate(self, seats: int) -> Allocation:
        planned, primary = self._planned(seats), self._primary
        seen = Outcome(Answers.of(_ANY_QUESTION, planned)).observations(primary.factor)
        if seen is None or not {primary.first, primary.second} <= set(seen.levels):
            raise FitError(_("the sample lacks one of the two, or has too many levels"))
        return Allocation(seen, primary.first, primary.second)


class PairedForecast(Forecast):
    """For a difference of two log strengths. Of a large sample it takes a part, and so errs low."""

    def __init__(
        self,
        design: Design,
        layout: SampleLayout,
        primary: Primary,
        sds: Mapping[str, float],
        seed: int,
    ) -> None:
        super().__init__(design, layout, primary, sds, seed)
        self.most = max(design.raters, min(self.most, _MOST_PAIRED_RATERS))

    def precision(self, raters: int, effect: float = 0) -> Precision:
        return paired_precision(
            _taking_turns(self._planned(min(raters, _MOST_PAIRED_RATERS))),
            self._primary.first,
            self._primary.second,
            effect,
            rater_sd=self._sds["rater:factor"],
            page_sd=self._sds["page:factor"],
            ties=self._design.plan.expected_ties,
        )

    def detectable(self, raters: int) -> float:
        """Lopsided pairs say less, so a larger effect has a wider interval. This seeks the end."""
        effect, widest = 0.0, self._design.protocol.width(self._primary)
        for _step in range(_MOST_STEPS):
            last, effect = effect, self.precision(raters, effect).detectable()
            if effect > widest or abs(effect - last) < _CLOSE:
                break
        return effect

    def confounded(self) -> Sequence[str]:
        """The two of a pair differ in nothing else."""
        return ()

    @staticmethod
    def default_sds(width: float, primary: Primary) -> dict[str, float]:
        return {"rater:factor": 0.4, "page:factor": 0.6}


def _taking_turns(planned: Judgments) -> Judgments:
    """Sides alternate by item and by rater, as in the study. Fixed ones would cost precision."""
    is_swapped = (planned["item"].each(int) + planned["rater"].each(int)) % 2 == 1
    left, right = (np.array(list(planned[side])) for side in ("left", "right"))
    return planned.with_columns(
        left=np.where(is_swapped, right, left).tolist(),
        right=np.where(is_swapped, left, right).tolist(),
    )

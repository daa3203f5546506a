"""What the stimuli of a classifier's runs share: which class a slot names, and its colour scale."""

from abc import abstractmethod
from collections.abc import Sequence

from annotator.classification.loading import shared_peak
from annotator.runs.tables import Explanation
from annotator.stimuli.stimulus import Freezing, Stimulus, Wanted


class Classified(Stimulus):
    preset = "plausibility"
    answers_are_classes = True

    def freeze(self, slots: Sequence[Wanted]) -> list[Freezing]:
        frozen = {}
        for index, explanation in self.explanations(slots):
            showing, _page, look, _beside = slots[index]
            shown, _look = frozen[index] = self.freeze_one(slots[index], explanation)
            if look.reveals != "input" and showing.is_named:
                shown.answer = explanation.candidates[showing.candidate].label
        return [frozen[index] for index in range(len(slots))]

    @abstractmethod
    def freeze_one(self, slot: Wanted, explanation: Explanation) -> Freezing:
        """All but the answer."""


def is_drawn(slot: Wanted) -> bool:
    """Whether the slot shows what is stored, and neither nothing nor a decoy."""
    return slot.look.reveals == "explanation" and slot.look.noise is None


def peak_of(slot: Wanted, explanation: Explanation) -> float:
    """One method's explanations in a trial share a scale. Two methods have no unit in common."""
    alike = {other.candidate for other in slot.beside if other.offer.id == explanation.id}
    return shared_peak(explanation, alike) if is_drawn(slot) else 0

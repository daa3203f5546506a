"""A field's predicted spans, and how they compare with the gold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from xai_core.kie.pages import Box, Gold, Span, joined, lying_under


class Overlap(NamedTuple):
    """Word counts behind precision, recall and exact match (Table 3)."""

    shared: int
    predicted: int
    gold: int

    @property
    def exact(self) -> bool:
        return self.shared == self.predicted == self.gold


@dataclass(frozen=True)
class Prediction:
    """A field's candidate spans, best first; all count if the field is `multiple`.

    `confidence` is in the answer: the span if there is one, and otherwise the field's absence.
    It is None for a prediction that was made elsewhere.
    """

    candidates: tuple[Span, ...]
    confidence: float | None
    multiple: bool = False

    @property
    def span(self) -> Span:
        return joined(self.candidates if self.multiple else self.candidates[:1])

    def overlap(self, gold: Gold, boxes: Sequence[Box] = ()) -> Overlap:
        """Words of the field's secondary spans are neither right nor wrong, so are passed over.

        So are those under its drawn boxes, given the page's `boxes`.
        """
        wanted = set(gold.words)
        ignored = set(joined([*gold.secondary, lying_under(gold.drawn, boxes)])) - wanted
        spans = [kept for span in self.candidates if (kept := list(set(span) - ignored))]
        found = set(joined(spans if self.multiple else spans[:1]))
        return Overlap(len(found & wanted), len(found), len(wanted))

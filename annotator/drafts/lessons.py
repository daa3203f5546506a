"""What one settled document teaches."""

from collections.abc import Mapping, Sequence

import numpy as np

from annotator.drafts.finders import Floats, Targets
from annotator.drafts.phrases import squash
from annotator.drafts.strings import occurrences
from annotator.drafts.word_tables import WordTable
from annotator.formats.labels import Label

Spans = Sequence[Sequence[int]]

# Of a long document's unmarked words, a sample of this many stands for all.
_UNMARKED = 1500


class Lesson:
    """A field that is undecided, or has a value of which no word was read, teaches nothing."""

    def __init__(self, document: WordTable, labels: Mapping[str, Label]) -> None:
        self.labels = {
            name: label
            for name, label in labels.items()
            if label.status == "absent" or (label.status != "undecided" and label.spans)
        }
        #: For each field, the other places where its first value is printed.
        self.repeats = {
            name: repeats(document, label.spans[0])
            for name, label in self.labels.items()
            if label.spans
        }
        #: The fields whose rule found the right values.
        self.ruled_rightly = {
            name
            for name, label in self.labels.items()
            if name in document.ruled
            and document.values(document.ruled[name]) == document.values(label)
        }
        self._places = [np.argsort(order) for order in document.orders]
        self._weight = self._sample(len(document.texts))
        self._kept = np.flatnonzero(self._weight)
        self.features = document.features[self._kept]

    def runs(self, spans: Spans, order: int) -> int:
        """How many of the spans are unbroken in this order."""
        return sum(int(np.ptp(self._places[order][span])) < len(span) for span in spans)

    def targets(self, spans: Spans | None, order: int, *, unsure: Spans = ()) -> Targets:
        """With no `spans`, nothing is taught. Neither is anything about the `unsure` words."""
        weight = self._weight * (spans is not None)
        inside, first, last = np.zeros((3, len(weight)), dtype=bool)
        weight[[index for span in unsure for index in span]] = 0
        for span in spans or ():
            ordered = sorted(span, key=self._places[order].__getitem__)
            inside[ordered] = first[ordered[0]] = last[ordered[-1]] = True
            weight[ordered] = 1
        return Targets(weight[self._kept], inside[self._kept], first[self._kept], last[self._kept])

    def _sample(self, count: int) -> Floats:
        """Each word's weight. Marked words and their neighbours always count."""
        spans = [span for label in self.labels.values() for span in label.spans + label.secondary]
        marked = np.array([index for span in spans for index in span], dtype=int)
        weight = np.zeros(count)
        weight[np.clip(marked[:, None] + np.arange(-10, 11), 0, count - 1)] = 1
        others = np.random.default_rng(0).permutation(np.flatnonzero(weight == 0))
        weight[others[:_UNMARKED]] = max(len(others) / _UNMARKED, 1)
        return weight


def repeats(document: WordTable, span: Sequence[int]) -> list[list[int]]:
    found = occurrences(document.passage, squash(document.value(span)))
    return [other for other in found if set(span).isdisjoint(other)]

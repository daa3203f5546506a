"""Draft each field's span from a page's words and the label rules (KoDocXAI §3.4)."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from statistics import median

from annotator.drafts.phrases import Passage, Stretch, squash
from annotator.drafts.rules import LabelRule
from annotator.formats.labels import Label
from annotator.formats.words import Word, hull, lines, trim
from assessment.statistics.values import is_punctuation, value_norm

# In text heights: the space that sets a label apart, and the most between two lines of one value.
_COLUMN_GAP = 1.5
_LINE_GAP = 1.0
# Each label costs a pass over its line, and broken OCR can put a whole page on one.
_MOST_LABELS_A_LINE = 20


def draft(
    words: Sequence[Word], rules: Mapping[str, LabelRule], *, height: float
) -> dict[str, Label]:
    """Apply each field's rule to a page of this height. A field that is not found is left out.

    A span keeps a final full stop that stands as a word of its own; `trim` drops it.
    """
    page = _Page(words, tuple(label for rule in rules.values() for label in rule.labels))
    drafts = {}
    for name, rule in rules.items():
        spans = [
            span
            for span in page.candidates(rule)
            if rule.top * height <= max(words[span[0]].box[1], 0) <= rule.bottom * height
        ]
        if spans:
            drafts[name] = _choose(words, spans, rule)
    return drafts


def _choose(words: Sequence[Word], spans: list[list[int]], rule: LabelRule) -> Label:
    def value(span: list[int]) -> str:
        return value_norm("".join(words[index].text for index in span))

    chosen = spans.pop(0 if rule.prefer == "first" else -1)
    others = [span for span in spans if rule.secondary == "all" or value(span) == value(chosen)]
    return Label("ok", [chosen], others)


class _Page:
    def __init__(self, words: Sequence[Word], labels: tuple[str, ...]) -> None:
        self.words = words
        self.labels = labels
        self.lines = [Passage(words, line) for line in lines(words)]

    def candidates(self, rule: LabelRule) -> Iterator[list[int]]:
        """Every value that the rule finds, in reading order, with no word in two of them."""
        taken: set[int] = set()
        for number, line in enumerate(self.lines):
            for start in self._value_starts(line, rule):
                for span in self._values(number, start, rule):
                    if span and taken.isdisjoint(span):
                        taken.update(span)
                        yield span

    def _value_starts(self, line: Passage, rule: LabelRule) -> Iterator[int]:
        barred = min((found.start for found in line.whole(rule.unless)), default=len(line.text))
        if not rule.labels:
            if rule.take == "match" or (barred == len(line.text) and not line.whole(self.labels)):
                yield 0
            return
        for label in islice(line.starts(rule.labels), _MOST_LABELS_A_LINE):
            start = label.end
            while start < len(line.text) and is_punctuation(line.text[start]):
                start += 1
            if start <= barred >= label.end and self._is_label(line, label, rule):
                yield start

    def _is_label(self, line: Passage, label: Stretch, rule: LabelRule) -> bool:
        """Tell a form's label from the same word in a sentence."""
        if is_punctuation(line.text[: label.start]):
            return True
        return line.is_break(label.end) and (
            bool(rule.patterns)
            or self._gap(line, line.place(label.start)) > _COLUMN_GAP
            or any(other.end <= label.start for other in line.whole(self.labels))
        )

    def _values(self, number: int, start: int, rule: LabelRule) -> Iterator[list[int]]:
        line = self.lines[number]
        value = self._extent(line, start, rule)
        matches = line.matches(rule.patterns, value)
        if rule.take == "match":
            barred = line.whole(rule.unless)
            for match in matches:
                if not barred or match.start <= barred[0].start:
                    yield line.span(match)
        elif (matches or not rule.patterns) and (span := line.span(value)):
            if value.end == len(line.text):
                span += self._continuation(number, span, rule)
            span = trim(self.words, span, keep_full_stop=True)
            if not rule.endings or self._has_ending(span, rule):
                yield span

    def _extent(self, line: Passage, start: int, rule: LabelRule) -> Stretch:
        """From `start` to the next stop, label or wide gap."""
        stops = [found.start for found in line.whole(rule.stops + self.labels)]
        end = min((stop for stop in stops if stop >= start), default=len(line.text))
        if rule.take == "line":
            first = line.place(start)
            for place in range(max(first, 1), len(line.indices)):
                # A form leaves more room after a label than between the words of its value.
                if self._gap(line, place) > rule.gap * (2 if place == first else 1):
                    return Stretch(start, min(end, line.edges[place]))
        return Stretch(start, end)

    def _continuation(self, number: int, span: list[int], rule: LabelRule) -> list[int]:
        """The words of the lines close below, up to one that is something else."""
        more: list[int] = []
        above = hull(self.words[index].box for index in span)
        for line in self.lines[number + 1 : number + rule.lines]:
            value = self._extent(line, 0, rule)
            below = hull(self.words[index].box for index in line.indices)
            is_far = below[1] - above[3] > _LINE_GAP * self._text_height(line)
            under_label = bool(rule.labels) and below[0] < above[0] - self._text_height(line)
            if is_far or under_label or value.end < len(line.text) or line.whole(rule.unless):
                break
            more += line.indices
            above = below
        return more

    def _has_ending(self, span: list[int], rule: LabelRule) -> bool:
        value = squash(value_norm("".join(self.words[index].text for index in span)))
        endings = [squash(value_norm(ending)) for ending in rule.endings]
        return value not in endings and value.endswith(tuple(endings))

    def _text_height(self, line: Passage) -> float:
        boxes = [self.words[index].box for index in line.indices[:20]]
        return max(median(box[3] - box[1] for box in boxes), 1)

    def _gap(self, line: Passage, place: int) -> float:
        """The space before the line's word at `place`, in text heights."""
        one, other = (self.words[index].box for index in line.indices[place - 1 : place + 1])
        height = max(one[3] - one[1], other[3] - other[1], 1)
        return max(other[0] - one[2], one[0] - other[2]) / height

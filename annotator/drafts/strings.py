"""Find the span of a label that is only a string, such as SROIE's."""

from collections.abc import Iterator, Sequence

from annotator.drafts.phrases import Passage, Stretch, squash
from annotator.drafts.rules import LabelRule
from annotator.formats.labels import Label
from annotator.formats.words import Word, lines
from assessment.statistics.values import is_punctuation, value_norm


def match_string(words: Sequence[Word], text: str, *, rule: LabelRule | None = None) -> Label:
    """Find the runs of words, given in reading order, that have `text`'s `value_norm`.

    The topmost run that follows one of the rule's labels on its line is the span, or else the
    topmost of all. The others are secondary spans.
    """
    spans = list(occurrences(Passage(words, range(len(words))), squash(value_norm(text))))
    if not spans:
        return Label("undecided", text=text)
    labelled = _after_labels(words, rule) if rule and len(spans) > 1 else set()
    chosen = next((span for span in spans if span[0] in labelled), spans[0])
    return Label("ok", [chosen], [span for span in spans if span is not chosen], text)


def occurrences(page: Passage, value: str) -> Iterator[list[int]]:
    start = page.text.find(value) if value else -1
    while start >= 0:
        end = start + len(value)
        before = page.text[page.edges[page.place(start)] : start]
        after = page.text[end : page.edges[page.place(end - 1) + 1]]
        is_whole = is_punctuation(before + after)
        if is_whole:
            yield page.span(Stretch(start, end))
        start = page.text.find(value, end if is_whole else start + 1)


def _after_labels(words: Sequence[Word], rule: LabelRule) -> set[int]:
    found: set[int] = set()
    for indices in lines(words):
        line = Passage(words, indices)
        if (labels := line.whole(rule.labels)) and not line.whole(rule.unless):
            found.update(line.span(Stretch(labels[0].end, len(line.text))))
    return found

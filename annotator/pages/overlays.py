"""Lays labels that name no words over the words that a page has from elsewhere."""

import math
from bisect import bisect
from collections.abc import Sequence

from annotator.drafts.presets import RECEIPTS
from annotator.drafts.strings import match_string
from annotator.formats.labels import Label, Labels
from annotator.formats.words import Box, Word
from annotator.pages.reading import PlacedPage


def overlaid_labels(words: Sequence[Word], placed: Sequence[PlacedPage]) -> Labels:
    """Labels that are given as strings or as regions, found among words in reading order."""
    labels: Labels = {}
    for file_page, _file in placed:
        if file_page.strings:
            labels["SROIE"] = {
                name: match_string(words, text, rule=RECEIPTS.rules.get(name))
                for name, text in file_page.strings.items()
            }
        for author, regions in file_page.regions.items():
            if regions:
                labels[author] = _regions(_Centres(words), regions)
        for author, boxed in file_page.boxed.items():
            centres = _Centres(words)
            labels[author] = {name: _boxed(centres, label) for name, label in boxed.items()}
    return labels


class _Centres:
    """A box holds the words whose centres lie in it."""

    def __init__(self, words: Sequence[Word]) -> None:
        self._sorted = sorted(
            ((word.box[1] + word.box[3]) / 2, (word.box[0] + word.box[2]) / 2, index)
            for index, word in enumerate(words)
        )

    def inside(self, box: Box) -> tuple[int, ...]:
        left, top, right, bottom = box
        start, end = bisect(self._sorted, (top,)), bisect(self._sorted, (bottom, math.inf))
        return tuple(
            sorted(index for _y, x, index in self._sorted[start:end] if left <= x <= right)
        )


def _regions(centres: _Centres, regions: list[tuple[str, Box]]) -> dict[str, Label]:
    spans: dict[str, set[tuple[int, ...]]] = {name: set() for name, _box in regions}
    for name, box in regions:
        if span := centres.inside(box):
            spans[name].add(span)
    return {
        name: Label("ok" if found else "undecided", sorted(map(list, found)))
        for name, found in spans.items()
    }


def _boxed(centres: _Centres, label: Label) -> Label:
    """Where two of a field's boxes hold a word, the first has it."""
    entities, taken = [], set[int]()
    for entity in label.entities:
        inside = centres.inside(entity.box) if entity.box else ()
        entities.append(entity._replace(words=tuple(word for word in inside if word not in taken)))
        taken.update(inside)
    spans = sorted(list(entity.words) for entity in entities if entity.words)
    return Label(label.status, spans, entities=entities, group=label.group)

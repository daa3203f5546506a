"""Drafts a document's fields from what settled documents teach."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse

from annotator.drafts.finders import Finder, Targets
from annotator.drafts.lessons import Lesson, Spans, repeats
from annotator.drafts.word_tables import ORDERS, WordTable
from annotator.formats.labels import Label

FEWEST_LESSONS = 3
# The log odds that a run needs where its field is absent half the time.
_EVEN_ODDS = -1.6


class Learner:
    """`fields` says of each field whether it holds several values.

    The same lessons, in the same order, always give the same drafts.
    """

    def __init__(self, lessons: Sequence[Lesson], fields: Mapping[str, bool]) -> None:
        self._fields: dict[str, _Field] = {}
        if taught := [name for name in fields if _is_worth_learning(name, lessons)]:
            features = sparse.vstack([lesson.features for lesson in lessons], format="csr")
            self._columns = np.flatnonzero(np.bincount(features.indices))
            features = self._known(features).astype(np.float64)
            self._fields = {name: _Field(name, fields[name], lessons, features) for name in taught}

    def draft(self, document: WordTable) -> dict[str, Label]:
        """A field that was not learned gets its rule's draft, or else has no entry."""
        drafts = dict(document.ruled)
        if self._fields:
            features = self._known(document.features)
            drafts |= {name: one.draft(document, features) for name, one in self._fields.items()}
        return drafts

    def _known(self, features: sparse.csr_matrix) -> sparse.csr_matrix:
        """Only the columns that some lesson uses, which keeps the weights small."""
        places = np.searchsorted(self._columns, features.indices).clip(max=len(self._columns) - 1)
        values = features.data * (self._columns[places] == features.indices)
        shape = features.shape[0], len(self._columns)
        return sparse.csr_matrix((values, places, features.indptr), shape=shape)


def _is_worth_learning(name: str, lessons: Sequence[Lesson]) -> bool:
    """A rule that has never been wrong stays in charge."""
    rightly = [name in lesson.ruled_rightly for lesson in lessons if name in lesson.labels]
    return len(rightly) >= FEWEST_LESSONS and not all(rightly)


class _Field:
    def __init__(
        self, name: str, multiple: bool, lessons: Sequence[Lesson], features: sparse.csr_matrix
    ) -> None:
        self._multiple = multiple
        labels = [lesson.labels.get(name) for lesson in lessons]
        # A value that is printed twice is right in both places, whichever of them was marked.
        again = [[] if multiple else lesson.repeats.get(name, []) for lesson in lessons]
        spans = [label.spans if label else None for label in labels]
        self._spans = _finder(lessons, features, spans, again)
        self._absent_below = _absent_below([bool(label.spans) for label in labels if label])

        pairs = list(zip(labels, again, strict=True))
        marked = [span in label.secondary for label, same in pairs if label for span in same]
        self._marks_repeats = 2 * sum(marked) > len(marked)
        others = [
            [span for span in label.secondary if span not in same] if label else None
            for label, same in pairs
        ]
        self._secondary = _finder(lessons, features, others, again)

    def draft(self, document: WordTable, features: sparse.csr_matrix) -> Label:
        spans = self._values(document, features)
        if not spans:
            return Label("absent")
        others = repeats(document, spans[0]) if self._marks_repeats else []
        if self._secondary:
            others += self._secondary.every(document, features)
        taken, secondary = {index for span in spans for index in span}, []
        for span in others:
            if taken.isdisjoint(span):
                taken.update(span)
                secondary.append(span)
        return Label("ok", spans, secondary)

    def _values(self, document: WordTable, features: sparse.csr_matrix) -> list[list[int]]:
        if self._spans is None:
            return []
        if self._multiple and (spans := self._spans.every(document, features)):
            return spans
        best = self._spans.best(document, features)
        return [best.span] if best.odds >= self._absent_below else []


def _absent_below(has_value: Sequence[bool]) -> float:
    """The odds that the best run must have. The more often a field is absent, the higher."""
    present, absent = has_value.count(True), has_value.count(False)
    return _EVEN_ODDS + math.log(absent / max(present, 1)) / 2 if absent else -math.inf


def _finder(
    lessons: Sequence[Lesson],
    features: sparse.csr_matrix,
    marked: Sequence[Spans | None],
    unsure: Sequence[Spans],
) -> Finder | None:
    """`marked` holds each lesson's spans, or None where it does not say."""
    if not any(marked):
        return None

    def unbroken(order: int) -> int:
        return sum(one.runs(spans or (), order) for one, spans in zip(lessons, marked, strict=True))

    order = max(range(len(ORDERS)), key=unbroken)
    parts = [
        lesson.targets(spans, order, unsure=others)
        for lesson, spans, others in zip(lessons, marked, unsure, strict=True)
    ]
    return Finder(features, Targets(*map(np.concatenate, zip(*parts, strict=True))), order=order)

"""The form of a value: what can be seen of it without knowing what the page means."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xai_core.kie.pages import Page, Truth
from xai_core.kie.segments import continues


class ValueForm(NamedTuple):
    """Of one span. It `opens` or `closes` a segment, and has `breaks` between segments inside."""

    words: int
    opens: bool
    closes: bool
    breaks: int
    has_digits: bool


FieldForms = Mapping[str, Sequence[Sequence[ValueForm]]]
"""Each field's true answers on some pages: a form for each value, so none where it is absent."""


class Typography:
    """A page's segments and digits, which give any of its spans a form."""

    def __init__(self, page: Page) -> None:
        inside = [not continues(*boxes) for boxes in pairwise(page.boxes)]
        # Whether a segment ends before each word, and after the last.
        self._edges = np.array([True, *inside, True])
        self._breaks = np.cumsum(self._edges)
        self._digits = np.cumsum([0, *(any(map(str.isdigit, word)) for word in page.words)])

    def forms_of(self, spans: Iterable[Sequence[int]]) -> list[ValueForm]:
        return [self._form(min(span), max(span) + 1, len(span)) for span in spans if span]

    def _form(self, start: int, stop: int, words: int) -> ValueForm:
        opens, closes, breaks, has_digits = self._traits(np.array(start), np.array(stop))
        return ValueForm(words, bool(opens), bool(closes), int(breaks), bool(has_digits))

    def differences(
        self, form: ValueForm, starts: NDArray[np.intp], words: int
    ) -> NDArray[np.intp]:
        """In how many ways, length aside, each span of so many words is unlike the form."""
        traits = zip(self._traits(starts, starts + words), form[1:], strict=True)
        counts: NDArray[np.intp] = np.sum([found != wanted for found, wanted in traits], axis=0)
        return counts

    def _traits(self, starts: NDArray[np.intp], stops: NDArray[np.intp]) -> list[np.ndarray]:
        return [
            self._edges[starts],
            self._edges[stops],
            self._breaks[stops - 1] - self._breaks[starts],
            self._digits[stops] > self._digits[starts],
        ]


def field_forms(examples: Iterable[tuple[Page, Truth]]) -> FieldForms:
    """A value of which OCR missed a part has no form."""
    forms = defaultdict(list)
    for page, truth in examples:
        typography = Typography(page)
        for field, gold in truth.items():
            if not gold.drawn:
                forms[field].append(typography.forms_of(gold.spans))
    return dict(forms)

"""Other values that a model could have given for a field, among which the true one can hide.

A model's next best spans are mostly its answer with a word more or less, or stray single words, so
a true value added to them would stand out. Each rival is therefore given the form of one of the
field's true values, drawn at random, and is the model's likeliest span of that form.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
from numpy.typing import NDArray

from xai_core.kie.forms import Typography, ValueForm
from xai_core.kie.pages import Gold, Page, Span, joined
from xai_core.kie.spans import Prediction

MOST_RIVALS = 3
# A form that was drawn may be taken already, or fit nowhere on the page.
_DRAWS = 12


@dataclass(frozen=True)
class FieldOdds:
    """By word: the summed log-probabilities of the field's likeliest labels, and their number."""

    logs: NDArray[np.float64]
    tokens: NDArray[np.intp]
    #: That no word has the field.
    absence: float

    def confidence(self, span: Span) -> float:
        words = list(span)
        if not words:
            return self.absence
        return float(np.exp(self.logs[words].sum() / self.tokens[words].sum()))


def choose_rivals(
    page: Page,
    prediction: Prediction,
    gold: Gold | None,
    odds: FieldOdds,
    forms: Sequence[Sequence[ValueForm]],
    *,
    normalise: Callable[[str], str],
    draws: Random,
) -> list[Span]:
    """The likeliest first. An empty span is the field's absence.

    No two have the same value under `normalise`, nor the prediction's. The gold is among them if it
    is not the prediction, unless OCR missed a part of it.
    """
    chooser = _Chooser(page, odds, normalise)
    predicted, rivals = prediction.span, []
    chooser.take(predicted)
    if gold and not gold.drawn and chooser.take(gold.words):
        rivals.append(gold.words)
    # A rival on the gold's words or on a second copy of the field would be partly right.
    chooser.free[list(joined([*gold.spans, *gold.secondary]) if gold else ())] = False
    if gold and rivals and set(predicted) & set(gold.words):
        rivals += chooser.near_miss(gold, predicted)
    own = prediction.candidates if prediction.multiple else prediction.candidates[:1]
    forms = forms or [chooser.typography.forms_of(gold.spans if gold else own)]
    lengths = sorted({form.words for answer in forms for form in answer})
    for answer in draws.choices(forms, k=_DRAWS):
        if len(rivals) == MOST_RIVALS:
            break
        span = chooser.likeliest(answer, lengths)
        if span is not None and chooser.take(span):
            rivals.append(span)
    return sorted(rivals, key=odds.confidence, reverse=True)


class _Chooser:
    """Keeps the candidates apart: a word or a value serves only one of them."""

    def __init__(self, page: Page, odds: FieldOdds, normalise: Callable[[str], str]) -> None:
        self.page, self.normalise, self.typography = page, normalise, Typography(page)
        self.free = np.ones(len(page.words), bool)
        self._values: set[str | None] = set()
        self._logs, self._tokens = _running(odds.logs), _running(odds.tokens)

    def _value(self, span: Span) -> str | None:
        return self.normalise(self.page.text(span)) if span else None

    def take(self, span: Span) -> bool:
        """Whether its value is a new one."""
        is_new = self._value(span) not in self._values
        self._values.add(self._value(span))
        self.free[list(span)] = False
        return is_new

    def likeliest(self, answer: Sequence[ValueForm], lengths: Sequence[int] = ()) -> Span | None:
        """A span for each form, joined. One may have any of `lengths`, to keep its other traits."""
        free, spans = self.free.copy(), []
        for form in answer:
            ranked = self._ranked(form, lengths or [form.words], free)
            usable = (span for span in ranked if self._value(span) not in {"", *self._values})
            if (span := next(usable, None)) is None:
                return None
            free[list(span)] = False
            spans.append(span)
        return joined(spans)

    def _ranked(self, form: ValueForm, lengths: Sequence[int], free: np.ndarray) -> Iterator[Span]:
        """The free spans: the nearest to the form first, and among those the likeliest."""
        taken, columns = _running(~free), []
        for words in lengths:
            starts = np.flatnonzero(taken[words:] == taken[:-words])
            stops = starts + words
            logs = self._logs[stops] - self._logs[starts]
            unlikely = -logs / (self._tokens[stops] - self._tokens[starts])
            longer = np.full(len(starts), abs(words - form.words))
            unlike = self.typography.differences(form, starts, words)
            columns.append(np.stack([stops, starts, unlikely, longer, unlike]))
        found = np.hstack(columns)
        for stop, start in found[:2, np.lexsort(found)].T:
            yield tuple(range(int(start), int(stop)))

    def near_miss(self, gold: Gold, predicted: Span) -> list[Span]:
        """Two rivals that overlap as the gold and the prediction do, lest that pair stand out."""
        twin = self.likeliest(self.typography.forms_of(gold.spans))
        if twin is None or len(twin) != len(gold.words) or not self.take(twin):
            return []
        shifts = {word: moved - word for word, moved in zip(gold.words, twin, strict=True)}
        nearest = {word: min(shifts, key=lambda own: abs(own - word)) for word in predicted}
        missed = joined([[(word + shifts[nearest[word]]) % len(self.free) for word in predicted]])
        return [twin, missed] if self.take(missed) else [twin]


def _running(values: np.ndarray) -> np.ndarray:
    """The sum of the values before each place, and of all."""
    return np.concatenate([[0], np.cumsum(values)])

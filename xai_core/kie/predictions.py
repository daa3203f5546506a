"""Reading a page with a model, and turning its tags into each field's spans."""

from collections.abc import Collection, Mapping, Sequence
from math import exp

import numpy as np
import torch
from torch import Tensor

from xai_core.engine.borrowing import borrowed
from xai_core.kie.kernels import fast_kernels
from xai_core.kie.pages import Page, Span, joined
from xai_core.kie.rivals import FieldOdds
from xai_core.kie.spans import Prediction
from xai_core.kie.taggers import Tagger
from xai_core.kie.tags import Tag, labels_of
from xai_core.kie.windows import Window, windows_of


def predict(tagger: Tagger, page: Page, *, multiple: Collection[str] = ()) -> dict[str, Prediction]:
    """Each field's prediction. `multiple` names the fields that may hold several values."""
    with borrowed(tagger.model):
        return decode(tagger, read(tagger, windows_of(tagger, page)), multiple=multiple)


@torch.no_grad()
def read(tagger: Tagger, windows: Sequence[Window]) -> dict[Window, Tensor]:
    """Each window's log-probabilities, as tokens by labels."""
    with fast_kernels(tagger.model):
        return {
            window: tagger(*window.batch()).logits[0].double().log_softmax(-1).cpu()
            for window in windows
        }


def decode(
    tagger: Tagger, readings: Mapping[Window, Tensor], *, multiple: Collection[str] = ()
) -> dict[str, Prediction]:
    words = _by_word(readings)
    if not words:
        return {field: Prediction((), 1.0, field in multiple) for field in tagger.fields}
    firsts = torch.stack([tokens[0] for tokens in words])
    tags = [tagger.tags[label] for label in firsts.argmax(1).tolist()]
    page = next(iter(readings)).page
    predictions = {}
    for field in tagger.fields:
        several = field in multiple
        spans = spans_of(page, tags, field, multiple=several)
        # A span that has no beginning is a stray, however confident.
        spans.sort(key=lambda span: (tags[span[0]].is_inside, -_confidence(words, span)))
        if spans:
            confidence = _confidence(words, joined(spans) if several else spans[0])
        else:
            confidence = _absence(firsts[:, labels_of(tagger.tags, field)])
        predictions[field] = Prediction(tuple(spans), confidence, several)
    return predictions


def odds_of(tagger: Tagger, readings: Mapping[Window, Tensor]) -> dict[str, FieldOdds]:
    """What the model makes of each word as a part of each field. There must be a word."""
    words = _by_word(readings)
    logs, tokens = torch.cat(words), np.array([len(rows) for rows in words])
    firsts = np.cumsum(tokens) - tokens
    odds = {}
    for field in tagger.fields:
        own = logs[:, labels_of(tagger.tags, field)]
        summed = np.add.reduceat(own.amax(1).numpy(), firsts)
        odds[field] = FieldOdds(summed, tokens, _absence(own[firsts]))
    return odds


def _absence(logs: Tensor) -> float:
    """From each word's log-probabilities of a field's labels."""
    return 1 - float(logs.exp().sum(1).max())


def _by_word(readings: Mapping[Window, Tensor]) -> list[Tensor]:
    """Each word's rows, from the window where it is most central."""
    best: dict[int, tuple[float, Tensor]] = {}
    for window, reading in readings.items():
        rows = reading[1:-1].split([len(pieces) for pieces in window.subwords])
        for word, tokens in zip(window.words, rows, strict=True):
            distance = window.off_centre((word,))
            if word not in best or distance < best[word][0]:
                best[word] = distance, tokens
    return [tokens for _, tokens in best.values()]


def spans_of(page: Page, tags: Sequence[Tag], field: str, *, multiple: bool) -> list[Span]:
    """An inside tag continues a span across a gap, as beside a column, but not from far below."""
    spans: list[Span] = []
    for word, tag in enumerate(tags):
        if tag.field != field:
            continue
        adjacent = bool(spans) and spans[-1][-1] == word - 1
        near = adjacent or (bool(spans) and _within_a_line(page, spans[-1][-1], word))
        if (near and tag.is_inside) or (adjacent and not (multiple and tag.prefix)):
            spans[-1] += (word,)
        else:
            spans.append((word,))
    return spans


def _within_a_line(page: Page, above: int, below: int) -> bool:
    _, top, _, bottom = page.boxes[above]
    return page.boxes[below][1] - bottom <= 1.5 * (bottom - top)


def _confidence(words: Sequence[Tensor], span: Span) -> float:
    return exp(torch.cat([words[word] for word in span]).amax(1).mean().item())

"""Korean morphemes, and how subwords lie across them (KoDocXAI §3.2)."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xai_core.errors import XaiError
from xai_core.kie.options import NO_MECAB, available_levels
from xai_core.kie.pages import Page
from xai_core.kie.taggers import Tagger
from xai_core.kie.windows import Subword, split_words


class Morpheme(NamedTuple):
    """`kind` is "content", "functional" (particles and endings) or "mixed"."""

    start: int
    end: int
    kind: str


def is_korean(page: Page) -> bool:
    return any(re.search("[가-힣]", word) for word in page.words)


@cache
def _analyser() -> Any:
    if "morpheme" not in available_levels():
        raise XaiError(NO_MECAB)
    from mecab import MeCab

    return MeCab()


@lru_cache(maxsize=100_000)
def morphemes_of(word: str) -> tuple[Morpheme, ...]:
    found = tuple(
        Morpheme(each.span.start, each.span.end, _kind(each.pos))
        for each in _analyser().parse(word)
    )
    return found or (Morpheme(0, len(word), "content"),)


def _kind(tag: str) -> str:
    functional = [part.startswith(("J", "E")) for part in tag.split("+")]
    return "functional" if all(functional) else "mixed" if any(functional) else "content"


def overlaps(subwords: Sequence[Subword], morphemes: Sequence[Morpheme]) -> NDArray[np.int64]:
    """Characters in common, as subwords by morphemes."""
    return np.array(
        [
            [max(0, min(piece.end, each.end) - max(piece.start, each.start)) for each in morphemes]
            for piece in subwords
        ]
    )


def shares(subwords: Sequence[Subword], morphemes: Sequence[Morpheme]) -> NDArray[np.float64]:
    """Equation 1's weights. Each row sums to 1: a subword with no characters joins the nearest."""
    common = overlaps(subwords, morphemes)
    for row, piece in zip(common, subwords, strict=True):
        if not row.any():
            row[np.argmin([abs(each.start - piece.start) for each in morphemes])] = 1
    return np.asarray(common / common.sum(1, keepdims=True))


def count_units(tagger: Tagger, pages: Iterable[Page]) -> Counter[str]:
    """What `corpus_statistics` takes, from the Korean pages. Counts can be added together."""
    counts: Counter[str] = Counter()
    for page in filter(is_korean, pages):
        for word, subwords in zip(page.words, split_words(tagger, page.words), strict=True):
            morphemes = morphemes_of(word)
            touching = overlaps(subwords, morphemes) > 0
            crossing = int((touching.sum(1) > 1).sum())
            counts.update(each.kind for each in morphemes)
            counts.update(words=1, subwords=len(subwords), morphemes=len(morphemes))
            counts.update(crossing=crossing, crossed=int(crossing > 0))
            counts.update(split=int((touching.sum(0) > 1).sum()))
    return counts

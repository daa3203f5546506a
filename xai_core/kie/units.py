"""Attributions by subword, morpheme and word, and the words that each level ranks first."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag

from xai_core.kie.morphemes import Morpheme, is_korean, morphemes_of, shares
from xai_core.kie.ranking import WordScores
from xai_core.kie.windows import Window

_MORPHEME_CONDITIONS = ("morpheme", "content", "functional")


class Attribution(NamedTuple):
    """Scores for a window's text tokens, or for its words, as `level` says."""

    scores: NDArray[np.float64]
    level: str


@dataclass(frozen=True)
class Units:
    """A window's units. A condition is a level, or only its content or functional morphemes."""

    window: Window

    def conditions(self, attribution: Attribution, levels: Sequence[str]) -> list[str]:
        """A method that scores whole words is measured at that level only."""
        if attribution.level == "word":
            return ["word"]
        morphemes = "morpheme" in levels and self._is_korean
        return [
            *(["subword"] if "subword" in levels else []),
            *(_MORPHEME_CONDITIONS if morphemes else []),
            *(["word"] if "word" in levels else []),
        ]

    def aggregate(
        self, attribution: Attribution, condition: str
    ) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """Each unit's score, and its word."""
        scores, owners, words = attribution.scores, self.window.owners[1:-1], self.window.words
        if attribution.level == "word":
            return scores, np.array(words)
        if condition == "subword":
            return scores, owners
        if condition == "word":
            return np.bincount(owners - words.start, scores).astype(float), np.array(words)
        chosen = (self._kinds == condition) | (condition == "morpheme")
        owners = np.repeat(words, [len(found) for found in self._morphemes])
        return (scores @ self._shares)[chosen], owners[chosen]

    def ranking(self, attribution: Attribution, condition: str) -> list[int]:
        """The words of the ranked units, best first, each once."""
        scores, owners = self.aggregate(attribution, condition)
        return list(dict.fromkeys(owners[np.argsort(-scores, kind="stable")].tolist()))

    def word_scores(self, attribution: Attribution) -> WordScores:
        scores: list[float | None] = [None] * len(self.window.page.words)
        words = self.window.words
        scores[words.start : words.stop] = self.aggregate(attribution, "word")[0].tolist()
        return scores

    @cached_property
    def _is_korean(self) -> bool:
        return is_korean(self.window.page)

    @cached_property
    def _morphemes(self) -> list[tuple[Morpheme, ...]]:
        return [morphemes_of(self.window.page.words[word]) for word in self.window.words]

    @cached_property
    def _kinds(self) -> NDArray[np.str_]:
        return np.array([each.kind for found in self._morphemes for each in found])

    @cached_property
    def _shares(self) -> NDArray[np.float64]:
        return np.asarray(block_diag(*map(shares, self.window.subwords, self._morphemes)))

"""Words in order of their scores."""

from collections.abc import Sequence

WordScores = Sequence[float | None]
"""One score for each word of a page; None for a word outside the explained window."""


def top_words(scores: WordScores, k: int | None = None) -> list[int]:
    """The `k` best words, best first. Ties go to the earlier word.

    >>> top_words([0.1, None, 0.7, 0.1], 2)
    [2, 0]
    """
    ranked = sorted((-score, word) for word, score in enumerate(scores) if score is not None)
    return [word for _, word in ranked[:k]]


def supporting(scores: WordScores) -> dict[int, float]:
    """The words that speak for the prediction, best first, with their scores."""
    return {word: score for word in top_words(scores) if (score := scores[word] or 0) > 0}

"""Finding phrases among words, however OCR has split or glued them."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from annotator.formats.words import Word

_WILDCARDS = {"#": r"\d", "@": r"[^\W\d_]"}


def squash(text: str) -> str:
    return "".join(unicodedata.normalize("NFC", text).casefold().split())


class Stretch(NamedTuple):
    """Offsets into a `Passage`'s text."""

    start: int
    end: int


class Passage:
    """Some words as one string without spaces, with the way back from letters to words."""

    def __init__(self, words: Sequence[Word], indices: Sequence[int]) -> None:
        texts = [squash(words[index].text) for index in indices]
        self.indices = list(indices)
        self.text = "".join(texts)
        self.edges = [0, *accumulate(map(len, texts))]

    def place(self, offset: int) -> int:
        """The position, in this passage, of the word that holds the letter at `offset`."""
        return bisect_right(self.edges, offset) - 1

    def span(self, stretch: Stretch) -> list[int]:
        """The indices of the words that `stretch` touches."""
        if stretch.start >= stretch.end:
            return []
        return self.indices[self.place(stretch.start) : self.place(stretch.end - 1) + 1]

    def is_break(self, offset: int) -> bool:
        """Whether `offset` lies between two words, or next to something other than a letter."""
        at_edge = self.edges[self.place(offset)] == offset
        return at_edge or not self.text[offset - 1 : offset + 1].isalpha()

    def starts(self, phrases: tuple[str, ...]) -> Iterator[Stretch]:
        """The longest phrase that starts at each break, from left to right."""
        for found in _expression(phrases, wildcards=False).finditer(self.text):
            if self.is_break(found.start()):
                yield Stretch(*found.span(1))

    def whole(self, phrases: tuple[str, ...]) -> list[Stretch]:
        """The phrases that are not merely the beginning of a longer word."""
        return [found for found in self.starts(phrases) if self.is_break(found.end)]

    def matches(self, patterns: tuple[str, ...], within: Stretch) -> list[Stretch]:
        """Where the patterns occur, from left to right, starting at a break."""
        found = _expression(patterns, wildcards=True).finditer(self.text, *within)
        stretches = (Stretch(*one.span(1)) for one in found if self.is_break(one.start()))
        return [stretch for stretch in stretches if not self._joins_numbers(stretch)]

    def _joins_numbers(self, stretch: Stretch) -> bool:
        inside = self.edges[self.place(stretch.start) + 1 : self.place(stretch.end - 1) + 1]
        return any(self.text[edge - 1 : edge + 1].isdigit() for edge in inside)


@lru_cache(maxsize=256)
def _expression(phrases: tuple[str, ...], *, wildcards: bool) -> re.Pattern[str]:
    """Find overlapping occurrences. Nothing in it repeats, so no rule can make it slow."""
    special = _WILDCARDS if wildcards else {}
    choices = [
        "".join(special.get(char) or re.escape(char) for char in phrase)
        for phrase in sorted(map(squash, phrases), key=len, reverse=True)
    ]
    return re.compile(f"(?=({'|'.join(choices)}))" if choices else "(?!)")

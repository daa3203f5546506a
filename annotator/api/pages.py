"""Pages from memory, with their words."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

from annotator.classification.batches import items_of
from annotator.classification.cases import Case, Cases, Size
from annotator.classification.from_memory import image_inputs
from annotator.core import limits
from annotator.core.errors import UserError
from annotator.formats.readers.file_page import clean
from annotator.formats.words import Word, reading_order


def page_cases(images: Any, names: Any, words: Any) -> Cases:
    inputs = image_inputs(images, names)
    count = len(inputs.names)
    given = [()] * count if words is None else items_of(words, "words", count)

    def each() -> Iterator[Case]:
        for position, name in enumerate(inputs.names):
            read = partial(_words, given[position], f"words[{position}]")
            yield Case(name, inputs.page(position), words=read)

    return Cases("classification", count, each())


def _words(given: Any, name: str, size: Size) -> list[Word]:
    """In reading order. Each keeps its position in `given` as its id."""
    if not isinstance(given, list | tuple) or len(given) > limits.PAGE_WORDS:
        raise UserError(
            f"{name} should be a list of at most {limits.PAGE_WORDS} (text, box) pairs."
        )
    words = [_word(pair, place, f"{name}[{place}]", size) for place, pair in enumerate(given)]
    words = [word for word in words if word.text]
    if words and max(edge for word in words for edge in word.box) <= 1:
        raise UserError(f"{name} has its boxes in fractions of the page. Give them in pixels.")
    return [words[index] for index in reading_order(words)]


def _word(pair: Any, place: int, name: str, size: Size) -> Word:
    width, height = size
    try:
        text, box = pair
        left, top, right, bottom = map(float, box)
    except (TypeError, ValueError):
        text, left, top, right, bottom = None, *[math.nan] * 4
    is_inside = -1 <= left <= right <= width + 1 and -1 <= top <= bottom <= height + 1
    if not (isinstance(text, str) and is_inside):
        raise UserError(
            f"{name} should be (text, [left, top, right, bottom]), in pixels within its image, "
            f"which is {width} wide and {height} high."
        )
    edges = max(left, 0.0), max(top, 0.0), min(right, float(width)), min(bottom, float(height))
    return Word(clean(text), edges, place)

"""Pages from memory, with their words."""

import math
import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from annotator.api.columns import EDGES, by_titles
from annotator.classification.batches import items_of
from annotator.classification.cases import Case, Cases, Size
from annotator.classification.from_memory import image_inputs
from annotator.classification.labels import is_unknown
from annotator.core import limits
from annotator.core.errors import UserError
from annotator.formats.readers.file_page import clean
from annotator.formats.words import Word, reading_order
from assessment.language import gettext as _


def existing_paths(given: Sequence[Any]) -> list[Path]:
    if not given or not all(isinstance(path, str | os.PathLike) for path in given):
        raise UserError(_('Give the collection and then each path, as in ("forms", "a", "b.pdf").'))
    paths = [Path(path).expanduser() for path in given]
    if missing := [path for path in paths if not path.exists()]:
        raise UserError(_("There is no file or folder %(name)s.", name=missing[0]))
    return paths


def page_cases(images: Any, names: Any, words: Any) -> Cases:
    if isinstance(images, str | os.PathLike):
        raise UserError(_("images should be a list. To add a folder or a file, use import_files."))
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
    if hasattr(given, "columns"):
        rows = by_titles(given, ["text", *EDGES], name).itertuples(index=False)
        given = [(text, box) for text, *box in rows if not is_unknown(text)]
    if not isinstance(given, list | tuple) or len(given) > limits.PAGE_WORDS:
        raise UserError(
            _(
                "%(name)s should be a list of at most %(limit)s (text, box) pairs.",
                name=name,
                limit=limits.PAGE_WORDS,
            )
        )
    words = [_word(pair, place, f"{name}[{place}]", size) for place, pair in enumerate(given)]
    words = [word for word in words if word.text]
    if words and max(edge for word in words for edge in word.box) <= 1:
        raise UserError(
            _("%(name)s has its boxes in fractions of the page. Give them in pixels.", name=name)
        )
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
            _(
                "%(name)s should be (text, [left, top, right, bottom]), in pixels within its "
                "image, which is %(width)s wide and %(height)s high.",
                name=name,
                width=width,
                height=height,
            )
        )
    edges = max(left, 0.0), max(top, 0.0), min(right, float(width)), min(bottom, float(height))
    return Word(clean(text), edges, place)

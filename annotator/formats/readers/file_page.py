"""What every reader returns: one page as a word file describes it, in the file's own units."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from annotator.core import limits
from annotator.core.errors import UserError
from annotator.formats.labels import Label, Labels
from annotator.formats.words import Box, Word, in_direction, turned
from assessment.language import gettext as _

DPI = 300
"""PDF pages are drawn at this resolution, and it is assumed for physical units with no image."""

_LETTERS_A_WORD = 6
# Control characters, and the halves of surrogate pairs that JSON can spell but UTF-8 cannot.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff\ufeff]")


@dataclass
class FilePage:
    words: list[Word] = field(default_factory=list)
    """In file order, blank ones included."""
    size: tuple[float, float] | None = None
    """The page's width and height, if the file gives them; (1, 1) where boxes are ratios."""
    scale: float | None = 1
    """Pixels to the file's unit when there is no image to measure; None if that cannot be known."""
    image: str = ""
    """The image's name or path, as the file gives it."""
    frame: int | None = None
    """The page's place in a PDF or TIFF, from 0, if the file gives it."""
    pdf_dpi: float | None = None
    """The resolution at which the engine draws PDF pages, for a file that gives no size."""
    labels: Labels = field(default_factory=dict)
    regions: dict[str, list[tuple[str, Box]]] = field(default_factory=dict)
    """Labels given as a field's name and a box, by author."""
    boxed: Labels = field(default_factory=dict)
    """Labels whose entities are a text and a box each, and have no words yet."""
    strings: dict[str, str] = field(default_factory=dict)
    """Labels given as a field's name and its text."""
    orientation: int = 1
    """If the engine turned the image before reading it, the EXIF orientation that turns it back."""
    turns: Counter[int] = field(default_factory=Counter)
    """For each quarter turn clockwise, how many words the file says lie that way."""
    lying: int | None = None
    """The turn of the words that are being added, where a file gives it for a block or a line."""
    name: str = ""
    """Set by Blindmark's export, whose words are already in the order that its spans rely on."""
    meta: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """What had to be assumed or left out, in sentences that name no file."""
    off_page: int = 0
    """How many words were found to lie outside the image."""
    _ids: Counter[int | str] = field(default_factory=Counter)

    @property
    def has_text(self) -> bool:
        """If not, any other source of words is better."""
        return bool(self.name) or any(word.text for word in self.words)

    @property
    def has_overlay(self) -> bool:
        """Whether it has labels that can be laid over another file's words."""
        return bool(self.regions or self.boxed or self.strings)

    @property
    def turn(self) -> int:
        """How far most words lie clockwise, in degrees."""
        return next((turn for turn, n in self.turns.items() if 2 * n > self.turns.total()), 0)

    def face(self, corners: Sequence[Sequence[float]]) -> None:
        """Count a word whose four corners run clockwise from its own top left one."""
        if len(corners) == 4:
            (x, y), (right_x, right_y), _far, (below_x, below_y) = map(numbers, corners)
            if (right_x - x) * (below_y - y) > (right_y - y) * (below_x - x):
                self.turns[quarter_turn(math.degrees(math.atan2(right_y - y, right_x - x)))] += 1

    def add(self, text: str, box: Box, source_id: int | str | None = None) -> None:
        occurrence = 0
        if source_id is not None:
            source_id = clean(source_id) if isinstance(source_id, str) else int(source_id)
            occurrence = self._ids[source_id]
            self._ids[source_id] += 1
        self._append(Word(clean(text), box, source_id, occurrence))

    def add_outlined(self, text: str, corners: Sequence[Sequence[float]]) -> None:
        """Add a word from a format whose outlines turn with the text. See `face`."""
        self.add(text, points(corners))
        self.face(corners)

    def add_line(self, text: str, box: Box) -> range:
        """Add a line's words, each with its share of the box by characters. Returns the indices."""
        start, text = len(self.words), clean(text)
        turn = self.lying or 0
        left, top, right, bottom = turned(box, turn)
        is_column = len(text) > 3 and bottom - top > 2 * (right - left)
        texts, places, offset = text.split(), {}, 0
        for index in range(len(texts)) if is_column else in_direction(texts):
            places[index] = offset / len(text), (offset + len(texts[index])) / len(text)
            offset += len(texts[index]) + 1
        for index, (a, b) in sorted(places.items()):
            if is_column:
                part = left, top + a * (bottom - top), right, top + b * (bottom - top)
            else:
                part = left + a * (right - left), top, left + b * (right - left), bottom
            self._append(Word(texts[index], turned(part, -turn % 360)))
        return range(start, len(self.words))

    def add_lines(self, text: str, box: Box) -> None:
        """Add a block of text, whose lines share the box's height equally."""
        check_length(text)
        turn = self.lying or 0
        left, top, right, bottom = turned(box, turn)
        rows = [row for row in text.splitlines() if row.strip()]
        for number, row in enumerate(rows):
            step = (bottom - top) / len(rows)
            part = left, top + number * step, right, top + (number + 1) * step
            self.add_line(row, turned(part, -turn % 360))

    def _append(self, word: Word) -> None:
        if len(self.words) >= limits.PAGE_WORDS:
            raise WordLimitError
        self.words.append(word)
        if self.lying is not None:
            self.turns[self.lying] += 1

    def label(self, author: str, name: str, span: Iterable[int]) -> None:
        """Record `span` as one more value of the field."""
        fields = self.labels.setdefault(author, {})
        fields.setdefault(clean(name), Label()).spans.append(list(span))


def check_length(text: str) -> None:
    """Refuse a text that is longer than a full page's, before memory is spent on it."""
    if len(text) > _LETTERS_A_WORD * limits.PAGE_WORDS:
        raise WordLimitError


def clean(text: str) -> str:
    check_length(text)
    return " ".join(unicodedata.normalize("NFC", _UNPRINTABLE.sub("", text)).split())


def numbers(values: Iterable[float | str]) -> list[float]:
    found = list(map(float, values))
    # Also false for NaN.
    if not math.hypot(*found) < 1e9:
        raise ValueError(found)
    return found


def polygon(flat: Sequence[float | str]) -> Box:
    """The upright box around x, y, x, y…"""
    values = numbers(flat)
    xs, ys = values[::2], values[1::2]
    if len(xs) != len(ys) or len(xs) < 2:
        raise ValueError(values)
    return min(xs), min(ys), max(xs), max(ys)


def points(corners: Iterable[Sequence[float | str]]) -> Box:
    return polygon([value for x, y in corners for value in (x, y)])


def pairs(corners: Iterable[Mapping[str, float]]) -> list[tuple[float, float]]:
    """Google leaves out a coordinate that is 0, and its .NET client writes null for it."""
    return [(corner.get("x") or 0, corner.get("y") or 0) for corner in corners]


def quarter_turn(degrees: float | str) -> int:
    """The nearest of 0, 90, 180 and 270."""
    return round(float(degrees) / 90) % 4 * 90


def rectangle(*origin_and_size: float | str) -> Box:
    left, top, width, height = numbers(origin_and_size)
    return polygon([left, top, left + width, top + height])


def page_size(width: float | str | None, height: float | str | None) -> tuple[float, float] | None:
    """Producers that do not know the size leave it out or write 0."""
    across, down = numbers([width or 0, height or 0])
    return (across, down) if min(across, down) >= 0.01 else None


class WordLimitError(Exception):
    def naming(self, name: str) -> UserError:
        message = _(
            "%(name)s has a page of more than %(limit)d words, which is the limit.",
            name=name,
            limit=limits.PAGE_WORDS,
        )
        return UserError(message)


class ShapeError(ValueError):
    """Says how the file departs from its format, as the end of a sentence."""


class LineError(ShapeError):
    def __init__(self, number: int) -> None:
        super().__init__(_("line %(line)s is not like the others", line=number))


class ServiceError(ShapeError):
    def __init__(self, cause: object) -> None:
        super().__init__(_("the service reported a failure (%(cause).200s)", cause=cause))

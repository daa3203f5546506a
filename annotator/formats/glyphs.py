"""Spell a PDF's Arabic and Hebrew words from where their letters stand.

A PDF holds such text in the order of drawing. PDFium turns some of it round and cuts some words
into pieces, so neither its order nor its breaks can be trusted. With vowel marks, nor can its
boxes: it shares one mark's box among the mark and its letter.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from annotator.formats.words import RIGHT_TO_LEFT, Box, Word, hull, turned

# In ems: the widest gap inside a word. Arabic letters that do not join stand further apart.
_GAP, _LATIN_GAP = 0.25, 0.1
_NUMBER_OR_LATIN = r"(?:[\d%]|[^\W_\u0590-\u08ff\ufb1d-\ufeff])"
_FORWARD_RUN = re.compile(rf"{_NUMBER_OR_LATIN}+(?:[-.,:/@'_٫٬]{_NUMBER_OR_LATIN}+)*")
_SHAPED = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]")
_ALEF_LAM = re.compile("[\u0622\u0623\u0625\u0627]\u0644")
_OPENING, _CLOSING = "([{", ")]}"


class Glyph(NamedTuple):
    letter: str
    box: Box


class GlyphRun(NamedTuple):
    """What PDFium takes for a word, with its font's size and a point on its baseline."""

    glyphs: Sequence[Glyph]
    em: float
    origin: tuple[float, float]


@dataclass
class _Piece:
    glyphs: list[Glyph]
    box: Box
    em: float
    baseline: float
    is_backward: bool


def spell_words(runs: Sequence[GlyphRun], spaces: Sequence[Box], turn: int) -> Iterator[Word]:
    """`turn` is how far the text lies clockwise, in degrees."""
    upright = [_piece(run, turn) for run in runs]
    blanks = sorted(_centre(turned(space, turn)) for space in spaces)
    for word in _joined(upright, blanks):
        yield Word(_spelled(word), turned(word.box, -turn % 360))


def has_vowel_marks(words: Sequence[Word]) -> bool:
    letters = RIGHT_TO_LEFT.findall("".join(word.text for word in words))
    return any(map(unicodedata.combining, letters))


def _centre(box: Box) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def _piece(run: GlyphRun, turn: int) -> _Piece:
    upright = [Glyph(letter, turned(box, turn)) for letter, box in run.glyphs]
    backward = [glyph.box for glyph in upright if RIGHT_TO_LEFT.match(glyph.letter)]
    # The letters of a ligature share a box, and PDFium turns them round with the rest.
    if backward and backward[0][0] >= backward[-1][0]:
        upright.reverse()
    baseline = turned((*run.origin, *run.origin), turn)[1]
    return _Piece(upright, hull(glyph.box for glyph in upright), run.em, baseline, bool(backward))


def _joined(pieces: list[_Piece], blanks: list[tuple[float, float]]) -> list[_Piece]:
    """From left to right, each piece joins a word that it all but touches."""
    words: list[_Piece] = []
    near: list[_Piece] = []
    for piece in sorted(pieces, key=lambda piece: piece.box):
        near = [word for word in near if piece.box[0] - word.box[2] <= _GAP * word.em]
        if word := next((word for word in near if _touch(word, piece, blanks)), None):
            word.glyphs += piece.glyphs
            word.box = hull([word.box, piece.box])
            word.is_backward |= piece.is_backward
        else:
            words.append(piece)
            near.append(piece)
    return words


def _touch(word: _Piece, piece: _Piece, blanks: list[tuple[float, float]]) -> bool:
    one, other, em = word.box, piece.box, min(word.em, piece.em)
    gap = _GAP if word.is_backward or piece.is_backward else _LATIN_GAP
    if other[0] - one[2] > gap * em or abs(word.baseline - piece.baseline) > em / 2:
        return False
    between = blanks[bisect_left(blanks, (one[2],)) : bisect_right(blanks, (other[0] + 1,))]
    return not any(-em / 4 < word.baseline - y < em for _x, y in between)


def _spelled(word: _Piece) -> str:
    if not word.is_backward:
        return _unshaped("".join(g.letter for g in sorted(word.glyphs, key=lambda g: g.box[0])))
    ordered = sorted(word.glyphs, key=lambda g: g.box[2], reverse=True)
    clusters = ("".join(g.letter for g in same) for _box, same in groupby(ordered, lambda g: g.box))
    text = _FORWARD_RUN.sub(lambda run: run[0][::-1], "".join(map(_lam_first, clusters)))
    # Brackets are drawn mirrored, and a file may name either the bracket or its mirror image.
    first = text[0].translate(str.maketrans(_CLOSING, _OPENING))
    rest = re.sub(
        r"\W+$", lambda end: end[0].translate(str.maketrans(_OPENING, _CLOSING)), text[1:]
    )
    return _unshaped(first + rest)


def _lam_first(ligature: str) -> str:
    """Lam and alef share a glyph only in that order, whichever way PDFium gives them."""
    return ligature[::-1] if _ALEF_LAM.fullmatch(ligature) else ligature


def _unshaped(text: str) -> str:
    return _SHAPED.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)

"""A page's words, and the order in which they are read."""

import re
from bisect import bisect_left, insort
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from statistics import median
from typing import NamedTuple

from assessment.statistics.values import is_punctuation

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels of the upright page."""

RIGHT_TO_LEFT = re.compile(r"(?!\d)[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_LETTER = re.compile(r"[^\W\d_]")


class Word(NamedTuple):
    """`source_id` is the word's id in its label file. Ids repeat, so `occurrence` counts them."""

    text: str
    box: Box
    source_id: int | str | None = None
    occurrence: int = 0


def hull(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def trim(words: Sequence[Word], span: Sequence[int], *, keep_full_stop: bool = False) -> list[int]:
    """Drop the punctuation-only words at a span's ends (KoDocXAI §3.4.1)."""
    solid = [place for place, index in enumerate(span) if not is_punctuation(words[index].text)]
    if not solid:
        return []
    end = solid[-1] + 1
    if keep_full_stop and end < len(span) and words[span[end]].text == ".":
        end += 1
    return list(span[solid[0] : end])


def turned(box: Box, turn: int) -> Box:
    """The box after a turn of so many degrees anticlockwise, about (0, 0)."""
    left, top, right, bottom = box
    for _quarter in range(turn // 90):
        left, top, right, bottom = top, -right, bottom, -left
    return left, top, right, bottom


def text_turn(meta: Mapping[str, str]) -> int:
    """How far a stored page's text lies clockwise."""
    return {"90": 90, "180": 180, "270": 270}.get(meta.get("turn", ""), 0)


def set_upright(words: Sequence[Word], turn: int, size: tuple[float, float]) -> list[Word]:
    """The words as they would lie if their page, of this size, were turned back by `turn`."""
    x, y, _right, _bottom = turned((0, 0, *size), turn)
    boxes = (turned(word.box, turn) for word in words)
    return [
        word._replace(box=(left - x, top - y, right - x, bottom - y))
        for word, (left, top, right, bottom) in zip(words, boxes, strict=True)
    ]


def reading_order(words: Sequence[Word], turn: int = 0) -> list[int]:
    """`turn` is how far the text lies clockwise: 0, 90, 180 or 270 degrees."""
    if turn:
        words = set_upright(words, turn, (0, 0))
    return [index for line in lines(words) for index in line]


def lines(words: Sequence[Word]) -> list[list[int]]:
    """Group the words' indices into lines, from the top of the page and the start of each line.

    Lines grow from left to right and follow their latest word, so a skewed scan keeps them whole.
    A page of vertical text is read in columns, from the right.
    """
    if not words:
        return []
    boxes = [word.box for word in words]
    if is_vertical(words):
        boxes = [turned(box, 90) for box in boxes]
    usual = median(box[3] - box[1] for box in boxes)
    rows: list[_Row] = []
    for index in sorted(range(len(boxes)), key=boxes.__getitem__):
        _join_row(rows, index, boxes[index], usual)
    rows.sort(key=lambda row: median(boxes[i][1] + boxes[i][3] for i in row.members))
    return [
        [row.members[place] for place in in_direction([words[i].text for i in row.members])]
        for row in rows
    ]


@dataclass(slots=True)
class _Row:
    middle: float
    height: float
    members: list[int]


_middle = attrgetter("middle")


def _join_row(rows: list[_Row], index: int, box: Box, usual: float) -> None:
    """Add a word to the nearest row that it half overlaps. `rows` stays sorted by height."""
    middle, height = (box[1] + box[3]) / 2, box[3] - box[1]
    after = bisect_left(rows, middle, key=_middle)
    nearest, least = None, float("inf")
    for place in range(max(after - 1, 0), min(after + 1, len(rows))):
        distance = abs(rows[place].middle - middle)
        if distance < least and distance <= max(height, rows[place].height) / 2:
            nearest, least = place, distance
    if nearest is None:
        rows.insert(after, _Row(middle, height, [index]))
        return
    row = rows.pop(nearest)
    row.members.append(index)
    # A full stop or a logo belongs to the line, but says nothing about where the line runs.
    alike = 0.6 * row.height <= height <= row.height / 0.6
    if alike or abs(height - usual) < abs(row.height - usual):
        row.middle, row.height = middle, height
    insort(rows, row, key=_middle)


def is_vertical(words: Sequence[Word]) -> bool:
    tall = [b[3] - b[1] > 1.5 * (b[2] - b[0]) for text, b, *_ in words if len(text) > 2]
    return 2 * sum(tall) > len(tall)


def in_direction(texts: Sequence[str]) -> Sequence[int]:
    """From a line's words as they stand, left to right, to the order of reading; or the reverse.

    A line is read in the direction of the words at both its ends or, if those differ, of most of
    its words. A run of words of the other direction is read in its own.
    """
    if not RIGHT_TO_LEFT.search("".join(texts)):
        return range(len(texts))
    letters = (_LETTER.search(text) for text in texts)
    kinds = "".join("-" if not x else "R" if RIGHT_TO_LEFT.match(x[0]) else "L" for x in letters)
    ends = kinds.strip("-")[:1], kinds.strip("-")[-1:]
    is_backward = ends[0] == "R" if ends[0] == ends[1] else kinds.count("R") > kinds.count("L")
    order = list(range(len(texts)))
    for run in re.finditer("L[L-]*L" if is_backward else "R[R-]*R", kinds):
        order[run.start() : run.end()] = reversed(range(*run.span()))
    return order[::-1] if is_backward else order

"""What the learner knows of a word: its spelling, its place, and the words around it.

Nothing here knows a language or a kind of document.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from annotator.drafts.layout import Cell, Layout

Feature = tuple[str, float]

# Broken OCR can put a whole page on one line, or in one word.
_NEAR, _LETTERS = 12, 30
_TENTHS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
_TOKEN = re.compile(r"[^\W\d_]+|\d+|\S")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


def word_features(layout: Layout) -> list[list[Feature]]:
    """For each of the page's words, in their order."""
    page = _Page(layout)
    found: list[list[Feature]] = [[] for _word in layout.words]
    for number, row in enumerate(layout.rows):
        of_line = page.of_line(number)
        for cell in row:
            shared = of_line + page.of_cell(cell)
            for index in cell.words:
                edges = index == cell.words[0], index == cell.words[-1]
                found[index] += shared + _named(cell_edges=edges) + page.of_word(index)
        for place, index in enumerate(layout.lines[number]):
            found[index] += page.in_line(number, place)
    for index, features in (*page.repeats(), *page.ranks()):
        found[index] += features
    return found


class _Page:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.texts = [word.text[:_LETTERS] for word in layout.words]
        self.plain = ["".join(_tokens(text)) for text in self.texts]
        self.numbers = {
            index: found
            for index in layout.by_lines()
            if (found := tuple(_NUMBER.findall(self.texts[index])))
        }
        # The letters before a word on its line, which are often its label.
        self.labels = {
            index: [t for t in self.tokens(line[max(place - _NEAR, 0) : place]) if t.isalpha()]
            for line in layout.lines
            for place, index in enumerate(line)
        }

    def tokens(self, indices: Sequence[int]) -> list[str]:
        return [token for index in indices[:_NEAR] for token in _tokens(self.texts[index])]

    def line(self, number: int) -> list[int]:
        return self.layout.lines[number] if 0 <= number < len(self.layout.lines) else []

    def across(self, box: Sequence[float]) -> float:
        left, _top, right, _bottom = self.layout.box
        return ((box[0] + box[2]) / 2 - left) / max(right - left, 1)

    def of_line(self, number: int) -> list[Feature]:
        return [
            *_bag("line", self.tokens(self.line(number))),
            *_bag("line_up", self.tokens(self.line(number - 1))),
            *_bag("line_down", self.tokens(self.line(number + 1))),
            *_steps("nth", number, (0, 1, 2, 3, 4, 6, 8, 12)),
            *_steps("nth_last", len(self.layout.lines) - 1 - number, (0, 1, 3, 6)),
            *_steps("length", len(self.line(number)), (1, 2, 3, 5, 8)),
        ]

    def of_cell(self, cell: Cell) -> list[Feature]:
        layout = self.layout
        _left, top, _right, bottom = layout.box
        features = [
            *_bag("cell", self.tokens(cell.words)),
            *_bag("cell_above", self.tokens(cell.above.words if cell.above else [])),
            *_named(opens=self.plain[cell.words[0]], closes=self.plain[cell.words[-1]][-1:]),
            *_steps("off_centre", abs(self.across(cell.box) - 0.5), (0.05, 0.15)),
            *_steps("y", (cell.box[1] - top) / max(bottom - top, 1), _TENTHS),
        ]
        if cell.above:
            features += _steps("gap_above", layout.drop(cell.above, cell), (0.3, 1, 2))
        if cell.below:
            features += _steps("gap_below", layout.drop(cell, cell.below), (0.3, 1, 2))
        return features

    def of_word(self, index: int) -> list[Feature]:
        text, box = self.texts[index], self.layout.words[index].box
        return [
            *_named(word=self.plain[index], shape=_shape(text), outline=_outline(text)),
            *_bag("token", _tokens(text)),
            *_bag("letters", _grams(self.plain[index], 3)),
            *_bag("shapes", _grams(_shape(text), 4)),
            *_steps("x", self.across(box), (0.2, 0.4, 0.6, 0.8)),
            *_steps("size", (box[3] - box[1]) / self.layout.text_height, (0.85, 1.1, 1.3, 1.6)),
        ]

    def in_line(self, number: int, place: int) -> list[Feature]:
        line = self.line(number)
        index, is_first, is_last = line[place], place == 0, place == len(line) - 1
        label = self.labels[index]
        features = [
            *_bag("left", label),
            # Joined, because OCR splits one label in many ways.
            *_bag("left_letters", _grams("".join(label)[-_LETTERS:], 3)),
            *_bag("right", self.tokens(line[place + 1 : place + 1 + _NEAR])),
            *_named(label="".join(label), nearest=label[-1:], line_edges=(is_first, is_last)),
        ]
        if is_first:
            features += _bag("line_before", self.tokens(self.line(number - 1)))
        else:
            features += self.beside("before", index, line[place - 1])
        if is_last:
            following = self.line(number + 1)
            features += _bag("line_after", self.tokens(following))
            features += _bag("next_outline", [_outline(self.texts[i]) for i in following[:1]])
        else:
            features += self.beside("after", index, line[place + 1])
        return features

    def beside(self, side: str, index: int, other: int) -> list[Feature]:
        return [
            *_named(**{side: self.plain[other], f"{side}_outline": _outline(self.texts[other])}),
            *_steps(f"gap_{side}", self.layout.gap(index, other), (0.8, 1.5, 4)),
        ]

    def repeats(self) -> Iterator[tuple[int, list[Feature]]]:
        """How often a word's numbers stand on the page, and under which other labels."""
        groups = defaultdict(list)
        for index, numbers in self.numbers.items():
            groups[numbers].append(index)
        for group in groups.values():
            for index in group:
                labels = [
                    t for other in group[:_NEAR] if other != index for t in self.labels[other]
                ]
                count = _steps("repeats", len(group), (1, 2, 3))
                place = _named(repeat=(index == group[0], index == group[-1]))
                yield index, count + place + _bag("elsewhere", labels)

    def ranks(self) -> Iterator[tuple[int, list[Feature]]]:
        """How large a number is among those that end alike, such as in two decimals."""
        groups: dict[str, dict[int, int]] = defaultdict(dict)
        for index, (number, *more) in self.numbers.items():
            if not more and (ending := re.search(r"\D\d+$", number)):
                groups[_shape(ending[0])][index] = int(re.sub(r"\D", "", number))
        for values in groups.values():
            ranks = {value: rank for rank, value in enumerate(sorted({*values.values()})[::-1])}
            for index, value in values.items():
                yield index, _steps("rank", ranks[value], (0, 1, 2, 4)) + _named(zero=value == 0)


@lru_cache(maxsize=20_000)
def _tokens(text: str) -> tuple[str, ...]:
    """Runs of letters, runs of digits (all as 0) and single marks."""
    return tuple(_TOKEN.findall(re.sub(r"\d", "0", text.casefold())))


@lru_cache(maxsize=20_000)
def _shape(text: str) -> str:
    """`No.125` is `Aa.000`."""
    cased = "".join(("A" if char.isupper() else "a") if char.isalpha() else char for char in text)
    return re.sub(r"([Aa])\1+", r"\1", re.sub(r"\d", "0", cased))


def _outline(text: str) -> str:
    """`No.125` is `Aa.0`."""
    return re.sub("0+", "0", _shape(text))


def _grams(text: str, size: int) -> list[str]:
    padded = f"^{text}$"
    return [padded[start : start + size] for start in range(len(padded) - size + 1)]


def _named(**values: object) -> list[Feature]:
    return [(f"{name}={value}", 1.0) for name, value in values.items()]


def _bag(name: str, members: Iterable[str]) -> list[Feature]:
    """The more members, the less each weighs. An empty bag is a feature too."""
    distinct = dict.fromkeys(members) or {"": None}
    weight = len(distinct) ** -0.25
    return [(f"{name}={member}", weight) for member in distinct]


def _steps(name: str, value: float, edges: Sequence[float]) -> list[Feature]:
    """On which side of each edge the value lies, so that near values share most features."""
    weight = len(edges) ** -0.5
    return [(f"{name}{'>' if value > edge else '<'}{edge}", weight) for edge in edges]

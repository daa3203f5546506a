"""How a page's words stand: in lines, in the cells of a line, and in blocks of cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from annotator.formats.words import Box, Word, hull, is_vertical, lines, set_upright

# In text heights: the space that parts two cells, and the most between two cells of one block.
_CELL_GAP = 1.5
_BLOCK_GAP = 1.0
# How many lines up to look for the cell above.
_REACH = 3


@dataclass
class Cell:
    """The words of a line between two wide gaps."""

    words: list[int]
    box: Box
    line: int
    above: "Cell | None" = None
    below: "Cell | None" = None


class Layout:
    """Vertical text is turned, so that lines always run across."""

    def __init__(self, words: Sequence[Word]) -> None:
        self.lines = lines(words)
        self.words = set_upright(words, 90, (0, 0)) if is_vertical(words) else words
        self.box = hull(word.box for word in self.words)
        self.text_height = max(median(box[3] - box[1] for _text, box, *_ in self.words), 1)
        self.rows = [self._cells(number) for number in range(len(self.lines))]
        for row in self.rows:
            for cell in row:
                self._stack(cell)

    def gap(self, one: int, other: int) -> float:
        """The space between two words of a line, in text heights."""
        a, b = self.words[one].box, self.words[other].box
        return max(b[0] - a[2], a[0] - b[2]) / max(a[3] - a[1], b[3] - b[1], 1)

    def drop(self, upper: Cell, lower: Cell) -> float:
        """The space between two cells, one below the other, in text heights."""
        return (lower.box[1] - upper.box[3]) / self.text_height

    def by_lines(self) -> list[int]:
        return [index for line in self.lines for index in line]

    def by_blocks(self) -> list[int]:
        """An order in which a value of several lines stays together, whatever stands beside it."""
        order: list[int] = []
        for row in self.rows:
            for cell in row:
                if not (cell.above and self._next_in_block(cell.above) is cell):
                    member: Cell | None = cell
                    while member:
                        order += member.words
                        member = self._next_in_block(member)
        return order

    def _next_in_block(self, cell: Cell) -> Cell | None:
        return cell.below if cell.below and self.drop(cell, cell.below) <= _BLOCK_GAP else None

    def _cells(self, number: int) -> list[Cell]:
        line = self.lines[number]
        groups = [[line[0]]]
        for before, index in pairwise(line):
            if self.gap(before, index) > _CELL_GAP:
                groups.append([])
            groups[-1].append(index)
        return [Cell(group, hull(self.words[i].box for i in group), number) for group in groups]

    def _stack(self, cell: Cell) -> None:
        def overlap(other: Cell) -> float:
            return min(cell.box[2], other.box[2]) - max(cell.box[0], other.box[0])

        for row in reversed(self.rows[max(cell.line - _REACH, 0) : cell.line]):
            above = max(row, key=overlap)
            if overlap(above) > 0:
                cell.above = above
                above.below = above.below or cell
                return

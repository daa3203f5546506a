"""A page of words with boxes, and the gold for its fields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from xai_core.errors import XaiError

if TYPE_CHECKING:
    from PIL.Image import Image

Box = tuple[float, float, float, float]
Span = tuple[int, ...]

GRID = 1000  # Layout models read boxes in thousandths of the page.


@dataclass(frozen=True)
class Page:
    """Words in reading order, each with its `(left, top, right, bottom)` in pixels.

    Only models with an image channel need `image`.
    """

    words: Sequence[str]
    boxes: Sequence[Box]
    size: tuple[float, float]
    image: "Image | None" = None
    name: str = "page"

    def __post_init__(self) -> None:
        if len(self.words) != len(self.boxes):
            raise XaiError(f"{self.name}: {len(self.words)} words but {len(self.boxes)} boxes.")
        if min(self.size) <= 0:
            raise XaiError(f"{self.name}: the width and height must be positive.")
        if not all(left <= right and top <= bottom for left, top, right, bottom in self.boxes):
            raise XaiError(f"{self.name}: every box must be (left, top, right, bottom).")

    def grid_box(self, word: int) -> list[int]:
        sides = zip(self.boxes[word], self.size * 2, strict=True)
        return [min(max(int(GRID * edge / side), 0), GRID) for edge, side in sides]

    def text(self, span: Span) -> str:
        return " ".join(self.words[word] for word in span)


@dataclass(frozen=True)
class Gold:
    """One field's truth, as word indices. With no spans the field is absent.

    `drawn` holds boxes of the value that OCR missed, and `rationale` the words a person cited.
    """

    spans: Sequence[Sequence[int]] = ()
    secondary: Sequence[Sequence[int]] = ()
    drawn: Sequence[Box] = ()
    rationale: Sequence[int] = ()

    @property
    def words(self) -> Span:
        return joined(self.spans)


Truth = Mapping[str, Gold]
"""A page's gold by field. A field that is left out is undecided, not absent."""


def joined(spans: Sequence[Sequence[int]]) -> Span:
    return tuple(sorted({word for span in spans for word in span}))


def check_truth(page: Page, truth: Truth) -> None:
    for field, gold in truth.items():
        for word in joined([*gold.spans, *gold.secondary, gold.rationale]):
            if not 0 <= word < len(page.words):
                raise XaiError(
                    f"{page.name}: the gold for {field} names word {word}, "
                    f"but the page has {len(page.words)} words."
                )

"""A page of words with boxes, and the gold for its fields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from xai_core.errors import XaiError
from xai_core.language import gettext as _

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
            raise XaiError(
                _(
                    "%(name)s: %(words)s words but %(boxes)s boxes.",
                    name=self.name,
                    words=len(self.words),
                    boxes=len(self.boxes),
                )
            )
        if min(self.size) <= 0:
            raise XaiError(_("%(name)s: the width and height must be positive.", name=self.name))
        if not all(left <= right and top <= bottom for left, top, right, bottom in self.boxes):
            raise XaiError(
                _("%(name)s: every box must be (left, top, right, bottom).", name=self.name)
            )

    def grid_box(self, word: int) -> list[int]:
        sides = zip(self.boxes[word], self.size * 2, strict=True)
        return [min(max(int(GRID * edge / side), 0), GRID) for edge, side in sides]

    def text(self, span: Span) -> str:
        return " ".join(self.words[word] for word in span)


@dataclass(frozen=True)
class Gold:
    """One field's truth, as word indices. With no spans the field is absent.

    `drawn` holds boxes of the value that OCR missed, and `rationale` the words a person cited.
    `reading` has each span's text, where a person typed any of it or reordered its words.
    """

    spans: Sequence[Sequence[int]] = ()
    secondary: Sequence[Sequence[int]] = ()
    drawn: Sequence[Box] = ()
    rationale: Sequence[int] = ()
    reading: Sequence[str] = ()

    @property
    def words(self) -> Span:
        return joined(self.spans)

    def text(self, page: Page) -> str | None:
        """What the value reads, or None if a drawn part of it was not typed."""
        if self.reading:
            return " ".join(self.reading)
        return None if self.drawn else page.text(self.words)


Truth = Mapping[str, Gold]
"""A page's gold by field. A field that is left out is undecided, not absent."""


def joined(spans: Sequence[Sequence[int]]) -> Span:
    return tuple(sorted({word for span in spans for word in span}))


def lying_under(drawn: Sequence[Box], boxes: Sequence[Box]) -> Span:
    """The words whose centres lie in a drawn box, as when OCR was run after the annotation."""
    return joined(
        [
            [word]
            for left, top, right, bottom in drawn
            for word, (x0, y0, x1, y1) in enumerate(boxes)
            if left <= (x0 + x1) / 2 <= right and top <= (y0 + y1) / 2 <= bottom
        ]
    )


def check_truth(page: Page, truth: Truth) -> None:
    for field, gold in truth.items():
        for word in joined([*gold.spans, *gold.secondary, gold.rationale]):
            if not 0 <= word < len(page.words):
                raise XaiError(
                    _(
                        "%(name)s: the gold for %(field)s names word %(word)s, but the page has "
                        "%(count)s words.",
                        name=page.name,
                        field=field,
                        word=word,
                        count=len(page.words),
                    )
                )

"""A page as overlapping windows of tokens, so that no word falls off the model's limit."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from xai_core.errors import XaiError
from xai_core.kie.pages import GRID, Page, Span
from xai_core.kie.segments import segment_boxes
from xai_core.kie.taggers import Tagger
from xai_core.language import gettext as _


class Subword(NamedTuple):
    """A token, and the characters of its word that it stands for."""

    id: int
    start: int
    end: int


@dataclass(frozen=True, eq=False)
class Window:
    """The model's input for a range of words. `owners` gives each token's word, or -1."""

    page: Page
    words: range
    subwords: Sequence[Sequence[Subword]]
    ids: Tensor
    boxes: Tensor
    image: Tensor | None
    owners: NDArray[np.int64]

    def tokens(self, words: Iterable[int]) -> NDArray[np.int64]:
        return self.holds(words).nonzero()[0]

    def holds(self, words: Iterable[int]) -> NDArray[np.bool_]:
        """For each token, whether it is of one of the words."""
        # The last place is that of the owner -1.
        wanted = np.zeros(len(self.page.words) + 1, bool)
        wanted[list(words)] = True
        return wanted[self.owners]

    def off_centre(self, span: Span) -> float:
        """How far the span's middle is from the window's, in tokens."""
        first, last = np.searchsorted(self.owners[1:-1], [span[0], span[-1] + 1])
        return float(abs(first + last - (len(self.ids) - 2)) / 2)

    def batch(self, count: int = 1) -> tuple[Tensor, Tensor, Tensor | None]:
        images = None if self.image is None else self.image.expand(count, -1, -1, -1)
        return self.ids.expand(count, -1), self.boxes.expand(count, -1, -1), images


def split_words(tagger: Tagger, words: Sequence[str]) -> list[list[Subword]]:
    """Each word's tokens: at least one, and no more than half a window."""
    encoding = tagger.splitter.encode(list(words), is_pretokenized=True, add_special_tokens=False)
    split: dict[int | None, list[Subword]] = defaultdict(list)
    pieces = zip(encoding.word_ids, encoding.ids, encoding.tokens, encoding.offsets, strict=True)
    for word, token_id, token, (start, end) in pieces:
        # A lone mark of the space before a word is given the offsets of its first character.
        split[word].append(Subword(token_id, start, start if token in ("▁", "Ġ") else end))
    unknown = tagger.tokenizer.unk_token_id
    return [
        split[word][: tagger.capacity // 2] or [Subword(unknown, 0, len(text))]
        for word, text in enumerate(words)
    ]


def windows_of(tagger: Tagger, page: Page) -> list[Window]:
    """Windows of whole words, each starting half a window after the one before."""
    subwords = split_words(tagger, page.words)
    image = _image(tagger, page)
    boxes = _boxes(tagger, page)
    starts = [0, *accumulate(map(len, subwords))]
    windows: list[Window] = []
    first = stop = 0
    while stop < len(subwords):
        stop = bisect_right(starts, starts[first] + tagger.capacity) - 1
        windows.append(_window(tagger, page, range(first, stop), subwords, boxes, image))
        first = bisect_left(starts, starts[first] + tagger.capacity // 2)
    return windows


def window_for(windows: Sequence[Window], span: Span) -> Window | None:
    """The window that holds the span most centrally; None if no window holds all of it."""
    holding = [window for window in windows if span[0] in window.words and span[-1] in window.words]
    return min(holding, key=lambda window: window.off_centre(span), default=None)


def _window(
    tagger: Tagger,
    page: Page,
    words: range,
    split: list[list[Subword]],
    boxes: list[list[int]],
    image: Tensor | None,
) -> Window:
    subwords = split[words.start : words.stop]
    owners = np.repeat(words, [len(pieces) for pieces in subwords])
    ids = [piece.id for pieces in subwords for piece in pieces]
    token_boxes = [boxes[word] for word in owners]
    separator_box = getattr(tagger.tokenizer, "sep_token_box", [GRID] * 4)
    return Window(
        page,
        words,
        subwords,
        torch.tensor([tagger.tokenizer.cls_token_id, *ids, tagger.tokenizer.sep_token_id]),
        torch.tensor([[0] * 4, *token_boxes, separator_box]),
        image,
        np.pad(owners, 1, constant_values=-1),
    )


def _boxes(tagger: Tagger, page: Page) -> list[list[int]]:
    if tagger.boxes == "segment":
        return segment_boxes(page)
    return [page.grid_box(word) for word in range(len(page.words))]


def _image(tagger: Tagger, page: Page) -> Tensor | None:
    side = tagger.image_size
    if side is None:
        return None
    if page.image is None:
        raise XaiError(
            _(
                "%(name)s: %(model)s reads the page's image, and there is none.",
                name=page.name,
                model=tagger.name,
            )
        )
    resized = page.image.convert("RGB").resize((side, side), Image.Resampling.BILINEAR)
    return torch.from_numpy(np.array(resized)).permute(2, 0, 1)

"""Changes to a window's text, layout and image (KoDocXAI §3.3.2, §3.5)."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, floor
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from xai_core.kie.pages import GRID, Span
from xai_core.kie.taggers import Tagger
from xai_core.kie.windows import Window

Moves = tuple[tuple[int, tuple[int, ...]], ...]
"""Tokens, each with its new box."""


class Perturbation(NamedTuple):
    """Words to remove by `strategy`, tokens to move, and words to black out of the image."""

    removed: frozenset[int] = frozenset()
    strategy: str = "mask"
    moves: Moves = ()
    occluded: Span = ()


class Perturbed(NamedTuple):
    """A window's input after a perturbation, and which of the original tokens are still in it."""

    ids: NDArray[np.int64]
    boxes: NDArray[np.int64]
    image: Tensor | None
    kept: NDArray[np.bool_]


@dataclass(frozen=True)
class Perturber:
    tagger: Tagger
    window: Window
    seed: int

    def __call__(self, perturbation: Perturbation) -> Perturbed:
        ids, boxes, kept = self._unperturbed
        if perturbation.moves:
            boxes = boxes.copy()
            for token, box in perturbation.moves:
                boxes[token] = box
        removed = self.window.holds(perturbation.removed)
        if perturbation.strategy == "delete":
            kept = ~removed
            ids, boxes = ids[kept], boxes[kept]
        elif perturbation.strategy == "substitute":
            ids = np.where(removed, self._substitutes, ids)
        else:
            ids = np.where(removed, self._mask, ids)
        return Perturbed(ids, boxes, self._image(perturbation.occluded), kept)

    @cached_property
    def _unperturbed(self) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.bool_]]:
        ids = self.window.ids.numpy()
        return ids, self.window.boxes.numpy(), np.ones(len(ids), bool)

    @cached_property
    def _mask(self) -> int:
        return int(self.tagger.tokenizer.mask_token_id)

    @cached_property
    def _substitutes(self) -> NDArray[np.int64]:
        """One ordinary token for each place, so that every method meets the same substitutes."""
        tokenizer = self.tagger.tokenizer
        ordinary = sorted(set(range(len(tokenizer))) - set(tokenizer.all_special_ids))
        draws = Random(f"{self.seed}/{self.window.page.name}/substitute")
        return np.array(draws.choices(ordinary, k=len(self.window.ids)))

    def _image(self, occluded: Span) -> Tensor | None:
        if self.window.image is None or not occluded:
            return self.window.image
        image = self.window.image.clone()
        for word in occluded:
            edges = self.window.page.grid_box(word)
            left, top, right, bottom = (edge * image.shape[-1] / GRID for edge in edges)
            image[:, floor(top) : ceil(bottom), floor(left) : ceil(right)] = 0
        return image

"""The position prior: a control that knows where each field usually is, and no model."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from xai_core.kie.pages import Page, Truth

Places = Mapping[str, Sequence[float]]
"""Each field's mean `(x, y)`, in thousandths of the page."""


def mean_places(examples: Iterable[tuple[Page, Truth]]) -> dict[str, list[float]]:
    """The mean, over the pages that have a field, of the middle of its words."""
    middles = defaultdict(list)
    for page, truth in examples:
        for field, gold in truth.items():
            if gold.words:
                middles[field].append(_centres(page, gold.words).mean(0))
    return {field: np.mean(found, axis=0).tolist() for field, found in middles.items()}


def nearness(page: Page, words: Iterable[int], place: Sequence[float]) -> NDArray[np.float64]:
    """1 at the place, halving with every tenth of the page."""
    return np.asarray(0.5 ** (np.linalg.norm(_centres(page, words) - place, axis=1) / 100))


def _centres(page: Page, words: Iterable[int]) -> NDArray[np.float64]:
    boxes = np.array([page.grid_box(word) for word in words], dtype=float)
    return np.asarray((boxes[:, :2] + boxes[:, 2:]) / 2)

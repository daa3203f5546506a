"""Score one page's maps as they arrive, and pack them into the page's one stored file.

The file is an `.npz` of clipped, normalised maps in 255 levels, which is all that a picture can
show. Scores are computed before that rounding.
"""

import numpy as np
from numpy.typing import NDArray

from annotator.core.files import FileStore
from annotator.core.json_columns import Variant
from annotator.runs.kinds import PageResult
from annotator.runs.packs import pack
from annotator.runs.tables import Explanation
from annotator.segmentation.settings import Scoring
from annotator.segmentation.stored import MapsSummary, StoredMap
from xai_core.maps.postprocess import ClippedMap, Map
from xai_core.maps.render import quantise
from xai_core.segmentation.masks import Labels
from xai_core.segmentation.metrics.scoring import Scorer

PREDICTION = "prediction"


class PageMaps:
    def __init__(self, labels: Labels | None, names: list[str], settings: Scoring) -> None:
        self._names, self._settings = names, settings
        self._in_mask = (
            set() if labels is None else set(np.flatnonzero(np.bincount(labels.ravel())))
        )
        self._scorer = None if labels is None else Scorer(labels, otsu_rule=settings.otsu_rule)
        self._explanations: list[Explanation] = []
        self._arrays: dict[str, NDArray[np.integer]] = {}

    def add(self, raw: Map, *, method: str, layer: str, label: int) -> tuple[Explanation, Map]:
        """Returns the map's row, and the clipped bipolar map."""
        clipped = ClippedMap(raw, self._settings.clip, rule=self._settings.clip_rule)
        levels = quantise(clipped.normalised(self._settings.normalisation))
        key = str(len(self._explanations))
        self.pack(key, levels)
        scores = self._scorer.score(clipped, label) if self._scorer else None
        stored = StoredMap(
            key=key, in_mask=label in self._in_mask, tied=bool(scores and scores.tied)
        )
        explanation = Explanation(
            method=method,
            layer=layer,
            target=self._names[label],
            ratable=bool(levels.any()),
            scores=scores.figures() if scores else {},
            data=Variant.of(stored),
        )
        self._explanations.append(explanation)
        return explanation, clipped.bipolar

    def pack(self, key: str, values: NDArray[np.integer]) -> None:
        self._arrays[key] = values

    def store(self, files: FileStore, summary: MapsSummary) -> PageResult:
        return PageResult(self._explanations, summary, files.put(pack(self._arrays), ".npz"))

"""Score one page's maps as they arrive, and pack them into the page's one stored file.

The file is an `.npz` of clipped, normalised maps in 255 levels, which is all that a picture can
show. Scores are computed before that rounding.
"""

from collections.abc import Sequence
from concurrent.futures import Executor
from contextvars import copy_context
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotator.core.files import FileStore
from annotator.core.json_columns import Variant
from annotator.runs.kinds import PageResult
from annotator.runs.packs import Pack
from annotator.runs.tables import Explanation
from annotator.segmentation.settings import Scoring
from annotator.segmentation.stored import MapsSummary, StoredMap
from xai_core.maps.postprocess import ClippedMap, Map
from xai_core.maps.render import Levels, quantise
from xai_core.segmentation.masks import Labels
from xai_core.segmentation.metrics.scoring import Scorer, Scores

PREDICTION = "prediction"


class MadeMap(NamedTuple):
    raw: Map
    method: str
    layer: str
    label: int


class _Scored(NamedTuple):
    levels: Levels
    scores: Scores | None


class PageMaps:
    def __init__(self, labels: Labels | None, names: list[str], settings: Scoring) -> None:
        self._names, self._settings = names, settings
        self._in_mask = (
            set() if labels is None else set(np.flatnonzero(np.bincount(labels.ravel())))
        )
        self._scorer = None if labels is None else Scorer(labels, otsu_rule=settings.otsu_rule)
        self._explanations: list[Explanation] = []
        self._pack = Pack()

    def add(self, raw: Map, *, method: str, layer: str, label: int) -> Explanation:
        made = MadeMap(raw, method, layer, label)
        return self._keep(made, self._score(made))

    def add_all(self, maps: Sequence[MadeMap], threads: Executor) -> list[Explanation]:
        """`add` for each, in order. The `threads` score, while this one compresses."""
        # The context holds the language of any refusal.
        scoring = [threads.submit(copy_context().run, self._score, made) for made in maps]
        return [self._keep(made, done.result()) for made, done in zip(maps, scoring, strict=True)]

    def _score(self, made: MadeMap) -> _Scored:
        clipped = ClippedMap(made.raw, self._settings.clip, rule=self._settings.clip_rule)
        levels = quantise(clipped.normalised(self._settings.normalisation))
        scores = self._scorer.score(clipped, made.label) if self._scorer else None
        return _Scored(levels, scores)

    def _keep(self, made: MadeMap, scored: _Scored) -> Explanation:
        (_raw, method, layer, label), (levels, scores) = made, scored
        key = str(len(self._explanations))
        self.pack(key, levels)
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
        return explanation

    def pack(self, key: str, values: NDArray[np.integer]) -> None:
        self._pack.add(key, values)

    def store(self, files: FileStore, summary: MapsSummary) -> PageResult:
        return PageResult(self._explanations, summary, files.put(self._pack.finish(), ".npz"))

"""One page's explanations as rows, and as arrays for the one file that they share."""

import io
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from annotator.classification.records import PageNotes, Part, Stored
from annotator.core.files import FileStore
from annotator.core.json_columns import Variant
from annotator.formats.words import Box
from annotator.runs.kinds import PageResult
from annotator.runs.packs import pack
from annotator.runs.stored import Candidate
from annotator.runs.tables import Explanation
from xai_core.maps.postprocess import ClippedMap, Map
from xai_core.maps.render import Region, quantise
from xai_core.segmentation.metrics.scoring import Scorer

PICTURE_SIDE = 1280

Arrays = dict[str, NDArray[Any]]


class Measured(NamedTuple):
    """What the model's own passes say of the prediction's map."""

    scores: Mapping[str, float | None]
    curves: dict[str, list[float]]


class PageParts:
    """Several pages may share their `arrays`, and so their file."""

    def __init__(self, candidates: Sequence[Candidate], *, arrays: Arrays | None = None) -> None:
        self._candidates = candidates
        self._arrays = {} if arrays is None else arrays
        self._data: dict[tuple[str, str], Stored] = {}
        self._scores: dict[tuple[str, str], dict[str, float | None]] = {}

    def _keep(self, values: NDArray[Any], row: tuple[str, str], index: int, **about: Any) -> None:
        key = str(len(self._arrays))
        self._arrays[key] = values
        self._data.setdefault(row, Stored()).parts[index] = Part(key=key, **about)

    def _keep_scaled(self, values: Map, row: tuple[str, str], index: int) -> None:
        peak = float(np.abs(values).max())
        self._keep(quantise(values / (peak or 1)), row, index, peak=peak)

    def measure(self, measured: Measured | None, *, method: str, layer: str = "") -> None:
        """Add to what is known of an explanation that is already there."""
        if measured:
            self._scores[method, layer].update(measured.scores)
            self._data[method, layer].curves = measured.curves

    def explanations(self) -> list[Explanation]:
        answer = self._candidates[0]
        return [
            Explanation(
                method=method,
                layer=layer,
                target=answer.label,
                correct=answer.is_true,
                ratable=bool(data.parts[0].peak or data.parts[0].size),
                scores=self._scores.get((method, layer), {}),
                data=Variant.of(data),
                candidates=[
                    candidate.model_copy(update={"is_explained": index in data.parts})
                    for index, candidate in enumerate(self._candidates)
                ],
            )
            for (method, layer), data in self._data.items()
        ]

    def store(
        self,
        files: FileStore,
        *,
        seconds: Mapping[str, float] = {},
        refused: Sequence[str] = (),
        seen: Box | None = None,
    ) -> PageResult:
        notes = PageNotes(seconds=dict(seconds), refused=list(refused), seen=seen)
        return PageResult(self.explanations(), notes, files.put(pack(self._arrays), ".npz"))


class ClassMaps(PageParts):
    """With a `region` of the page's size, the prediction's maps are scored against it."""

    def __init__(
        self,
        candidates: Sequence[Candidate],
        *,
        region: Region | None = None,
        arrays: Arrays | None = None,
    ) -> None:
        super().__init__(candidates, arrays=arrays)
        self._region = region
        self._scorer = None if region is None else Scorer(region.view(np.uint8))

    def add(
        self,
        raw: Map,
        *,
        method: str,
        layer: str = "",
        candidate: int = 0,
    ) -> None:
        """`raw` covers the whole page, at any resolution."""
        row, clipped = (method, layer), ClippedMap(raw)
        self._keep_scaled(clipped.raw.clip(clipped.low, clipped.high), row, candidate)
        if candidate == 0:
            self._scores[row] = self._against_region(clipped)

    def _against_region(self, clipped: ClippedMap) -> dict[str, float | None]:
        if self._scorer is None or self._region is None:
            return {}
        if clipped.raw.size < self._region.size:
            # As raters see it. In blocks, a coarse map would point at its cell's corner.
            unit = (clipped.raw / (np.abs(clipped.raw).max() or 1)).astype(np.float32)
            smooth = Image.fromarray(unit).resize(
                self._region.shape[::-1], Image.Resampling.BILINEAR
            )
            clipped = ClippedMap(np.asarray(smooth))
        return self._scorer.score(clipped, 1).figures()


class TokenScores(PageParts):
    def add(self, scores: Map, *, method: str, layer: str = "", candidate: int = 0) -> None:
        self._keep_scaled(scores, (method, layer), candidate)


class Pictures(PageParts):
    def add(self, image: Image.Image, *, method: str, layer: str = "", candidate: int = 0) -> None:
        image, content = image.convert("RGB"), io.BytesIO()
        image.thumbnail((PICTURE_SIDE, PICTURE_SIDE), Image.Resampling.LANCZOS)
        image.save(content, "JPEG", quality=95, subsampling=0)
        values = np.frombuffer(content.getvalue(), np.uint8)
        self._keep(values, (method, layer), candidate, size=image.size)

"""A class's map over its page, with the outline of the class's region.

Every overlay of a study is a palette PNG of one size. Maps are enlarged smoothly, because blocks
would show a layer's resolution.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.core.errors import UserError
from annotator.core.home import Home, home_of
from annotator.core.json_columns import Variant
from annotator.pages.tables import Page
from annotator.runs.tables import Explanation, Run
from annotator.segmentation.pictures import load_map, load_prediction, load_region
from annotator.stimuli.page_picture import KEPT, encoded
from annotator.stimuli.stimulus import Freezing, Look, ShownSlot, Stimulus, Wanted
from assessment.language import gettext as _
from xai_core.maps.control import smooth_noise
from xai_core.maps.postprocess import clip, enlarge, normalise
from xai_core.maps.render import Levels, Region, map_layer, outline_layer, quantise, smoothly

_MAP_SIDE = 1280


class MapLook(Look, frozen=True):
    """`width` and `height` are the overlays'."""

    width: int
    height: int
    palette: str
    region: str


class Heatmap(Stimulus):
    name = "heatmap"
    look_model = MapLook
    covers_input = True
    parts = ("page", "positive", "negative", "outline")

    def freeze(self, slots: Sequence[Wanted]) -> list[Freezing]:
        region = self._region()
        needs_answer = self.needs_answer or any(slot.look.reveals == "answer" for slot in slots)
        if needs_answer and region != "prediction":
            raise UserError(
                _(
                    "In this design raters must see the model's answer. Outline the predicted "
                    "region, which a model's run has and imported maps lack."
                )
            )
        width, height = overlay_size(slots)
        return [
            (
                ShownSlot(width=page.width, height=page.height, subject=showing.offer.target),
                MapLook(
                    **vars(look), width=width, height=height, palette=self.palette, region=region
                ),
            )
            for showing, page, look, _beside in slots
        ]

    @classmethod
    def picture(cls, session: Session, explanation_id: int, look: Variant, part: str) -> bytes:
        if part == "page":
            return super().picture(session, explanation_id, look, part)
        return _overlays(home_of(session), explanation_id, look.read(MapLook))[part]

    def _region(self) -> str:
        """What is outlined. An outline that only some trials had would tell their run."""
        if self.region == "none" or all(map(self._has_region, self.runs)):
            return self.region
        self.notes.append(
            lambda: _("No region is outlined, because the runs do not have it for every page.")
        )
        return "none"

    def _has_region(self, run: Run) -> bool:
        """Whether each page that the run explains has a mask, or a prediction."""
        query = select(Explanation).where(Explanation.run_id == run.id)
        if self.region == "truth":
            query = query.join(Page, Page.id == Explanation.page_id)
            query = query.order_by(Page.mask.is_not(None))
        doubtful = self.session.scalar(query.limit(1))
        return doubtful is None or _region_of(self.session, doubtful, self.region) is not None


def overlay_size(slots: Sequence[Wanted]) -> tuple[int, int]:
    """Maps that share the screen get a share of the pixels."""
    width, height = max(s.page.width for s in slots), max(s.page.height for s in slots)
    scale = min(1, _MAP_SIDE / len(slots[0].beside) ** 0.5 / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def _region_of(session: Session, explanation: Explanation, which: str) -> Region | None:
    if which == "truth":
        return load_region(session, explanation)
    return load_prediction(session, explanation) if which == "prediction" else None


@lru_cache(maxsize=KEPT)
def _overlays(home: Home, explanation_id: int, look: MapLook) -> dict[str, bytes]:
    with home.session() as session:
        explanation = session.get_one(Explanation, explanation_id)
        levels = load_map(session, explanation)
        region = _region_of(session, explanation, look.region)
    return draw_overlays(levels, region, look)


def draw_overlays(
    stored: Levels, region: Region | None, look: MapLook, seen: Region | None = None
) -> dict[str, bytes]:
    """The parts positive, negative and outline. `seen` is what a model's crop keeps of the page."""
    size, levels = (look.width, look.height), _as_shown(stored, look, seen)
    # Without the other sign's values, each image is half as long to encode and to send.
    halves = {"positive": levels.clip(min=0), "negative": levels.clip(max=0)}
    layers = {v: map_layer(half, size, view=v, palette=look.palette) for v, half in halves.items()}
    layers["outline"] = outline_layer(np.zeros((1, 1), bool) if region is None else region, size)
    return {part: encoded(layer, "PNG", compress_level=1) for part, layer in layers.items()}


def _as_shown(stored: Levels, look: MapLook, seen: Region | None) -> Levels:
    shape = look.height, look.width
    if look.reveals != "explanation":
        return np.zeros(shape, np.int8)
    if look.noise is not None:
        stored = quantise(normalise(clip(smooth_noise(shape, look.noise))))
        # Real maps are blank outside the crop, so a decoy would be known by its margins.
        stored = stored if seen is None else stored * enlarge(seen, shape)
    return smoothly(stored, shape[::-1])

"""A classifier's map of one class, over its input and under the outline of its boxes."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from sqlalchemy.orm import Session

from annotator.classification.loading import load_levels, load_region, load_seen
from annotator.classification.records import PageNotes
from annotator.core.home import Home, home_of
from annotator.core.json_columns import Variant
from annotator.runs.operations import summaries_of
from annotator.runs.tables import Explanation
from annotator.stimuli.classified import Classified, peak_of
from annotator.stimuli.heatmap import MapLook, draw_overlays, overlay_size
from annotator.stimuli.page_picture import KEPT
from annotator.stimuli.stimulus import Freezing, ShownSlot, Wanted
from assessment.language import gettext as _


class ClassLook(MapLook, frozen=True):
    candidate: int
    peak: float


class ClassMap(Classified):
    name = "class-map"
    look_model = ClassLook
    covers_input = True
    parts = ("page", "positive", "negative", "outline")

    def freeze(self, slots: Sequence[Wanted]) -> list[Freezing]:
        self._size = overlay_size(slots)
        # Where people are asked about the classes, boxes would point to the true one.
        is_rated = all(
            slot.look.reveals != "input" and not slot.showing.candidate for slot in slots
        )
        self._outlined = (
            "truth" if self.region == "truth" and is_rated and self._boxed() else "none"
        )
        return super().freeze(slots)

    def _boxed(self) -> bool:
        """An outline that only some trials had could tell their run."""
        notes = (summaries_of(self.session, run, PageNotes).values() for run in self.runs)
        have_boxes = {bool(page.boxes) for pages in notes for page in pages}
        if have_boxes == {True, False}:
            self.notes.append(
                lambda: _("No region is outlined, because the runs do not have it for every page.")
            )
        return have_boxes == {True}

    def freeze_one(self, slot: Wanted, explanation: Explanation) -> Freezing:
        look = ClassLook(
            **vars(slot.look),
            width=self._size[0],
            height=self._size[1],
            palette=self.palette,
            region=self._outlined,
            candidate=slot.showing.candidate,
            peak=peak_of(slot, explanation),
        )
        return ShownSlot(width=slot.page.width, height=slot.page.height), look

    @classmethod
    def picture(cls, session: Session, explanation_id: int, look: Variant, part: str) -> bytes:
        if part == "page":
            return super().picture(session, explanation_id, look, part)
        return _overlays(home_of(session), explanation_id, look.read(ClassLook))[part]


@lru_cache(maxsize=KEPT)
def _overlays(home: Home, explanation_id: int, look: ClassLook) -> dict[str, bytes]:
    with home.session() as session:
        explanation, levels = (
            session.get_one(Explanation, explanation_id),
            np.zeros((1, 1), np.int8),
        )
        if look.peak:
            levels = load_levels(session, explanation, look.candidate, look.peak)
        region = load_region(session, explanation) if look.region == "truth" else None
        seen = None if look.noise is None else load_seen(session, explanation)
    return draw_overlays(levels, region, look, seen)

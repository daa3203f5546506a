"""A stored explanation's map, scores or picture, for the run's page and for studies."""

from collections.abc import Container

import numpy as np
from PIL import Image
from sqlalchemy.orm import Session

from annotator.classification.records import PageNotes, Stored
from annotator.classification.regions import region_of
from annotator.core.home import home_of
from annotator.formats.images import contained, read_image
from annotator.pages.tables import Page
from annotator.runs.packs import unpack
from annotator.runs.tables import Explanation
from xai_core.maps.render import Levels, Region, outline_layer, render, smoothly


def shared_peak(explanation: Explanation, candidates: Container[int] | None = None) -> float:
    """The scale on which the explanations of these candidates, or of all, can be compared."""
    parts = explanation.data.read(Stored).parts
    peaks = [part.peak for i, part in parts.items() if candidates is None or i in candidates]
    return max(peaks, default=0)


def load_levels(
    session: Session, explanation: Explanation, candidate: int = 0, peak: float | None = None
) -> Levels:
    """A map, or a text's scores, from -127 to 127. That stands for its own peak, or for `peak`."""
    part = explanation.data.read(Stored).parts[candidate]
    levels = np.asarray(unpack(session, explanation.run_page, part.key))
    return np.rint(levels * (part.peak / peak)).astype(np.int8) if peak else levels


def load_picture(session: Session, explanation: Explanation, candidate: int = 0) -> Image.Image:
    part = explanation.data.read(Stored).parts[candidate]
    return read_image(np.asarray(unpack(session, explanation.run_page, part.key)).tobytes())


def load_region(session: Session, explanation: Explanation) -> Region | None:
    """The page's boxes, if it has any."""
    page = session.get_one(Page, explanation.page_id)
    return region_of(explanation.run_page.summary.read(PageNotes).boxes, (page.height, page.width))


def load_seen(session: Session, explanation: Explanation) -> Region | None:
    """What the model's crop kept of the page, if that is known."""
    page = session.get_one(Page, explanation.page_id)
    seen = explanation.run_page.summary.read(PageNotes).seen
    return region_of([seen] if seen else [], (page.height, page.width))


def draw_map(
    session: Session,
    explanation: Explanation,
    candidate: int,
    side: int,
    *,
    view: str,
    palette: str,
) -> Image.Image:
    """Over its page and under its boxes, on the scale that it shares with its rivals."""
    page = session.get_one(Page, explanation.page_id)
    image = contained(read_image(home_of(session).files.path(page.image)), (side, side))
    levels = load_levels(session, explanation, candidate, shared_peak(explanation))
    drawn = render(smoothly(levels, image.size), image, view=view, palette=palette)
    if (region := load_region(session, explanation)) is not None:
        outline = outline_layer(region, drawn.size).convert("RGBA")
        drawn.paste(outline, mask=outline)
    return drawn

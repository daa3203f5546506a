"""A stored explanation's map and regions, for the run's page and for rating studies."""

import io

import numpy as np
from PIL import Image
from sqlalchemy.orm import Session

from annotator.core.home import home_of
from annotator.formats.images import read_image
from annotator.pages.tables import Page
from annotator.runs.packs import unpack
from annotator.runs.tables import Explanation, Run
from annotator.segmentation.page_maps import PREDICTION
from annotator.segmentation.settings import settings_of
from annotator.segmentation.stored import StoredMap
from annotator.segmentation.truth import load_labels
from xai_core.maps.postprocess import enlarge
from xai_core.maps.render import Levels, Region, outline_layer, quantise, render

_LONGEST_SIDE = 1600


def load_map(session: Session, explanation: Explanation) -> Levels:
    """The clipped, normalised map from -127 to 127, at its layer's resolution."""
    key = explanation.data.read(StoredMap).key
    return np.asarray(unpack(session, explanation.run_page, key))


def load_region(session: Session, explanation: Explanation) -> Region | None:
    """The pixels of the explained class in the mask, if the page has one."""
    page = session.get_one(Page, explanation.page_id)
    labels = load_labels(home_of(session).files, page, [explanation.target])
    return None if labels is None else labels == 0


def load_prediction(session: Session, explanation: Explanation) -> Region | None:
    """The pixels predicted as the explained class. Imported maps come without them."""
    predicted = unpack(session, explanation.run_page, PREDICTION)
    if predicted is None:
        return None
    page = session.get_one(Page, explanation.page_id)
    label = settings_of(session.get_one(Run, explanation.run_id)).names.index(explanation.target)
    return enlarge(predicted == label, (page.height, page.width))


def _page_image(session: Session, explanation: Explanation) -> Image.Image:
    image = read_image(
        home_of(session).files.path(session.get_one(Page, explanation.page_id).image)
    )
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return image


def draw_map(session: Session, explanation: Explanation, *, view: str, palette: str) -> Image.Image:
    region = load_region(session, explanation) if view == "restricted" else None
    levels, image = load_map(session, explanation), _page_image(session, explanation)
    return render(levels, image, view=view, palette=palette, region=region)


def draw_region(session: Session, explanation: Explanation, region: Region) -> Image.Image:
    """The page in colour inside the region, and faded outside it."""
    image = _page_image(session, explanation).convert("RGB")
    inside = Image.fromarray(enlarge(region, image.size[::-1]))
    faded = render(quantise(np.zeros((1, 1))), image.point(lambda value: 128 + value // 2))
    faded.paste(image, mask=inside)
    outline = outline_layer(region, image.size).convert("RGBA")
    faded.paste(outline, mask=outline)
    return faded


def draw_legend(palette: str) -> Image.Image:
    levels = quantise(np.linspace(-1, 1, 255)[None])
    return render(levels, Image.new("L", (255, 1)), view="signed", palette=palette)


def as_jpeg(image: Image.Image, side: int) -> bytes:
    image.thumbnail((side, side))
    content = io.BytesIO()
    image.save(content, "JPEG", quality=90, subsampling=0)
    return content.getvalue()

"""The images of an item, drawn afresh so that nothing in their bytes tells where they came from.

Every page is a JPEG and every overlay a palette PNG of the study's one size, with no metadata.
Maps are enlarged smoothly, because blocks would show a layer's resolution.
"""

import io
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageOps
from sqlalchemy.orm import Session

from annotator.core.home import Home, home_of
from annotator.formats.fonts import hangul_font
from annotator.pages.tables import Page
from annotator.runs.tables import Explanation
from annotator.segmentation.pictures import load_map, load_prediction, load_region
from assessment.language import gettext as _
from xai_core.maps.control import smooth_noise
from xai_core.maps.postprocess import clip, normalise
from xai_core.maps.render import Levels, Region, View, map_layer, outline_layer, quantise

_PAGE_SIDE = 2400
_LEGIBLE_SIDE = 900
_ZERO = 127  # the byte that stands for a map's level 0
# In memory only, so that nothing of a deleted study stays behind.
_KEPT = 256


class Look(NamedTuple):
    """How to draw an item. `width` and `height` are the overlays'."""

    explanation_id: int
    width: int
    height: int
    palette: str
    region: str
    explained: bool = True
    # A decoy's map is noise from this seed.
    noise: int | None = None
    # The answer that an attention check asks for. It is painted, so that no script can read it.
    numeral: int | None = None


def picture(session: Session, look: Look, part: str) -> tuple[bytes, str]:
    """The bytes and type of an item's page, positive, negative or outline image."""
    home = home_of(session)
    if part == "page":
        page = session.get_one(Page, session.get_one(Explanation, look.explanation_id).page_id)
        instruction = _instruction(look.numeral) if look.numeral else None
        return _page(home, page.image, instruction), "image/jpeg"
    return _overlays(home, look)[part], "image/png"


def region_of(session: Session, explanation: Explanation, which: str) -> Region | None:
    """The target's true or predicted region, if the run knows it."""
    if which == "truth":
        return load_region(session, explanation)
    return load_prediction(session, explanation) if which == "prediction" else None


def _instruction(numeral: int) -> str:
    """All that a check asks is on the item itself, as Prolific's policy requires."""
    return _(
        "This is an attention check.\nIgnore the picture. For the\nfirst question, choose\n"
        "answer number %(numeral)d.",
        numeral=numeral,
    )


@lru_cache(maxsize=_KEPT)
def _page(home: Home, name: str, instruction: str | None) -> bytes:
    with Image.open(home.files.path(name)) as stored:
        stored.draft("RGB", (_PAGE_SIDE, _PAGE_SIDE))
        image = stored.convert("RGB")
    image.info.clear()
    image.thumbnail((_PAGE_SIDE, _PAGE_SIDE))
    if instruction is not None:
        if max(image.size) < _LEGIBLE_SIDE:
            image = ImageOps.contain(image, (_LEGIBLE_SIDE, _LEGIBLE_SIDE))
        _write(image, instruction)
    return _encoded(image, "JPEG", quality=90)


def _write(image: Image.Image, text: str) -> None:
    """As large as the middle of the page allows."""
    draw, (left, top, right, bottom) = ImageDraw.Draw(image), _middle(image.size)
    draw.rectangle((left, top, right, bottom), "white", "black", max(image.size) // 200)
    *_corner, width, height = draw.textbbox((0, 0), text, hangul_font(100, weight="Bold"))
    size = max(1, int(85 * min((right - left) / width, (bottom - top) / height)))
    font, centre = hangul_font(size, weight="Bold"), (image.width / 2, image.height / 2)
    draw.text(centre, text, "black", font, anchor="mm", align="center", spacing=size / 5)


def _middle(size: tuple[int, int]) -> tuple[int, int, int, int]:
    width, height = size
    return width // 50, height // 4, width - width // 50, height - height // 4


@lru_cache(maxsize=_KEPT)
def _overlays(home: Home, look: Look) -> dict[str, bytes]:
    size = look.width, look.height
    with home.session() as session:
        explanation = session.get_one(Explanation, look.explanation_id)
        levels = _levels(session, explanation, look)
        region = region_of(session, explanation, look.region)
    views: tuple[View, ...] = ("positive", "negative")
    layers: dict[str, Image.Image] = {
        # Without the other sign's values, each image is half as long to encode and to send.
        view: map_layer(half, size, view=view, palette=look.palette)
        for view, half in zip(views, (levels.clip(min=0), levels.clip(max=0)), strict=True)
    }
    layers["outline"] = outline_layer(np.zeros((1, 1), bool) if region is None else region, size)
    if look.numeral is not None:
        for part, layer in layers.items():
            layer.paste(0 if part == "outline" else _ZERO, _middle(size))
    return {part: _encoded(layer, "PNG", compress_level=1) for part, layer in layers.items()}


def _levels(session: Session, explanation: Explanation, look: Look) -> Levels:
    shape = look.height, look.width
    if not look.explained:
        return np.zeros(shape, np.int8)
    if look.noise is None:
        stored = load_map(session, explanation)
    else:
        stored = quantise(normalise(clip(smooth_noise(shape, look.noise))))
    image = Image.fromarray((stored.astype(np.int16) + _ZERO).astype(np.uint8))
    image = image.resize(shape[::-1], Image.Resampling.BILINEAR)
    return (np.asarray(image, np.int16) - _ZERO).astype(np.int8)


def _encoded(image: Image.Image, kind: str, **options: int) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()

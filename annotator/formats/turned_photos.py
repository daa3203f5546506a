"""No word file says whether its engine obeyed a photo's EXIF tag, so the print must agree."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from annotator.core.errors import UserError
from annotator.formats.coordinates import place
from annotator.formats.images import read_image
from annotator.formats.readers.file_page import FilePage
from annotator.formats.scans import Frame, Scan
from assessment.language import gettext as _

_SIDE = 1000
# How many times more edges the boxes must cover than they would if they lay the other way.
_CLEARLY = 1.5


def check_on_print(page: FilePage, placed: FilePage, scan: Scan, frame: Frame, name: str) -> None:
    """Refuse `page` as it was `placed` if it may as well belong to the photo turned another way."""
    if frame.orientation == 1 or page.name or not placed.has_text:
        return
    picture = read_image(scan.picture(frame).data).convert("L")
    picture.thumbnail((_SIDE, _SIDE))
    edges, own = np.hypot(*np.gradient(np.asarray(picture, float))), _covered(placed, picture.size)
    for orientation in (1, frame.orientation):
        try:
            turned = replace(page, orientation=orientation)
            rival = place(turned, frame._replace(orientation=1), name=name)
        except UserError:  # The page's stated size rules this way out.
            continue
        other = _covered(rival, picture.size)
        here, there = edges[own & ~other], edges[other & ~own]
        if rival.off_page > placed.off_page or not (here.size and there.size):
            continue
        if here.mean() < _CLEARLY * there.mean():
            message = _(
                "%(image)s is turned by its EXIF tag, and the boxes of %(name)s may be those of "
                "the unturned image. Save an upright copy without the tag, and run the OCR on it.",
                image=scan.source.name,
                name=name,
            )
            raise UserError(message)


def _covered(page: FilePage, size: tuple[int, int]) -> NDArray[np.bool_]:
    """The pixels in the words' boxes, with the page shrunk to `size`."""
    assert page.size is not None
    mask, scale = Image.new("1", size), size[0] / page.size[0]
    pen = ImageDraw.Draw(mask)
    for word in page.words:
        if word.text:
            pen.rectangle([edge * scale for edge in word.box], fill=1)
    return np.asarray(mask)

"""The layer over every trial, which is clear unless it holds an attention check's instruction.

All else of a check is drawn as if it were none, and this layer always has one length. So only its
pixels tell a check from a real trial.
"""

import random
from functools import cache

from PIL import Image, ImageDraw, PngImagePlugin

from annotator.formats.fonts import hangul_font
from annotator.stimuli.page_picture import encoded
from assessment.language import gettext as _

#: Its name among a slot's pictures.
TOP = "top"
_SIZE, _FONT = (720, 280), 48
#: Each file is filled up to this length, which any instruction stays well under.
_BYTES = 8192
# A pixel is one of two bits: clear, white, grey or black.
_CLEAR, _WHITE, _BLACK = 0, 1, 3
_PALETTE = bytes([0, 0, 0, 0, 255, 255, 255, 255, 128, 128, 128, 255, 0, 0, 0, 255])


def top_layer(numeral: int | None) -> bytes:
    """A PNG. With a `numeral`, it holds all that a check asks, as Prolific's policy requires."""
    if numeral is None:
        return _drawn("")
    instruction = _(
        "This is an attention check.\nIgnore the picture. For the\nfirst question, choose\n"
        "answer number %(numeral)d.",
        numeral=numeral,
    )
    return _drawn(instruction)


@cache
def _drawn(instruction: str) -> bytes:
    layer = Image.new("L", _SIZE, _CLEAR)
    if instruction:
        draw, (width, height) = ImageDraw.Draw(layer), _SIZE
        draw.rectangle((0, 0, width - 1, height - 1), _WHITE, _BLACK, width=4)
        font, centre = hangul_font(_FONT, weight="Bold"), (width / 2, height / 2)
        draw.text(centre, instruction, _BLACK, font, anchor="mm", align="center", spacing=10)
    layer.putpalette(_PALETTE, "RGBA")
    return _png(layer, filling=_BYTES - len(_png(layer, filling=0)))


def _png(layer: Image.Image, *, filling: int) -> bytes:
    """The filling is noise in a private chunk, which a proxy's compression cannot take out."""
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"fiLl", random.Random(0).randbytes(filling))
    return encoded(layer, "PNG", pnginfo=chunks)

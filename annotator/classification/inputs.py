"""What a model was given, as a page's image: from a file, a PIL image, an array or a text."""

import hashlib
import os
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from annotator.classification.batches import as_array
from annotator.classification.png import write_png
from annotator.core.errors import UserError
from annotator.formats import images
from annotator.formats.folders import InputFile
from annotator.formats.fonts import hangul_font
from annotator.formats.scans import single_picture
from annotator.segmentation.exif_turns import unturned_shape
from assessment.language import gettext as _

_CHANNELS = (1, 3, 4)
# Undoing a normalisation leaves values a little outside their range.
_SLACK = 0.005
_QUICK_PIXELS = 1_000_000
_CARD_WIDTH, _CARD_LINES, _LINE = 640, 12, 24


class PageImage(NamedTuple):
    size: tuple[int, int]
    content: bytes
    suffix: str
    #: The height and width as they were given, if an EXIF tag has turned the image.
    unturned: tuple[int, int] | None = None


def is_array(source: Any) -> bool:
    is_figure = hasattr(source, "savefig")
    return not (is_figure or isinstance(source, str | os.PathLike | InputFile | Image.Image))


def white_of(sources: Iterable[Any], name: str) -> int:
    """1 or 255: the scale of a batch's floats. One dark image by itself could be on either."""
    for position, source in enumerate(sources):
        if is_array(source):
            values = as_array(source, f"{name}[{position}]")
            if values.dtype.kind == "f" and values.size and values.max() > 1 + _SLACK:
                return 255
    return 1


def page_image(source: Any, name: str, white: int = 1) -> PageImage:
    if isinstance(source, str | os.PathLike):
        source = InputFile(Path(source), f"{name} ({os.fspath(source)})")
    if isinstance(source, InputFile):
        size, picture = single_picture(source)
        return PageImage(size, *picture, unturned_shape(source.path))
    if is_array(source):
        pixels = _pixels(as_array(source, name), name, white)
        if pixels.shape[2:] != (4,) and pixels.size <= 3 * _QUICK_PIXELS:
            return PageImage((pixels.shape[1], pixels.shape[0]), write_png(pixels), ".png")
        source = Image.fromarray(pixels)
    images.check_size(source.size, name)
    image, unturned = images.upright(source), unturned_shape(source)
    if image.width * image.height <= _QUICK_PIXELS:
        return PageImage(image.size, write_png(np.asarray(image)), ".png", unturned)
    return PageImage(image.size, *images.encode(image), unturned)


def read_picture(source: Any, name: str, white: int = 1) -> Image.Image:
    """Upright, on white, and with no metadata."""
    if isinstance(source, InputFile):
        return images.read_image(source.path, name=source.name)
    if isinstance(source, str | os.PathLike):
        return images.read_image(Path(source), name=f"{name} ({os.fspath(source)})")
    if is_array(source):
        source = Image.fromarray(_pixels(as_array(source, name), name, white))
    images.check_size(source.size, name)
    return images.upright(source)


def _pixels(values: np.ndarray, name: str, white: int) -> NDArray[np.uint8]:
    """Bytes, with the channels last."""
    shape = values.shape
    if values.ndim == 3 and shape[0] in _CHANNELS:
        values = np.moveaxis(values, 0, -1)
    has_channels = values.ndim == 3 and values.shape[2] in _CHANNELS
    # A side as short as that could be the channels.
    if not (values.ndim == 2 or has_channels) or min(values.shape[:2]) <= max(_CHANNELS):
        message = _(
            "%(name)s has the shape %(shape)s, which does not say which axes are its rows, its "
            "columns and its channels. An image is (height, width, 3), (3, height, width) or "
            "(height, width), and at least 5 pixels a side.",
            name=name,
            shape=shape,
        )
        raise UserError(message)
    images.check_size((values.shape[1], values.shape[0]), name)
    values = values[..., 0] if values.shape[2:] == (1,) else values
    return values if values.dtype == np.uint8 else _bytes(values, name, white)


def _bytes(values: np.ndarray, name: str, white: int) -> NDArray[np.uint8]:
    if not np.isfinite(values).all():
        raise UserError(_("%(name)s holds NaN or infinite values.", name=name))
    top = {"f": white, "b": 1}.get(values.dtype.kind, 255)
    low, high = float(values.min()), float(values.max())
    # Fractions above 1 are as likely to be a normalised input.
    is_unclear = top == 255 and bool((values % 1).any())
    if low < -_SLACK or high > top + _SLACK or is_unclear:
        message = _(
            "%(name)s has values from %(low).3g to %(high).3g. Give an image as people see it, in "
            "whole numbers from 0 to 255 or floats from 0 to 1, before any normalisation.",
            name=name,
            low=low,
            high=high,
        )
        raise UserError(message)
    scaled: NDArray[np.uint8] = np.rint(values * (255 / top)).clip(0, 255).astype(np.uint8)
    return scaled


def text_card(text: str) -> PageImage:
    """A text's start, which stands for it in lists of pages.

    A sample knows a page by its image, so the card ends in a hash of the whole text.
    """
    lines = textwrap.wrap(text, 36 if not text.isascii() else 64, max_lines=_CARD_LINES)
    image = Image.new("L", (_CARD_WIDTH, _LINE * (_CARD_LINES + 3)), 255)
    draw, font = ImageDraw.Draw(image), hangul_font(16)
    for number, line in enumerate(lines, 1):
        draw.text((_LINE, _LINE * number), line, 0, font)
    mark = hashlib.sha256(text.encode()).hexdigest()[:16]
    draw.text((_LINE, image.height - 1.5 * _LINE), mark, 150, font)
    return PageImage(image.size, write_png(np.asarray(image)), ".png")

"""A PDF's pages as upright images, with the words of the text layer."""

import math
import threading
from collections import Counter
from contextlib import closing
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from PIL import Image

from annotator.core import limits
from annotator.core.errors import UserError
from annotator.formats import pdf_processes
from annotator.formats.folders import InputFile
from annotator.formats.glyphs import Glyph, GlyphRun, spell_words
from annotator.formats.readers.file_page import DPI, FilePage, WordLimitError, points, quarter_turn
from annotator.formats.words import Box, Word, reading_order
from assessment.language import gettext as _

SECONDS_A_PAGE = 60

# PDFium must not run in two threads at once, even on different documents.
_LOCK = threading.Lock()
# Posters, and scans that put one pixel to the point, are drawn at a lower resolution than DPI.
_MOST_PIXELS = 36_000_000
_LONGEST_SIDE = 30_000
_SCAN_SHARE = 0.25
# A scan that has been through OCR has its words as invisible text.
_OCR_LAYER_WORDS = 20


def measure(source: InputFile, *, limit: int) -> list[tuple[tuple[int, int], float]]:
    """The size in pixels and the resolution of each of the first `limit` pages."""
    try:
        with _LOCK, closing(pdfium.PdfDocument(source.path)) as document:
            return [_measure(*document.get_page_size(i)) for i in range(min(len(document), limit))]
    except pdfium.PdfiumError as error:
        if error.err_code != pdfium.raw.FPDF_ERR_PASSWORD:
            raise _damaged(source) from None
        message = _("%(name)s has a password. Save a copy without one.", name=source.name)
        raise UserError(message) from None


def draw_page(source: InputFile, index: int, size: tuple[int, int]) -> Image.Image:
    _said, pixels = _ask("image", source, index, *size)
    return Image.frombytes("RGB", size, pixels)


class TextLayer(NamedTuple):
    file_page: FilePage
    scanned: list[Box]
    """The page's pictures, if they may be a scan whose text the layer does not hold."""


def text_layer(source: InputFile, index: int, size: tuple[int, int]) -> TextLayer:
    layer, _pixels = _ask("words", source, index, *size, limits.PAGE_WORDS + 1)
    file_page = FilePage(size=size, turns=Counter(map(quarter_turn, layer["angles"])))
    words = [Word(text, points(corners)) for text, corners in layer["words"]]
    if "pieces" in layer and len(words) <= limits.PAGE_WORDS:
        words = _from_glyphs(layer, file_page.turn)
    try:
        for word in words:
            file_page.add(word.text, word.box)
    except WordLimitError as error:
        raise error.naming(source.name) from None
    pictures = [points(corners) for corners in layer["pictures"]]
    area = sum((right - left) * (bottom - top) for left, top, right, bottom in pictures)
    is_scan = area >= _SCAN_SHARE * size[0] * size[1] and layer["hidden"] < _OCR_LAYER_WORDS
    return TextLayer(file_page, pictures if is_scan else [])


def _from_glyphs(layer: dict[str, Any], turn: int) -> list[Word]:
    pieces = [
        GlyphRun([Glyph(letter, points(corners)) for letter, corners in glyphs], em, origin)
        for glyphs, em, origin in layer["pieces"]
    ]
    words = list(spell_words(pieces, [points(space) for space in layer["spaces"]], turn))
    return [words[index] for index in reading_order(words, turn)]


def _ask(task: str, source: InputFile, index: int, *numbers: int) -> pdf_processes.Answer:
    """What `pdf_page` answers about one page, if it does so in time."""
    request = [task, str(source.path.absolute()), index, *numbers]
    try:
        return pdf_processes.ask(request, seconds=SECONDS_A_PAGE)
    except ChildProcessError:
        raise _damaged(source) from None
    except TimeoutError:
        message = _(
            "Page %(page)d of %(name)s takes over %(limit)d seconds to draw or to read, "
            "which is the limit. Import it as an image.",
            page=index + 1,
            name=source.name,
            limit=SECONDS_A_PAGE,
        )
        raise UserError(message) from None


def _damaged(source: InputFile) -> UserError:
    return UserError(_("%(name)s is a damaged PDF, or is cut short.", name=source.name))


def _measure(width: float, height: float) -> tuple[tuple[int, int], float]:
    area, side = max(width * height, 1), max(width, height, 1)
    scale = min(DPI / 72, math.sqrt(_MOST_PIXELS / area), _LONGEST_SIDE / side)
    return (max(round(width * scale), 1), max(round(height * scale), 1)), scale * 72

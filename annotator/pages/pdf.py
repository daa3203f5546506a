"""A PDF's pages as upright images, with the words of the text layer."""

import math
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import closing, contextmanager

import pypdfium2 as pdfium
from PIL import Image

from annotator.errors import UserError
from annotator.pages.folders import Source
from annotator.pages.readers.sheet import DPI, Sheet, WordLimitError, points
from annotator.pages.words import Box, hull
from assessment.language import gettext as _

# PDFium must not run in two threads at once, even on different documents.
_LOCK = threading.Lock()
# Posters, and scans that put one pixel to the point, are drawn at a lower resolution than DPI.
_MOST_PIXELS = 36_000_000
_LONGEST_SIDE = 30_000
_LINE_END_HYPHEN = {"\x02": "-", "\ufffe": "-"}
_LIGATURES = {chr(code): unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_SPELLING = str.maketrans(_LINE_END_HYPHEN | _LIGATURES)


def page_sizes(source: Source, *, limit: int) -> list[tuple[int, int]]:
    """The size in pixels of each of the first `limit` pages."""
    with _open(source) as document:
        return [_pixels(*document.get_page_size(i)) for i in range(min(len(document), limit))]


def draw_page(source: Source, index: int) -> Image.Image:
    with _open(source) as document:
        document.init_forms()
        page = document[index]
        size = _pixels(*page.get_size())
        # The library rounds sizes up, so this scale gives `size` or one pixel more.
        with closing(page.render(scale=size[0] / page.get_width(), rev_byteorder=True)) as bitmap:
            image: Image.Image = bitmap.to_pil().convert("RGB")
    return image if image.size == size else image.crop((0, 0, *size))


def text_layer(source: Source, index: int) -> Sheet:
    with _open(source) as document:
        page = document[index]
        size = _pixels(*page.get_size())
        frame = pdfium.PdfPosConv(page, (0, 0, *size, 0))
        sheet = Sheet(size=size)
        for text, (left, bottom, right, top) in _words(page.get_textpage()):
            sheet.add(text, points([frame.to_bitmap(left, top), frame.to_bitmap(right, bottom)]))
    return sheet


@contextmanager
def _open(source: Source) -> Iterator[pdfium.PdfDocument]:
    try:
        with _LOCK, closing(pdfium.PdfDocument(source.path)) as document:
            yield document
    except WordLimitError as error:
        raise error.naming(source.name) from None
    except pdfium.PdfiumError as error:
        if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
            message = _("%(name)s has a password. Save a copy without one.", name=source.name)
        else:
            message = _("%(name)s is a damaged PDF, or is cut short.", name=source.name)
        raise UserError(message) from None


def _pixels(width: float, height: float) -> tuple[int, int]:
    area, side = max(width * height, 1), max(width, height, 1)
    scale = min(DPI / 72, math.sqrt(_MOST_PIXELS / area), _LONGEST_SIDE / side)
    return max(round(width * scale), 1), max(round(height * scale), 1)


def _words(text: pdfium.PdfTextPage) -> Iterator[tuple[str, Box]]:
    """Runs of adjoining characters between spaces, with boxes in the PDF's own coordinates."""
    letters: list[str] = []
    boxes: list[Box] = []
    for index in range(text.count_chars()):
        letter = chr(min(pdfium.raw.FPDFText_GetUnicode(text, index), 0x10FFFF))
        box = None if letter.isspace() else text.get_charbox(index, loose=True)
        if letters and (box is None or not _adjoins(boxes[-1], box)):
            yield _spell(letters), hull(boxes)
            letters, boxes = [], []
        if box is not None:
            letters.append(letter)
            boxes.append(box)
    if letters:
        yield _spell(letters), hull(boxes)


def _adjoins(one: Box, other: Box) -> bool:
    """PDFium puts no space between table cells drawn in one run, or after a line's last hyphen."""
    apart = max(other[0] - one[2], one[0] - other[2], other[1] - one[3], one[1] - other[3])
    return apart <= 0.3 * max(one[2] - one[0], one[3] - one[1], other[3] - other[1])


def _spell(letters: list[str]) -> str:
    # Characters beyond the basic plane arrive as two halves.
    joined = "".join(letters).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")
    return joined.translate(_SPELLING)

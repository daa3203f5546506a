"""A PDF's pages as upright images, with the words of the text layer."""

import math
import subprocess
import sys
import tempfile
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import closing, contextmanager

import pypdfium2 as pdfium
from PIL import Image

from annotator.errors import UserError
from annotator.pages import pdf_drawing
from annotator.pages.folders import Source
from annotator.pages.readers.sheet import DPI, Sheet, WordLimitError, points
from annotator.pages.words import Box, hull
from assessment.language import gettext as _

SECONDS_A_PAGE = 60

# PDFium must not run in two threads at once, even on different documents.
_LOCK = threading.Lock()
# Posters, and scans that put one pixel to the point, are drawn at a lower resolution than DPI.
_MOST_PIXELS = 36_000_000
_LONGEST_SIDE = 30_000
_LINE_END_HYPHEN = {"\x02": "-", "\ufffe": "-"}
_LIGATURES = {chr(code): unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_SPELLING = str.maketrans(_LINE_END_HYPHEN | _LIGATURES)


def measure(source: Source, *, limit: int) -> list[tuple[tuple[int, int], float]]:
    """The size in pixels and the resolution of each of the first `limit` pages."""
    with _open(source) as document:
        return [_measure(*document.get_page_size(i)) for i in range(min(len(document), limit))]


def draw_page(source: Source, index: int, size: tuple[int, int]) -> Image.Image:
    command = [
        sys.executable,
        "-P",
        pdf_drawing.__file__,
        str(source.path),
        str(index),
        str(size[0]),
    ]
    try:
        with tempfile.TemporaryFile() as file:
            subprocess.run(
                command, stdout=file, stderr=subprocess.DEVNULL, check=True, timeout=SECONDS_A_PAGE
            )
            # The library rounds sizes up, so it may have drawn one pixel more.
            return Image.open(file, formats=["PPM"]).crop((0, 0, *size))
    except subprocess.CalledProcessError:
        raise _damaged(source) from None
    except subprocess.TimeoutExpired:
        message = _(
            "Page %(page)d of %(name)s takes over %(limit)d seconds to draw, which is the limit. "
            "Import it as an image.",
            page=index + 1,
            name=source.name,
            limit=SECONDS_A_PAGE,
        )
        raise UserError(message) from None


def text_layer(source: Source, index: int, size: tuple[int, int]) -> Sheet:
    with _open(source) as document:
        page = pdf_drawing.flattened(document, index)
        frame = pdfium.PdfPosConv(page, (0, 0, *size, 0))
        sheet = Sheet(size=size)
        for word, (left, bottom, right, top) in _words(page.get_textpage()):
            sheet.add(word, points([frame.to_bitmap(left, top), frame.to_bitmap(right, bottom)]))
    return sheet


@contextmanager
def _open(source: Source) -> Iterator[pdfium.PdfDocument]:
    try:
        with _LOCK, closing(pdfium.PdfDocument(source.path)) as document:
            yield document
    except WordLimitError as error:
        raise error.naming(source.name) from None
    except pdfium.PdfiumError as error:
        if error.err_code != pdfium.raw.FPDF_ERR_PASSWORD:
            raise _damaged(source) from None
        message = _("%(name)s has a password. Save a copy without one.", name=source.name)
        raise UserError(message) from None


def _damaged(source: Source) -> UserError:
    return UserError(_("%(name)s is a damaged PDF, or is cut short.", name=source.name))


def _measure(width: float, height: float) -> tuple[tuple[int, int], float]:
    area, side = max(width * height, 1), max(width, height, 1)
    scale = min(DPI / 72, math.sqrt(_MOST_PIXELS / area), _LONGEST_SIDE / side)
    return (max(round(width * scale), 1), max(round(height * scale), 1)), scale * 72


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

"""A program that writes one page of a PDF to standard output: as a PPM image, or its words as JSON.

PDFium cannot be interrupted, and a small file can keep it busy for hours. A process can be.
It imports nothing of Blindmark's, since it starts anew for every page.
"""

import json
import sys
import unicodedata
from collections.abc import Iterator
from itertools import islice

import pypdfium2 as pdfium

_LINE_END_HYPHEN = {"\x02": "-", "\ufffe": "-"}
_LIGATURES = {chr(code): unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_SPELLING = str.maketrans(_LINE_END_HYPHEN | _LIGATURES)

_Box = tuple[float, float, float, float]
"""Left, bottom, right and top, in the PDF's own coordinates."""


def write_image(page: pdfium.PdfPage, width: int) -> None:
    bitmap = page.render(scale=width / page.get_width(), rev_byteorder=True)
    sys.stdout.buffer.write(f"P6 {bitmap.width} {bitmap.height} 255\n".encode())
    sys.stdout.buffer.write(bitmap.buffer)


def write_words(page: pdfium.PdfPage, width: int, height: int, most: int) -> None:
    """Each word's text, and two opposite corners in pixels."""
    pixels = pdfium.PdfPosConv(page, (0, 0, width, height, 0)).to_bitmap
    words = []
    for letters, boxes in islice(_words(page.get_textpage()), most):
        lefts, bottoms, rights, tops = zip(*boxes, strict=True)
        corners = pixels(min(lefts), max(tops)), pixels(max(rights), min(bottoms))
        words.append((_spell(letters), corners))
    sys.stdout.write(json.dumps(words))


def _flattened(document: pdfium.PdfDocument, index: int) -> pdfium.PdfPage:
    """The page with its filled form fields and stamps as ordinary content, in memory only."""
    document.init_forms()
    page = document[index]
    # Flattening overlooks boxes that the page inherits.
    shown = page.get_bbox()
    page.set_mediabox(*shown)
    page.set_cropbox(*shown)
    outcome = pdfium.raw.FPDFPage_Flatten(page, pdfium.raw.FLAT_NORMALDISPLAY)
    return document[index] if outcome == pdfium.raw.FLATTEN_SUCCESS else page


def _words(text: pdfium.PdfTextPage) -> Iterator[tuple[list[str], list[_Box]]]:
    """Runs of adjoining characters between spaces."""
    letters: list[str] = []
    boxes: list[_Box] = []
    for index in range(text.count_chars()):
        letter = chr(min(pdfium.raw.FPDFText_GetUnicode(text, index), 0x10FFFF))
        box = None if letter.isspace() else text.get_charbox(index, loose=True)
        if letters and (box is None or not _adjoins(boxes[-1], box)):
            yield letters, boxes
            letters, boxes = [], []
        if box is not None:
            letters.append(letter)
            boxes.append(box)
    if letters:
        yield letters, boxes


def _adjoins(one: _Box, other: _Box) -> bool:
    """PDFium puts no space between table cells drawn in one run, or after a line's last hyphen."""
    apart = max(other[0] - one[2], one[0] - other[2], other[1] - one[3], one[1] - other[3])
    return apart <= 0.3 * max(one[2] - one[0], one[3] - one[1], other[3] - other[1])


def _spell(letters: list[str]) -> str:
    # Characters beyond the basic plane arrive as two halves.
    joined = "".join(letters).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")
    return joined.translate(_SPELLING)


def main(task: str, path: str, index: str, *numbers: str) -> None:
    page = _flattened(pdfium.PdfDocument(path), int(index))
    if task == "image":
        write_image(page, *map(int, numbers))
    else:
        write_words(page, *map(int, numbers))


if __name__ == "__main__":
    main(*sys.argv[1:])

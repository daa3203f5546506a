"""A program that draws pages of PDFs, or reads their words, until its input ends.

PDFium cannot be interrupted, and a small file can keep it busy for hours. A process can be.
A request is a line of JSON. The answer is a line of JSON, with a number of bytes, and those bytes.
Any failure ends the program. It imports nothing of Blindmark's, so that it starts quickly.
"""

import ctypes
import json
import math
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import Any, NamedTuple

import pypdfium2 as pdfium

_LINE_END_HYPHEN = {"\x02": "-", "\ufffe": "-"}
_LIGATURES = {chr(code): unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_SPELLING = str.maketrans(_LINE_END_HYPHEN | _LIGATURES)

_Box = tuple[float, float, float, float]
"""Left, bottom, right and top, in the PDF's own coordinates."""


class _Run(NamedTuple):
    """Adjoining characters between spaces, from the character `start` of the page on."""

    start: int
    letters: list[str]
    boxes: list[_Box]


_Answer = tuple[dict[str, Any], Any]
"""What is said in JSON, and the bytes that follow."""


def draw(page: pdfium.PdfPage, width: int, height: int) -> _Answer:
    """As rows of RGB. `page.render` takes one scale, which a rounded size does not have."""
    bitmap = pdfium.PdfBitmap.new_native(width, height, pdfium.raw.FPDFBitmap_BGR)
    bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
    flags = pdfium.raw.FPDF_ANNOT | pdfium.raw.FPDF_REVERSE_BYTE_ORDER
    pdfium.raw.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, flags)
    if page.formenv:
        pdfium.raw.FPDF_FFLDraw(page.formenv, bitmap, page, 0, 0, width, height, 0, flags)
    return {}, bitmap.buffer


def read_words(page: pdfium.PdfPage, width: int, height: int, most: int) -> _Answer:
    """The page's words and pictures, each with two opposite corners in pixels.

    Where any letter is read from the right, every letter and space is given too.
    """
    pixels = pdfium.PdfPosConv(page, (0, 0, width, height, 0)).to_bitmap

    def corners(*boxes: _Box) -> tuple[Any, Any]:
        lefts, bottoms, rights, tops = zip(*boxes, strict=True)
        return pixels(min(lefts), max(tops)), pixels(max(rights), min(bottoms))

    text = page.get_textpage()
    runs = list(islice(_runs(text), most))
    matrices = [_matrix(text, run.start) for run in runs]
    pictures = list(_pictures(page))
    layer: dict[str, Any] = {
        "words": [(_spell(run.letters), corners(*run.boxes)) for run in runs],
        "angles": [page.get_rotation() - math.degrees(math.atan2(m.b, m.a)) for m in matrices],
        "pictures": [corners(box) for box in pictures],
        "hidden": sum(_is_hidden(text, run.start) for run in runs) if pictures else 0,
    }
    letters = {letter for run in runs for letter in run.letters}
    if any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in letters):
        scale = width / page.get_width()
        layer["pieces"] = [
            (
                [
                    (letter, corners(box))
                    for letter, box in zip(run.letters, run.boxes, strict=True)
                ],
                pdfium.raw.FPDFText_GetFontSize(text, run.start) * math.hypot(m.c, m.d) * scale,
                pixels(*_origin(text, run.start)),
            )
            for run, m in zip(runs, matrices, strict=True)
        ]
        spaces = (index for index in range(text.count_chars()) if _letter(text, index) == " ")
        boxes = (text.get_charbox(index, loose=True) for index in spaces)
        # PDFium adds spaces of its own, with no extent and at no true place.
        layer["spaces"] = [corners(box) for box in boxes if box[0] < box[2]]
    return layer, b""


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


def _pictures(page: pdfium.PdfPage) -> Iterator[_Box]:
    for picture in page.get_objects(filter=[pdfium.raw.FPDF_PAGEOBJ_IMAGE]):
        matrix, form = picture.get_matrix(), picture.container
        while form is not None:
            matrix, form = matrix.multiply(form.get_matrix()), form.container
        yield matrix.on_rect(0, 0, 1, 1)


def _matrix(text: pdfium.PdfTextPage, index: int) -> Any:
    matrix = pdfium.raw.FS_MATRIX()
    pdfium.raw.FPDFText_GetMatrix(text, index, matrix)
    return matrix


def _origin(text: pdfium.PdfTextPage, index: int) -> tuple[float, float]:
    x, y = ctypes.c_double(), ctypes.c_double()
    pdfium.raw.FPDFText_GetCharOrigin(text, index, x, y)
    return x.value, y.value


def _is_hidden(text: pdfium.PdfTextPage, index: int) -> bool:
    mode = pdfium.raw.FPDFTextObj_GetTextRenderMode(pdfium.raw.FPDFText_GetTextObject(text, index))
    return bool(mode == pdfium.raw.FPDF_TEXTRENDERMODE_INVISIBLE)


def _letter(text: pdfium.PdfTextPage, index: int) -> str:
    return chr(min(pdfium.raw.FPDFText_GetUnicode(text, index), 0x10FFFF))


def _runs(text: pdfium.PdfTextPage) -> Iterator[_Run]:
    run = None
    for index in range(text.count_chars()):
        letter = _letter(text, index)
        box = None if letter.isspace() else text.get_charbox(index, loose=True)
        if run and (box is None or not _adjoins(run.boxes[-1], box)):
            yield run
            run = None
        if box is not None:
            run = run or _Run(index, [], [])
            run.letters.append(letter)
            run.boxes.append(box)
    if run:
        yield run


def _adjoins(one: _Box, other: _Box) -> bool:
    """PDFium puts no space between table cells drawn in one run, or after a line's last hyphen."""
    apart = max(other[0] - one[2], one[0] - other[2], other[1] - one[3], one[1] - other[3])
    return apart <= 0.3 * max(one[2] - one[0], one[3] - one[1], other[3] - other[1])


def _spell(letters: list[str]) -> str:
    # Characters beyond the basic plane arrive as two halves.
    joined = "".join(letters).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")
    return joined.translate(_SPELLING)


def _answer(task: str, path: str, index: int, *numbers: int) -> None:
    # Opened anew each time, since flattening changes the document.
    with closing(pdfium.PdfDocument(path)) as document:
        page = _flattened(document, index)
        said, data = draw(page, *numbers) if task == "image" else read_words(page, *numbers)
        sys.stdout.buffer.write(json.dumps([said, len(data)]).encode() + b"\n")
        sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    for request in sys.stdin:
        _answer(*json.loads(request))

"""A program that writes one page of a PDF to standard output, as a PPM image.

PDFium cannot be interrupted, and a small file can keep it drawing for hours. A process can be.
"""

import sys

import pypdfium2 as pdfium


def flattened(document: pdfium.PdfDocument, index: int) -> pdfium.PdfPage:
    """The page with its filled form fields and stamps as ordinary content, in memory only."""
    document.init_forms()
    page = document[index]
    # Flattening overlooks boxes that the page inherits.
    shown = page.get_bbox()
    page.set_mediabox(*shown)
    page.set_cropbox(*shown)
    outcome = pdfium.raw.FPDFPage_Flatten(page, pdfium.raw.FLAT_NORMALDISPLAY)
    return document[index] if outcome == pdfium.raw.FLATTEN_SUCCESS else page


def main(path: str, index: str, width: str) -> None:
    page = flattened(pdfium.PdfDocument(path), int(index))
    bitmap = page.render(scale=int(width) / page.get_width(), rev_byteorder=True)
    sys.stdout.buffer.write(f"P6 {bitmap.width} {bitmap.height} 255\n".encode())
    sys.stdout.buffer.write(bitmap.buffer)


if __name__ == "__main__":
    main(*sys.argv[1:])

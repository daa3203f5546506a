"""Azure Document Intelligence, Form Recognizer, Read, OCR and Image Analysis results."""

from collections import Counter
from typing import Any

from annotator.formats.readers.file_page import (
    DPI,
    FilePage,
    ServiceError,
    ShapeError,
    page_size,
    pairs,
    quarter_turn,
    rectangle,
)
from annotator.formats.readers.spelling import first
from assessment.language import gettext as _


def read(data: Any) -> list[FilePage]:
    if str(data.get("status", "succeeded")).lower() != "succeeded":
        raise ServiceError(first(data, "error", default={}).get("message") or data["status"])
    if "regions" in data:
        return [_oldest(data)]
    result = first(data, "analyzeResult", "readResult", "recognitionResult", default=data)
    if "blocks" in result:
        return [_page({**data["metadata"], "lines": _lines(result["blocks"])})]
    pages = first(result, "pages", "readResults", "recognitionResults", default=[result])
    return [_page(page) for page in pages]


def read_blocks(blocks: Any) -> list[FilePage]:
    """What Vision Studio shows: Image Analysis's blocks, without the page's size."""
    return [_page({"lines": _lines(blocks)})]


def _oldest(data: Any) -> FilePage:
    if first(data, "textAngle") or data.get("orientation") in ("Left", "Right", "Down"):
        raise ShapeError(
            _("its boxes lie on a turned copy of the image; use the Read API, not the OCR API")
        )
    return _page({"lines": _lines(data["regions"])})


def _lines(blocks: Any) -> list[Any]:
    return [line for block in blocks for line in block["lines"]]


def _page(page: Any) -> FilePage:
    number = first(page, "pageNumber", "page")
    file_page = FilePage(
        size=page_size(page.get("width"), page.get("height")),
        scale=DPI if page.get("unit") == "inch" else 1,
        frame=int(number) - 1 if number else None,
    )
    words = first(page, "words") or [w for line in first(page, "lines") for w in line["words"]]
    for word in words:
        outline = first(word, "boundingPolygon", "boundingBox") or word["polygon"]
        text = word["content" if "content" in word else "text"]
        if isinstance(outline, str):
            file_page.add(text, rectangle(*outline.split(",")))
        else:
            file_page.add_outlined(text, _corners(outline))
    if turn := quarter_turn(first(page, "angle", "textAngle", "clockwiseOrientation", default=0)):
        file_page.turns = Counter({turn: len(words)})
    return file_page


def _corners(outline: Any) -> list[tuple[float, float]]:
    if isinstance(outline[0], dict):
        return pairs(outline)
    return list(zip(outline[::2], outline[1::2], strict=True))

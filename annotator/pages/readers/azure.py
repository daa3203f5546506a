"""Azure Document Intelligence, Form Recognizer, Read, OCR and Image Analysis results."""

from typing import Any

from annotator.pages.readers.sheet import (
    DPI,
    ServiceError,
    Sheet,
    page_size,
    polygon,
    rectangle,
    vertices,
)
from annotator.pages.readers.spelling import first
from annotator.pages.words import Box
from assessment.language import gettext as _


def read(data: Any) -> list[Sheet]:
    if str(data.get("status", "succeeded")).lower() != "succeeded":
        raise ServiceError(first(data, "error", default={}).get("message") or data["status"])
    if "regions" in data:
        return [_straightened(data)]
    result = first(data, "analyzeResult", "readResult", "recognitionResult", default=data)
    if "blocks" in result:
        return [_sheet({**data["metadata"], "lines": _lines(result["blocks"])})]
    pages = first(result, "pages", "readResults", "recognitionResults", default=[result])
    return [_sheet(page) for page in pages]


def read_blocks(blocks: Any) -> list[Sheet]:
    """What Vision Studio shows: Image Analysis's blocks, without the page's size."""
    return [_sheet({"lines": _lines(blocks)})]


def _straightened(data: Any) -> Sheet:
    """The oldest API gives its boxes on a copy of the image that it has turned."""
    sheet = _sheet({"lines": _lines(data["regions"])})
    if first(data, "textAngle") or data.get("orientation") in ("Left", "Right", "Down"):
        sheet.notes.append(
            _("Azure's OCR API turned the image first, so boxes may be off. Its Read API does not.")
        )
    return sheet


def _lines(blocks: Any) -> list[Any]:
    return [line for block in blocks for line in block["lines"]]


def _sheet(page: Any) -> Sheet:
    number = first(page, "pageNumber", "page")
    sheet = Sheet(
        size=page_size(page.get("width"), page.get("height")),
        scale=DPI if page.get("unit") == "inch" else 1,
        frame=int(number) - 1 if number else None,
    )
    words = first(page, "words") or [w for line in first(page, "lines") for w in line["words"]]
    for word in words:
        outline = first(word, "boundingPolygon", "boundingBox") or word["polygon"]
        sheet.add(word["content" if "content" in word else "text"], _box(outline))
    return sheet


def _box(outline: Any) -> Box:
    if isinstance(outline, str):
        return rectangle(*outline.split(","))
    return vertices(outline) if isinstance(outline[0], dict) else polygon(outline)

"""Azure Document Intelligence, Form Recognizer, Read and Image Analysis results."""

from typing import Any

from annotator.pages.readers.sheet import (
    DPI,
    ServiceError,
    Sheet,
    page_size,
    points,
    polygon,
    rectangle,
)
from annotator.pages.words import Box


def read(data: Any) -> list[Sheet]:
    if str(data.get("status", "succeeded")).lower() != "succeeded":
        raise ServiceError(data.get("error", {}).get("message") or data["status"])
    if "readResult" in data:
        result = data["readResult"]
        lines = [line for block in result.get("blocks", ()) for line in block["lines"]]
        pages = result.get("pages") or [{**data["metadata"], "lines": lines}]
    elif "regions" in data:
        pages = [{"lines": [line for region in data["regions"] for line in region["lines"]]}]
    else:
        result = data.get("analyzeResult") or data.get("analyze_result") or data
        pages = _first(result, "pages", "readResults", "read_results", "recognitionResults")
    return [_sheet(page) for page in pages]


def _first(entry: Any, *names: str) -> Any:
    """Each version of the service, and its Python client, has its own name for the same thing."""
    return entry[next((name for name in names if name in entry), names[0])]


def _sheet(page: Any) -> Sheet:
    number = page.get("pageNumber") or page.get("page_number") or page.get("page")
    sheet = Sheet(
        size=page_size(page.get("width"), page.get("height")),
        scale=DPI if page.get("unit") == "inch" else 1,
        frame=int(number) - 1 if number else None,
    )
    for holder in [page] if "words" in page else page.get("lines") or ():
        for word in holder["words"]:
            outline = _first(word, "polygon", "boundingBox", "bounding_box", "boundingPolygon")
            sheet.add(_first(word, "content", "text"), _box(outline))
    return sheet


def _box(outline: Any) -> Box:
    if isinstance(outline, str):
        return rectangle(*outline.split(","))
    if isinstance(outline[0], dict):
        return points((corner["x"], corner["y"]) for corner in outline)
    return polygon(outline)

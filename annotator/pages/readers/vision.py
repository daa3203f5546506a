"""Google Cloud Vision responses, for images and for PDF or TIFF files."""

from collections.abc import Iterator
from typing import Any

from annotator.pages.readers.sheet import ServiceError, Sheet, page_size, points
from annotator.pages.words import Box


def read(data: Any) -> list[Sheet]:
    return [_sheet(response) for response in _responses(data)]


def _responses(data: Any) -> Iterator[Any]:
    if isinstance(data, list):
        for item in data:
            yield from _responses(item)
    elif "responses" in data:
        yield from _responses(data["responses"])
    else:
        yield data


def _get(message: Any, name: str, default: Any = ()) -> Any:
    """The REST API writes camelCase and the Python client snake_case; both omit empty values."""
    snake_case = "".join(f"_{char.lower()}" if char.isupper() else char for char in name)
    return message.get(name) or message.get(snake_case) or default


def _sheet(response: Any) -> Sheet:
    if message := _get(response, "error", {}).get("message"):
        raise ServiceError(message)
    [page] = _get(_get(response, "fullTextAnnotation", {}), "pages", [{}])
    sheet = Sheet(size=page_size(page.get("width"), page.get("height")))
    if number := _get(_get(response, "context", {}), "pageNumber"):
        sheet.frame = int(number) - 1
    # The first annotation is the whole page's text.
    for entry in _get(response, "textAnnotations")[1:]:
        sheet.add(entry["description"], _box(_get(entry, "boundingPoly"), sheet))
    if not sheet.words:
        for block in _get(page, "blocks"):
            for word in (w for part in _get(block, "paragraphs") for w in part["words"]):
                text = "".join(symbol["text"] for symbol in word["symbols"])
                sheet.add(text, _box(_get(word, "boundingBox"), sheet))
    return sheet


def _box(outline: Any, sheet: Sheet) -> Box:
    corners, (width, height) = _get(outline, "vertices"), (1.0, 1.0)
    if not corners:
        if sheet.size is None:
            raise KeyError("width")
        corners, (width, height) = _get(outline, "normalizedVertices"), sheet.size
    return points((float(c.get("x", 0)) * width, float(c.get("y", 0)) * height) for c in corners)

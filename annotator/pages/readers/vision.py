"""Google Cloud Vision responses, for images and for PDF or TIFF files."""

from typing import Any

from annotator.pages.readers.sheet import ServiceError, Sheet, clean, page_size, vertices
from annotator.pages.readers.spelling import first
from annotator.pages.words import Box


def read(response: Any) -> list[Sheet]:
    if message := first(response, "error", default={}).get("message"):
        raise ServiceError(message)
    if "responses" in response:
        return [sheet for part in response["responses"] for sheet in read(part)]
    # People also save the full text annotation without the response around it.
    [page] = first(first(response, "fullTextAnnotation", default=response), "pages", default=[{}])
    context = first(response, "context", default={})
    sheet = Sheet(
        size=page_size(page.get("width"), page.get("height")),
        image=clean(first(context, "uri", default="")),
    )
    if number := first(context, "pageNumber"):
        sheet.frame = int(number) - 1
    # The first annotation is the whole page's text.
    for entry in first(response, "textAnnotations")[1:]:
        sheet.add(entry["description"], _box(first(entry, "boundingPoly"), sheet))
    if not sheet.words:
        for block in first(page, "blocks"):
            for word in (w for part in first(block, "paragraphs") for w in part["words"]):
                text = "".join(symbol["text"] for symbol in word["symbols"])
                sheet.add(text, _box(first(word, "boundingBox"), sheet))
    return [sheet]


def read_annotations(entries: Any) -> list[Sheet]:
    """`textAnnotations` without the response around it, and perhaps without the page's text."""
    texts = ["".join(entry["description"].split()) for entry in entries]
    is_whole = sorted(texts[0]) == sorted("".join(texts[1:])) or "\n" in entries[0]["description"]
    return read({"textAnnotations": entries if is_whole else [None, *entries]})


def _box(outline: Any, sheet: Sheet) -> Box:
    if corners := first(outline, "vertices"):
        return vertices(corners)
    if sheet.size is None:
        raise KeyError("width")
    left, top, right, bottom = vertices(first(outline, "normalizedVertices"))
    width, height = sheet.size
    return left * width, top * height, right * width, bottom * height

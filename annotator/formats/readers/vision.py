"""Google Cloud Vision responses, for images and for PDF or TIFF files."""

from typing import Any

from annotator.formats.readers.file_page import (
    FilePage,
    ServiceError,
    clean,
    numbers,
    page_size,
    pairs,
)
from annotator.formats.readers.spelling import first


def read(response: Any) -> list[FilePage]:
    if message := first(response, "error", default={}).get("message"):
        raise ServiceError(message)
    if "responses" in response:
        return [file_page for part in response["responses"] for file_page in read(part)]
    # People also save the full text annotation without the response around it.
    [page] = first(first(response, "fullTextAnnotation", default=response), "pages", default=[{}])
    context = first(response, "context", default={})
    file_page = FilePage(
        size=page_size(page.get("width"), page.get("height")),
        image=clean(first(context, "uri", default="")),
    )
    if number := first(context, "pageNumber"):
        file_page.frame = int(number) - 1
    # The first annotation is the whole page's text.
    for entry in first(response, "textAnnotations")[1:]:
        file_page.add_outlined(
            entry["description"], _corners(first(entry, "boundingPoly"), file_page)
        )
    if not file_page.words:
        for block in first(page, "blocks"):
            for word in (w for part in first(block, "paragraphs") for w in part["words"]):
                text = "".join(symbol["text"] for symbol in word["symbols"])
                file_page.add_outlined(text, _corners(first(word, "boundingBox"), file_page))
    return [file_page]


def read_annotations(entries: Any) -> list[FilePage]:
    """`textAnnotations` without the response around it, and perhaps without the page's text."""
    texts = ["".join(entry["description"].split()) for entry in entries]
    is_whole = sorted(texts[0]) == sorted("".join(texts[1:])) or "\n" in entries[0]["description"]
    return read({"textAnnotations": entries if is_whole else [None, *entries]})


def _corners(outline: Any, file_page: FilePage) -> list[tuple[float, float]]:
    if corners := first(outline, "vertices"):
        return pairs(corners)
    if file_page.size is None:
        raise KeyError("width")
    width, height = file_page.size
    shares = map(numbers, pairs(first(outline, "normalizedVertices")))
    return [(x * width, y * height) for x, y in shares]

"""The two shapes of AI-Hub's label files. Words keep their ids, which KoDocXAI refers to."""

from typing import Any

from annotator.formats.readers.file_page import FilePage, clean, page_size, points, rectangle

_STRATA = {"category": "image.category", "office": "image.make.code", "year": "image.make.year"}


def read_administrative(data: Any) -> list[FilePage]:
    """공공행정문서 OCR."""
    [image] = data["images"]
    page = FilePage(
        size=page_size(image.get("image.width"), image.get("image.height")),
        image=clean(image.get("image.file.name", "")),
        meta={name: clean(str(image[key])) for name, key in _STRATA.items() if key in image},
    )
    for entry in data["annotations"]:
        box = rectangle(*entry["annotation.bbox"])
        page.add(entry["annotation.text"] or "", box, entry.get("id"))
    return [page]


def read_public(data: Any) -> list[FilePage]:
    """OCR 데이터(공공), and the handwriting sets of the same shape."""
    image = data["Images"]
    page = FilePage(
        size=page_size(image.get("width"), image.get("height")),
        image=clean(str(image.get("identifier", ""))),
    )
    for entry in data["Bbox" if "Bbox" in data else "bbox"]:
        box = points(zip(entry["x"], entry["y"], strict=True))
        page.add(entry["data"] or "", box, entry.get("id"))
    return [page]

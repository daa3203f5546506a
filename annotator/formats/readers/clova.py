"""Naver CLOVA General OCR responses."""

from typing import Any

from annotator.formats.readers.file_page import FilePage, ServiceError, clean, page_size, pairs


def read(data: Any) -> list[FilePage]:
    return [_page(image) for image in data["images"]]


def _page(image: Any) -> FilePage:
    if image.get("inferResult", "SUCCESS") != "SUCCESS":
        raise ServiceError(image.get("message") or image["inferResult"])
    page = image.get("convertedImageInfo") or {}
    file_page = FilePage(
        size=page_size(page.get("width"), page.get("height")),
        image=clean(image.get("name", "")),
        frame=int(page["pageIndex"]) if "pageIndex" in page else None,
    )
    for field in image.get("fields", ()):
        file_page.add_outlined(field["inferText"], pairs(field["boundingPoly"]["vertices"]))
    return file_page

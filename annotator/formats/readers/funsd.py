"""FUNSD and XFUND: labelled entities, each holding its words."""

from typing import Any

from annotator.formats.labels import Label
from annotator.formats.readers.file_page import FilePage, clean, page_size, polygon

_CLASSES = ("header", "question", "answer", "other")


def read_funsd(data: Any) -> list[FilePage]:
    return [_with_entities(FilePage(), data["form"], author="FUNSD")]


def read_xfund(data: Any) -> list[FilePage]:
    return read_documents(data["documents"])


def read_documents(documents: Any) -> list[FilePage]:
    """XFUND's pages, which people also save one by one."""
    pages = []
    for document in documents:
        image = document["img"]
        size = page_size(image.get("width"), image.get("height"))
        page = FilePage(size=size, image=clean(image["fname"]))
        pages.append(_with_entities(page, document["document"], author="XFUND"))
    return pages


def _with_entities(page: FilePage, entities: Any, *, author: str) -> FilePage:
    for entity in entities:
        start = len(page.words)
        if entity.get("words"):
            for word in entity["words"]:
                page.add(word["text"], polygon(word["box"]))
        else:
            page.add_line(entity["text"], polygon(entity["box"]))
        if entity.get("label"):
            page.label(author, entity["label"], range(start, len(page.words)))
    if author in page.labels:
        page.labels[author] = {name: Label("absent") for name in _CLASSES} | page.labels[author]
    return page

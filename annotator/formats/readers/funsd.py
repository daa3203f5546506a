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
    sheets = []
    for document in documents:
        image = document["img"]
        size = page_size(image.get("width"), image.get("height"))
        sheet = FilePage(size=size, image=clean(image["fname"]))
        sheets.append(_with_entities(sheet, document["document"], author="XFUND"))
    return sheets


def _with_entities(sheet: FilePage, entities: Any, *, author: str) -> FilePage:
    for entity in entities:
        start = len(sheet.words)
        if entity.get("words"):
            for word in entity["words"]:
                sheet.add(word["text"], polygon(word["box"]))
        else:
            sheet.add_line(entity["text"], polygon(entity["box"]))
        if entity.get("label"):
            sheet.label(author, entity["label"], range(start, len(sheet.words)))
    if author in sheet.labels:
        sheet.labels[author] = {name: Label("absent") for name in _CLASSES} | sheet.labels[author]
    return sheet

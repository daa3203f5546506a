"""FUNSD and XFUND: labelled entities, each holding its words, and the links between them."""

import json
from collections.abc import Sequence
from typing import Any

from annotator.formats.labels import Entity, EntityLink, Label
from annotator.formats.readers.file_page import FilePage, clean, page_size, polygon
from annotator.formats.words import Word, hull
from assessment.language import gettext as _

_CLASSES = ("header", "question", "answer", "other")
_LINKS = "links"
_KEYS = {"id", "label", "text", "box", "words", "linking"}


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
    labels = {name: Label("absent") for name in _CLASSES}
    for number, entity in enumerate(entities):
        start = len(page.words)
        if entity.get("words"):
            for word in entity["words"]:
                page.add(word["text"], polygon(word["box"]))
        else:
            page.add_line(entity["text"], polygon(entity["box"]))
        if entity.get("label"):
            is_kept = author == "FUNSD" and not _follows_from(page.words[start:], entity)
            record = json.dumps(entity, allow_nan=False) if is_kept else None
            words = tuple(range(start, len(page.words)))
            label = labels.setdefault(clean(entity["label"]), Label())
            label.add(Entity(number, words, record=record))
    if any(label.entities for label in labels.values()):
        if any("linking" in entity for entity in entities):
            labels.setdefault(_LINKS, _links(page, entities))
        page.labels[author] = labels
    return page


def _follows_from(words: Sequence[Word], entity: Any) -> bool:
    """Whether its words as they are stored, without the blank ones, would give it back."""
    texts = [word.text for word in words]
    if not (texts and all(texts) and entity.keys() <= _KEYS):
        return False
    if texts != [word["text"] for word in entity.get("words") or ()]:
        return False
    text, box = " ".join(texts), list(hull([word.box for word in words]))
    return (entity.get("text", text), entity.get("box", box)) == (text, box)


def _links(page: FilePage, entities: Any) -> Label:
    """Each link is listed at both of its ends."""
    pairs = dict.fromkeys((a, b) for entity in entities for a, b in entity.get("linking") or ())
    numbers = {entity.get("id", number): number for number, entity in enumerate(entities)}
    if pairs and len(numbers) < len(entities):
        page.notes.append(_("Two entities have the same id, so the links are left undecided."))
        return Label("undecided", links=[])
    links = [EntityLink(numbers[a], numbers[b]) for a, b in pairs if a in numbers and b in numbers]
    if len(links) < len(pairs):
        page.notes.append(_("A link names an id that no entity has, and is left out."))
    return Label("ok" if links else "absent", links=links)

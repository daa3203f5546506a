"""Writes FUNSD: an entity for each value, with its links, and `other` for the remaining lines."""

import json
import math
import zipfile
from collections.abc import Iterable, Sequence
from typing import IO, Any, NamedTuple

from annotator.annotation.answers import Answer
from annotator.annotation.content import Content
from annotator.annotation.design import AnnotationDesign
from annotator.annotation.entities import Origins
from annotator.annotation.exchange.answered import (
    AnsweredItem,
    FileStems,
    answered_pages,
    json_line,
    png,
)
from annotator.annotation.spans import span_text, span_words
from annotator.annotation.structure import SpanPlace, linked_spans
from annotator.formats.labels import Entity, Label
from annotator.formats.words import Word, hull, lines, set_upright, text_turn
from annotator.pages.tables import Page


class _Written(NamedTuple):
    """An entity without its id and links, and the span and the file's entity that it stands for."""

    body: dict[str, Any]
    place: SpanPlace | None = None
    origin: Entity | None = None


def write(items: Iterable[AnsweredItem], design: AnnotationDesign, out: IO[bytes]) -> None:
    stems = FileStems()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for page, image, answer, *_rest in answered_pages(items):
            stem = stems.of(page.name)
            archive.writestr(f"annotations/{stem}.json", json_line(_form(page, answer, design)))
            # FUNSD's loaders look for a PNG of each annotation's name.
            archive.writestr(f"images/{stem}.png", png(image), zipfile.ZIP_STORED)


def _form(page: Page, answer: Answer, design: AnnotationDesign) -> dict[str, Any]:
    labels = page.labels.get("FUNSD") or page.labels.get("XFUND") or {}
    written = _entities(page, answer, Origins(labels, design, Content.of_page(page)))
    written.sort(key=lambda one: one.origin.number if one.origin else math.inf)
    ids = {one.place: number for number, one in enumerate(written)}
    links = {(ids[a], ids[b]) for name in design.link_names for a, b in linked_spans(answer, name)}
    if design.links:
        links |= _unmarkable_links(written, labels.values())
    linking: list[list[tuple[int, int]]] = [[] for _one in written]
    for link in sorted(links):
        for end in set(link):
            linking[end].append(link)
    return {"form": [one.body | {"id": n, "linking": linking[n]} for n, one in enumerate(written)]}


def _entities(page: Page, answer: Answer, origins: Origins) -> list[_Written]:
    content, marked = Content.of_page(page), {word for one in answer.values() for word in one.words}
    written, taken = [], set(marked)
    for name, entry in answer.items():
        for index, span in enumerate(entry.spans):
            origin = origins.take(name, span)
            # A span drops the punctuation at its ends, which its entity gets back if it is free.
            if origin and marked.isdisjoint(set(origin.words).difference(span.words)):
                taken.update(origin.words)
                body = _as_given(name, origin, [page.words[word] for word in origin.words])
            else:
                body = _body(name, span_words(span, content)) | {"text": span_text(span, content)}
            written.append(_Written(body, (name, index), origin))
    written += [_Written(_as_given(name, one, []), None, one) for name, one in origins.unmarkable]
    rest = [word for index, word in enumerate(page.words) if index not in taken]
    upright = set_upright(rest, text_turn(page.meta), (page.width, page.height))
    return written + [_Written(_body("other", [rest[i] for i in line])) for line in lines(upright)]


def _as_given(name: str, entity: Entity, words: Sequence[Word]) -> dict[str, Any]:
    """A file's own entry is in the file's pixels, which are the page's unless it was turned."""
    if entity.record:
        record: dict[str, Any] = json.loads(entity.record)
        boxes = [word["box"] for word in record.get("words") or ()]
        if all(list(word.box) in boxes for word in words):
            return record | {"label": name}
    return _body(name, words)


def _body(label: str, words: Sequence[Word]) -> dict[str, Any]:
    return {
        "label": label,
        "text": " ".join(word.text for word in words),
        "box": [round(edge) for edge in hull([word.box for word in words])],
        "words": [{"text": word.text, "box": [round(edge) for edge in word.box]} for word in words],
    }


def _unmarkable_links(written: Sequence[_Written], labels: Iterable[Label]) -> set[tuple[int, int]]:
    """The file's links that no answer can hold: to a blank entity, or from an entity to itself."""
    ids = {one.origin.number: number for number, one in enumerate(written) if one.origin}
    given = (link for label in labels for link in label.links or ())
    pairs = {(ids[a], ids[b]) for a, b, _page in given if a in ids and b in ids}
    return {(a, b) for a, b in pairs if a == b or not (written[a].place and written[b].place)}

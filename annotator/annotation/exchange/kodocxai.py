"""Writes a layer as KoDocXAI's: the ids of words, with no text or coordinates."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import IO, Any

from annotator.annotation.answers import Span
from annotator.annotation.design import AnnotationDesign
from annotator.annotation.exchange.answered import AnsweredItem, answered_pages, json_line
from annotator.formats.words import Word


def write(items: Iterable[AnsweredItem], design: AnnotationDesign, out: IO[bytes]) -> None:
    for page, _image, answer, provenance, _split in answered_pages(items):
        own_ids = all(word.source_id is not None for word in page.words)
        words = page.words
        if not own_ids:
            words = [word._replace(source_id=i, occurrence=0) for i, word in enumerate(words)]
        source = {
            key: page.meta[key] for key in ("label_entry", "label_sha256") if key in page.meta
        }
        digest = hashlib.sha256("\n".join(word.text for word in words).encode()).hexdigest()
        row = {
            "doc_id": page.name,
            "source": source | {"ids": "file" if own_ids else "order", "words_sha256": digest},
            "guideline": f"v{provenance.guideline or 1}",
            "annotator": provenance.annotator or "gold",
            "simulated": provenance.simulated,
            **({"origin": provenance.origin} if provenance.origin else {}),
            "fields": {
                name: {"status": entry.status} | _ids(entry.spans, words)
                for name, entry in answer.items()
                if name not in design.link_names
            },
            "secondary_spans": [
                {"field": name} | _ids([span], words)
                for name, entry in answer.items()
                for span in entry.secondary
            ],
        }
        out.write(json_line(row))


def _ids(spans: Sequence[Span], words: Sequence[Word]) -> dict[str, Any]:
    chosen = [words[index] for span in spans for index in span.words]
    ids: dict[str, Any] = {"annotation_ids": [word.source_id for word in chosen]}
    if any(word.occurrence for word in chosen):
        ids["annotation_occ"] = [word.occurrence for word in chosen]
    if len(spans) > 1:
        ids["span_lengths"] = [len(span.words) for span in spans]
    if drawn := sum(len(span.boxes) for span in spans):
        ids["drawn_boxes"] = drawn
    return ids

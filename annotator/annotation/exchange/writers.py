"""The five formats that a study's annotations are written in."""

import hashlib
import io
import json
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from annotator.annotation.answers import Answer, Span
from annotator.annotation.content import Content
from annotator.annotation.design import AnnotationDesign
from annotator.annotation.exchange.line_writing import line_of
from annotator.annotation.spans import span_parts, span_text, span_words
from annotator.annotation.structure import by_page
from annotator.formats.words import Word, hull, lines, reading_order, set_upright, text_turn
from annotator.pages.tables import Page
from assessment.files.blindmark_lines import Provenance
from assessment.files.csv_export import write_csv
from assessment.language import N_
from assessment.statistics.values import value_norm


class AnsweredPage(NamedTuple):
    """A page or a document, with one answer."""

    content: Content
    images: list[Path]
    answer: Answer
    provenance: Provenance


Writer = Callable[[Iterable[AnsweredPage], AnnotationDesign, IO[bytes]], None]


class Format(NamedTuple):
    title: str
    suffix: str
    write: Writer
    names_annotators: bool = False


def _json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode() + b"\n"


def _answered(answers: Iterable[AnsweredPage]) -> Iterator[tuple[Page, Path, Answer, Provenance]]:
    """Page by page. A skipped one would pass for a page with nothing on it."""
    return (page for one in answers if not one.provenance.skipped for page in _pages(one))


def _pages(answered: AnsweredPage) -> Iterator[tuple[Page, Path, Answer, Provenance]]:
    content, images, answer, provenance = answered
    for (page, part), image in zip(by_page(answer, content), images, strict=True):
        yield page, image, part, provenance


def _blindmark(answers: Iterable[AnsweredPage], design: AnnotationDesign, out: IO[bytes]) -> None:
    for content, _images, answer, provenance in answers:
        out.write(_json(line_of(content, answer, provenance, design)))


def _funsd(answers: Iterable[AnsweredPage], _design: AnnotationDesign, out: IO[bytes]) -> None:
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for page, image, answer, _who in _answered(answers):
            taken = {word for entry in answer.values() for word in entry.words}
            groups = [
                (name, span_words(span, Content.of_page(page)))
                for name, entry in answer.items()
                for span in entry.spans
            ]
            rest = [word for index, word in enumerate(page.words) if index not in taken]
            upright = set_upright(rest, text_turn(page.meta), (page.width, page.height))
            groups += [("other", [rest[index] for index in line]) for line in lines(upright)]
            form = [_entity(number, *group) for number, group in enumerate(groups)]
            stem = re.sub(r"[/\\]", "__", page.name)
            archive.writestr(f"annotations/{stem}.json", _json({"form": form}))
            archive.writestr(f"images/{stem}.png", _png(image), zipfile.ZIP_STORED)


def _png(image: Path) -> bytes:
    """FUNSD's loaders look for a PNG of each annotation's name."""
    if image.suffix == ".png":
        return image.read_bytes()
    from annotator.formats.images import read_image

    file = io.BytesIO()
    read_image(image).save(file, "PNG", compress_level=1)
    return file.getvalue()


def _entity(number: int, label: str, words: Sequence[Word]) -> dict[str, Any]:
    return {
        "id": number,
        "label": label,
        "text": " ".join(word.text for word in words),
        "box": [round(edge) for edge in hull([word.box for word in words])],
        "words": [{"text": word.text, "box": [round(edge) for edge in word.box]} for word in words],
        "linking": [],
    }


def _bio(answers: Iterable[AnsweredPage], design: AnnotationDesign, out: IO[bytes]) -> None:
    for page, _image, answer, _who in _answered(answers):
        tokens = _tagged(page, answer)
        words = [token.word for token in tokens]
        again = {i for entry in answer.values() for span in entry.secondary for i in span.words}
        sides = (page.width, page.height) * 2
        boxes = [
            [round(1000 * edge / side) for edge, side in zip(word.box, sides, strict=True)]
            for word in words
        ]
        row = {
            "id": page.name,
            "tokens": [word.text for word in words],
            "bboxes": boxes,
            "ner_tags": [token.tag for token in tokens],
            "secondary": [token.tag == "O" and token.place in again for token in tokens],
            "word_indices": [token.place for token in tokens],
            "width": page.width,
            "height": page.height,
            "complete": answer.keys() >= set(design.names),
        }
        out.write(_json(row))


class _Token(NamedTuple):
    """`place` is the word's on the page, or None for a drawn box."""

    place: int | None
    word: Word
    tag: str


def _tagged(page: Page, answer: Answer) -> list[_Token]:
    """The words in reading order, except that each span stands together where its first word does.

    A span that other words interrupted would need a second B- tag, and count as two.
    """
    runs: list[list[_Token]] = []
    taken: set[int | None] = set()
    for name, entry in answer.items():
        for span in entry.spans:
            parts = [
                part for part in span_parts(span, Content.of_page(page)) if part[0] not in taken
            ]
            tags = [f"B-{name}", *[f"I-{name}"] * len(parts)]
            runs.append([_Token(*part, tag) for part, tag in zip(parts, tags, strict=False)])
            taken.update(span.words)
    runs += [[_Token(i, word, "O")] for i, word in enumerate(page.words) if i not in taken]
    runs = sorted(filter(None, runs), key=lambda run: _start(run, page.words))
    return [token for run in runs for token in run]


def _start(run: list[_Token], words: Sequence[Word]) -> float:
    """A value that is only drawn comes just after the word that is read before it."""
    if places := [token.place for token in run if token.place is not None]:
        return min(places)
    order = reading_order([*words, run[0].word])
    before = order[: order.index(len(words))]
    return (before[-1] if before else -1) + 0.5


def _csv(answers: Iterable[AnsweredPage], design: AnnotationDesign, out: IO[bytes]) -> None:
    header = ["page", "annotator", "simulated", "origin", "field", "status", "role", "value"]
    header += ["value_norm", "words", "left", "top", "right", "bottom"]
    out.write(
        write_csv(
            header,
            (row for one in answers for page in _pages(one) for row in _rows(*page, design.names)),
        )
    )


def _rows(
    page: Page, _image: Path, answer: Answer, who: Provenance, names: Sequence[str]
) -> Iterator[list[object]]:
    for name in names:
        entry = answer.get(name)
        status = entry.status if entry else "skipped" if who.skipped else "undecided"
        start: list[object] = [page.name, who.annotator, who.simulated, who.origin, name, status]
        if not entry or not entry.spans:
            yield start + [None] * 8
        kinds = {"value": entry.spans, "secondary": entry.secondary} if entry else {}
        for role, spans in kinds.items():
            for span in spans:
                value = span_text(span, Content.of_page(page))
                box = hull([word.box for word in span_words(span, Content.of_page(page))])
                yield [*start, role, value, value_norm(value), " ".join(map(str, span.words)), *box]


def _layer(answers: Iterable[AnsweredPage], design: AnnotationDesign, out: IO[bytes]) -> None:
    for page, _image, answer, provenance in _answered(answers):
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
        out.write(_json(row))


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


FORMATS = {
    "blindmark": Format(N_("Blindmark JSONL"), ".jsonl", _blindmark, names_annotators=True),
    "funsd": Format(N_("FUNSD JSON with images"), ".funsd.zip", _funsd),
    "bio": Format(N_("BIO-tagged JSONL"), ".bio.jsonl", _bio),
    "csv": Format(N_("CSV"), ".csv", _csv, names_annotators=True),
    "kodocxai": Format(N_("KoDocXAI layer, without text"), ".layer.jsonl", _layer),
}

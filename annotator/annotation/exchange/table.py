"""Writes CSV: a row for each span or link, or for a field without one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

from annotator.annotation.answers import LinkEnd, Span
from annotator.annotation.content import Content
from annotator.annotation.design import AnnotationDesign
from annotator.annotation.exchange.answered import AnsweredItem, AnsweredPage
from annotator.annotation.spans import ocr_text, span_text, span_words
from annotator.annotation.structure import find_span, page_end
from annotator.formats.words import hull
from assessment.files.csv_export import write_csv
from assessment.statistics.values import value_norm

Cells = dict[str, object]


def write(items: Iterable[AnsweredItem], design: AnnotationDesign, out: IO[bytes]) -> None:
    header = ["page", "annotator", "simulated", "origin", "field", "status", "role", "value"]
    header += ["value_norm", "words", "left", "top", "right", "bottom"]
    if design.groups:
        header += ["row"]
    if design.corrections:
        header += ["value_ocr"]
    if design.links:
        header += ["source_field", "target_field", "target_value", "target_words"]
    if design.links and design.whole_documents:
        header += ["target_page"]
    rows = (row for item in items for row in _rows(item, design))
    out.write(write_csv(header, ([row.get(key) for key in header] for row in rows)))


def _rows(item: AnsweredItem, design: AnnotationDesign) -> Iterator[Cells]:
    who, pages = item.provenance, list(item.pages())
    about = {"annotator": who.annotator, "simulated": who.simulated, "origin": who.origin}
    links = _links(item, pages)
    for place, (page, _image, answer, *_rest) in enumerate(pages):
        content = Content.of_page(page)
        for name in design.all_names:
            entry = answer.get(name)
            status = entry.status if entry else "skipped" if who.skipped else "undecided"
            start: Cells = {"page": page.name, **about, "field": name, "status": status}
            kinds = {"value": entry.spans, "secondary": entry.secondary} if entry else {}
            if not (links[place, name] or kinds.get("value")):
                yield start
            for role, spans in kinds.items():
                yield from (start | {"role": role} | _cells(span, content) for span in spans)
            yield from (start | cells for cells in links[place, name])


def _links(item: AnsweredItem, pages: Sequence[AnsweredPage]) -> dict[tuple[int, str], list[Cells]]:
    """By the place of their source's page, and their kind. The target may be on another page."""

    def cells_at(given: LinkEnd) -> tuple[int, Cells]:
        place, end = page_end(given, item.content)
        page, _image, answer, *_rest = pages[place]
        found = find_span(answer, end)
        span = _cells(answer[end.field].spans[found[1]], Content.of_page(page)) if found else {}
        return place, span | {"page": page.name}

    links = defaultdict(list)
    for name, entry in item.answer.items():
        for link in entry.links:
            (place, source), (_place, target) = cells_at(link.source), cells_at(link.target)
            fields = {"source_field": link.source.field, "target_field": link.target.field}
            cells = source | fields | {f"target_{key}": target[key] for key in target}
            links[place, name].append(cells | {"status": "ok", "role": "link"})
    return links


def _cells(span: Span, content: Content) -> Cells:
    value = span_text(span, content)
    box = hull([word.box for word in span_words(span, content)])
    return {
        "value": value,
        "value_norm": value_norm(value),
        "value_ocr": ocr_text(span, content) if span.text or span.corrections else value,
        "words": " ".join(map(str, span.words)),
        "row": span.row,
        **dict(zip(("left", "top", "right", "bottom"), box, strict=True)),
    }

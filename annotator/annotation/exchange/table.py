"""Writes CSV: a row for each span or link, or for a field without one."""

from collections.abc import Iterable, Iterator
from typing import IO

from annotator.annotation.answers import Span
from annotator.annotation.content import Content
from annotator.annotation.design import AnnotationDesign
from annotator.annotation.exchange.answered import AnsweredItem, AnsweredPage, answered_pages
from annotator.annotation.spans import ocr_text, span_text, span_words
from annotator.annotation.structure import linked_spans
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
    rows = (row for page in answered_pages(items) for row in _rows(page, design))
    out.write(write_csv(header, ([row.get(key) for key in header] for row in rows)))


def _rows(answered: AnsweredPage, design: AnnotationDesign) -> Iterator[Cells]:
    page, _image, answer, who, _split = answered
    content = Content.of_page(page)
    about = {"annotator": who.annotator, "simulated": who.simulated, "origin": who.origin}
    for name in design.all_names:
        entry = answer.get(name)
        status = entry.status if entry else "skipped" if who.skipped else "undecided"
        start: Cells = {"page": page.name, **about, "field": name, "status": status}
        if not entry or not (entry.spans or entry.links):
            yield start
        kinds = {"value": entry.spans, "secondary": entry.secondary} if entry else {}
        for role, spans in kinds.items():
            yield from (start | {"role": role} | _cells(span, content) for span in spans)
        for ends in linked_spans(answer, name):
            source, target = (_cells(answer[field].spans[index], content) for field, index in ends)
            fields = {"role": "link", "source_field": ends[0][0], "target_field": ends[1][0]}
            yield start | source | fields | {f"target_{key}": target[key] for key in target}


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

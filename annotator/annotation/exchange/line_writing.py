"""An answer as a line of Blindmark JSONL, with the pages that it is for."""

from typing import Any

from annotator.annotation.answers import FieldAnswer
from annotator.annotation.content import Content
from annotator.annotation.design import AnnotationDesign, FieldSpec
from annotator.annotation.exchange.answered import AnsweredItem
from annotator.annotation.spans import ocr_text, span_text
from assessment.files.blindmark_lines import LineWord
from assessment.statistics.values import value_norm


def line_of(item: AnsweredItem, design: AnnotationDesign) -> dict[str, Any]:
    """A flat study's lines stay in version 1, which has all that they need."""
    content = item.content
    is_flat = not (design.groups or design.links or design.corrections or design.whole_documents)
    line: dict[str, Any] = {"format": f"blindmark/{1 if is_flat else 2}", "doc_id": content.name}
    line |= _revision(item, design)
    if item.earlier is not None:
        line["earlier"] = [_revision(revision, design) for revision in item.earlier]
    if not design.whole_documents:
        return line | _page(content, 0)
    pages = enumerate(content.pages)
    return line | {"pages": [{"page": page.name} | _page(content, place) for place, page in pages]}


def _revision(item: AnsweredItem, design: AnnotationDesign) -> dict[str, Any]:
    answer, content = item.answer, item.content
    keys = item.provenance.model_dump(mode="json", exclude_defaults=True)
    fields = (field for field in design.fields if field.name in answer)
    keys["fields"] = {field.name: _field(answer[field.name], field, content) for field in fields}
    if design.links:
        keys["links"] = {
            name: [link.model_dump(exclude_defaults=True) for link in answer[name].links]
            for name in design.link_names
            if name in answer
        }
    return keys


def _page(content: Content, place: int) -> dict[str, Any]:
    page = content.pages[place]
    words = (LineWord(**word._asdict()) for word in content.words_on(place))
    about = {"width": page.width, "height": page.height} | (
        {"meta": page.meta} if page.meta else {}
    )
    return about | {"words": [word.model_dump(exclude_defaults=True) for word in words]}


def _field(entry: FieldAnswer, field: FieldSpec, content: Content) -> dict[str, Any]:
    """The answer, after the keys that are derived from its spans."""
    values = [span_text(span, content) for span in entry.spans]
    is_corrected = any(span.text or span.corrections for span in entry.spans)
    derived = {
        "group": field.group,
        "values": values,
        "values_norm": [value_norm(value) for value in values],
        "values_ocr": is_corrected and [ocr_text(span, content) for span in entry.spans],
        "words": entry.words,
        "boxes": [drawn.box for span in entry.spans for drawn in span.boxes],
    }
    given = {key: value for key, value in derived.items() if value}
    return {"status": entry.status, **given, "spans": []} | entry.model_dump(exclude_defaults=True)

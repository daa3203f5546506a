"""One JSON Lines file of answers, Blindmark's or KoDocXAI's, as annotations to compare."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, get_args

from pydantic import ValidationError

from assessment.errors import AssessmentError
from assessment.files.annotation_export import read_box, study_of
from assessment.files.blindmark_lines import (
    Answered,
    AnswerLine,
    HistoryLine,
    LineBox,
    LineEnd,
    LineField,
    LineLink,
    LineSpan,
    Origin,
    read_lines,
)
from assessment.files.json_lines import json_records
from assessment.language import gettext as _
from assessment.records import Annotation, AnnotationStudy, Box, FieldRecord, SpanRecord, on_page


class SpanFile(NamedTuple):
    """What one file holds."""

    name: str
    study: AnnotationStudy
    #: What the numbers of each page's words refer to, where the file says so.
    numbering: Mapping[str, str] = {}
    is_gold: bool = False
    #: Whether there was gold among the annotators' lines.
    had_gold: bool = False


def read_span_lines(text: str, name: str, stem: str) -> SpanFile:
    """`stem` stands for an unnamed annotator, and for a file of gold, whoever ruled on it."""
    seen, simulated, groups, link_kinds = set(), set(), {}, list[str]()
    numbering = {}
    is_gold = all(_is_gold(record) for _number, record in json_records(text, name=name))

    def parse(record: dict[str, Any]) -> list[Annotation]:
        if _is_gold(record) and not is_gold:
            return []
        line = _answer_line(record)
        annotator = stem if is_gold else line.annotator or stem
        if (line.doc_id, annotator) in seen:
            raise AssessmentError(_("page %(page)s occurs twice. Keep one.", page=line.doc_id))
        seen.add((line.doc_id, annotator))
        if own := _numbering(record, line):
            numbering[line.doc_id] = own
        if line.simulated:
            simulated.add(annotator)
        groups.update(
            {key: entry.group for key, entry in line.fields.items() if entry and entry.group}
        )
        link_kinds.extend(line.links)
        if isinstance(line, HistoryLine):
            return _revisions(line, annotator)
        # Another program's file may mean something else by these keys, and is still read.
        note = record.get("note")
        return [
            Annotation(
                page=line.doc_id,
                annotator=annotator,
                fields=_fields(line),
                skipped=line.skipped,
                # pandas writes true as 1.0 in a column with gaps.
                flagged=record.get("flagged") == 1,
                note=note if isinstance(note, str) else "",
            )
        ]

    parsed = read_lines(text, parse, name=name)
    annotations = [annotation for revisions in parsed for annotation in revisions]
    if not any(annotation.fields for annotation in annotations):
        raise AssessmentError(_("%(name)s holds no annotated field.", name=name))
    study = study_of(annotations, simulated, groups, link_kinds)
    return SpanFile(name, study, numbering, is_gold, had_gold=not all(parsed))


def _revisions(line: HistoryLine, annotator: str) -> list[Annotation]:
    return [
        Annotation(
            page=line.doc_id,
            annotator=annotator,
            fields=_fields(revision),
            revision=number,
            guideline=revision.guideline or 1,
            seconds=revision.seconds,
            skipped=revision.skipped,
            flagged=revision.flagged,
            note=revision.note,
        )
        for number, revision in enumerate([*(line.earlier or ()), line], 1)
    ]


def _fields(given: Answered) -> dict[str, FieldRecord]:
    fields = {field: _answer(field, entry) for field, entry in given.fields.items() if entry}
    return fields | {kind: _links(kind, links, fields) for kind, links in given.links.items()}


def _is_gold(record: dict[str, Any]) -> bool:
    """An export in KoDocXAI's form may have no origin, but no annotator has these names."""
    is_called_so = "secondary_spans" in record and record.get("annotator") in ("gold", "organiser")
    return is_called_so or record.get("origin") in get_args(Origin)


def _numbering(record: dict[str, Any], line: AnswerLine) -> str | None:
    """The digest of the words whose places the line gives, or else that it gives their ids."""
    source, words = record.get("source"), record.get("words")
    if isinstance(source, dict) and source.get("ids") == "order":
        return source.get("words_sha256")
    if any(entry and entry.annotation_ids for entry in line.fields.values()):
        return "ids"
    if words and isinstance(words, list) and all(isinstance(word, dict) for word in words):
        text = "\n".join(str(word.get("text")) for word in words)
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()
    return None


def _answer_line(record: dict[str, Any]) -> AnswerLine:
    has_history = "format" in record and record.get("earlier") is not None
    model = HistoryLine if has_history else AnswerLine
    try:
        return model.model_validate(
            record | {"fields": {}, "links": {}} if record.get("skipped") else record
        )
    except ValidationError as error:
        key, *inside = error.errors()[0]["loc"]
    if key == "fields" and inside:
        raise _malformed(inside[0])
    if key == "links":
        raise _unjoined(inside[0] if inside else key)
    if has_history:
        raise AssessmentError(f"{key}: " + _("the row is not as Blindmark exports it."))
    raise AssessmentError(_("a record needs “doc_id” (or “page”) and “fields”."))


def _malformed(field: object) -> AssessmentError:
    return AssessmentError(
        _(
            "the field %(field)s needs a list of word numbers in “words” or "
            "“annotation_ids”, or else a “status” of absent or string_na.",
            field=field,
        )
    )


def _answer(field: str, entry: LineField) -> FieldRecord:
    if entry.status == "absent":
        return FieldRecord(entry.status)
    spans = [entry] if entry.spans is None else entry.spans
    given = {key for span in spans for key in span.model_fields_set}
    if entry.status == "ok" and not given & {"words", "annotation_ids", "boxes"}:
        raise _malformed(field)
    if entry.group and any(span.row is None for span in spans):
        raise AssessmentError(
            _("%(name)s is a column, so each of its spans needs a row.", name=field)
        )
    values = entry.values or [span.text or span.value or "" for span in spans]
    # The texts of the values belong to the spans only if there is one for each.
    texts, read = (
        own if len(own) == len(spans) else [""] * len(spans) for own in (values, entry.values_ocr)
    )
    try:
        records = tuple(map(partial(_span, field), spans, texts, read))
    except ValueError:
        raise _malformed(field) from None
    words = frozenset(word for span in records for word in span.words)
    boxes = tuple(box for span in records for box in span.boxes)
    return FieldRecord(entry.status, words, tuple(filter(None, values)), boxes, records)


def _span(field: str, span: LineSpan, text: str, ocr: str) -> SpanRecord:
    words = span.identified() or [(word, 0) for word in span.words or ()]
    keys = frozenset(_key(word, nth) for word, nth in words)
    boxes = tuple(map(_box, span.boxes or ()))
    return SpanRecord(field, keys, boxes, text, "" if ocr == text else ocr, span.row)


def _key(word: object, nth: int = 0) -> str:
    """As the raw export has it, so that the two can be compared."""
    return str(word).removesuffix(".0") + (f"#{nth}" if nth else "")


def _box(drawn: LineBox) -> Box:
    return on_page(read_box(drawn.box), drawn.page)


def _links(name: str, links: Sequence[LineLink], fields: Mapping[str, FieldRecord]) -> FieldRecord:
    def span_at(end: LineEnd) -> SpanRecord:
        drawn = end.drawn and on_page(end.drawn.box, end.drawn.page)
        for span in fields[end.field].spans if end.field in fields else ():
            if _key(end.word) in span.words or drawn in span.boxes:
                return span
        raise _unjoined(name)

    pairs = tuple(dict.fromkeys((span_at(link.source), span_at(link.target)) for link in links))
    return FieldRecord("ok" if pairs else "absent", links=pairs)


def _unjoined(name: object) -> AssessmentError:
    return AssessmentError(_("A link of %(name)s does not join two of the spans.", name=name))

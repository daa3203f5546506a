"""Annotators' JSON Lines files, Blindmark's or KoDocXAI's, or a raw export, read as a study."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Any, NamedTuple, get_args

from pydantic import ValidationError

from assessment.errors import AssessmentError
from assessment.files.annotation_export import COLUMNS, read_box, read_raw, study_of
from assessment.files.blindmark_lines import (
    AnswerLine,
    LineBox,
    LineEnd,
    LineField,
    LineLink,
    LineSpan,
    Origin,
    read_lines,
)
from assessment.files.limits import MAX_BYTES, check_size
from assessment.files.tables import natural_order, quoted, read_table
from assessment.files.text import decode_named
from assessment.language import gettext as _
from assessment.records import Annotation, AnnotationStudy, Box, FieldRecord, SpanRecord, on_page
from assessment.report.methods import participant
from assessment.statistics.field_agreement import standing


class _Part(NamedTuple):
    """What one file holds."""

    study: AnnotationStudy
    is_gold: bool = False
    #: Whether there was gold among the annotators' lines.
    had_gold: bool = False


def read_annotations(
    files: Sequence[tuple[str, bytes]], *, encoding: str | None = None
) -> tuple[AnnotationStudy, list[str]]:
    """Read files given as name and content, and say how. One may hold several annotators' work."""
    parts: list[_Part] = []
    encodings = set()
    for name, data in files:
        check_size(len(data), MAX_BYTES, name)
        text, used = decode_named(data, name=name, encoding=encoding)
        encodings.add(used)
        if text.lstrip('"').startswith(COLUMNS[0]):
            parts.append(_Part(read_raw(read_table(data, name=name, encoding=encoding))))
        else:
            parts.append(_read_lines(text, name))
    # Gold is made from annotators' answers, so beside theirs it would inflate every figure.
    work = [part for part in parts if not part.is_gold]
    has_pair = sum(len({a.annotator for a in part.study.annotations}) for part in work) > 1
    chosen = work if has_pair else parts
    study = _joined([part.study for part in chosen], [name for name, _data in files])
    reading = _reading(study, sorted(encodings))
    if len(chosen) < len(parts) or any(part.had_gold for part in parts):
        reading.append(_("Gold is left out, since it is no annotator's own work."))
    return study, reading


def _joined(parts: Sequence[AnnotationStudy], names: Sequence[str]) -> AnnotationStudy:
    annotations: list[Annotation] = []
    simulated: set[str] = set()
    groups, link_kinds = dict[str, str](), list[str]()
    for number, part in enumerate(parts, 1):
        own, marked = part.annotations, part.facts.simulated
        # Two files are two annotators, even if both call theirs the same.
        if {a.annotator for a in own} & {a.annotator for a in annotations}:
            own = [replace(a, annotator=f"{a.annotator} ({number})") for a in own]
            marked = frozenset(f"{annotator} ({number})" for annotator in marked)
        annotations += own
        simulated |= marked
        groups |= {column: group for group, columns in part.groups.items() for column in columns}
        link_kinds += part.link_kinds
    title = ", ".join(PurePath(name).name for name in names)
    if len({annotation.annotator for annotation in annotations}) < 2:
        raise AssessmentError(
            _("%(name)s holds one annotator's work. Give a second annotator's file.", name=title)
        )
    return study_of(annotations, simulated, groups, link_kinds, title)


def _reading(study: AnnotationStudy, encodings: list[str]) -> list[str]:
    names = [
        participant(a, study.facts) for a in natural_order(a.annotator for a in study.annotations)
    ]
    coverage = Counter(annotation.page for annotation in standing(study.annotations))
    return [
        _("Annotators: %(count)d (%(names)s).", count=len(names), names=quoted(names)),
        _("Fields: %(count)d (%(names)s).", count=len(study.fields), names=quoted(study.fields)),
        _(
            "Pages: %(pages)d, of which %(alone)d have one annotator and enter no agreement.",
            pages=len(coverage),
            alone=sum(count == 1 for count in coverage.values()),
        ),
        _("The encoding is %(encoding)s.", encoding=", ".join(encodings)),
    ]


def _read_lines(text: str, name: str) -> _Part:
    """A file of nothing but gold is one annotator's, whoever ruled on its pages."""
    seen, simulated, groups, link_kinds = set(), set(), {}, list[str]()
    are_gold = read_lines(text, _is_gold, name=name)
    is_gold, stem = all(are_gold), unicodedata.normalize("NFC", PurePath(name).stem.strip())

    def parse(record: dict[str, Any]) -> Annotation | None:
        if _is_gold(record) and not is_gold:
            return None
        line = _answer_line(record)
        annotator = stem if is_gold else line.annotator or stem
        if (line.doc_id, annotator) in seen:
            raise AssessmentError(_("page %(page)s occurs twice. Keep one.", page=line.doc_id))
        seen.add((line.doc_id, annotator))
        if line.simulated:
            simulated.add(annotator)
        fields = {field: _answer(field, entry) for field, entry in line.fields.items() if entry}
        groups.update(
            {key: entry.group for key, entry in line.fields.items() if entry and entry.group}
        )
        link_kinds.extend(line.links)
        fields |= {kind: _links(kind, links, fields) for kind, links in line.links.items()}
        return Annotation(
            page=line.doc_id, annotator=annotator, fields=fields, skipped=line.skipped
        )

    annotations = list(filter(None, read_lines(text, parse, name=name)))
    if not any(annotation.fields for annotation in annotations):
        raise AssessmentError(_("%(name)s holds no annotated field.", name=name))
    study = study_of(annotations, simulated, groups, link_kinds)
    return _Part(study, is_gold, had_gold=any(are_gold) and not is_gold)


def _is_gold(record: dict[str, Any]) -> bool:
    return record.get("origin") in get_args(Origin)


def _answer_line(record: dict[str, Any]) -> AnswerLine:
    try:
        return AnswerLine.model_validate(
            record | {"fields": {}, "links": {}} if record.get("skipped") else record
        )
    except ValidationError as error:
        key, *inside = error.errors()[0]["loc"]
    if key == "fields" and inside:
        raise _malformed(inside[0])
    if key == "links":
        raise _unjoined(inside[0] if inside else key)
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
    keys = frozenset((_key(word), nth) for word, nth in words)
    boxes = tuple(map(_box, span.boxes or ()))
    return SpanRecord(field, keys, boxes, text, "" if ocr == text else ocr, span.row)


def _key(word: object) -> str:
    return str(word).removesuffix(".0")


def _box(drawn: LineBox) -> Box:
    return on_page(read_box(drawn.box), drawn.page)


def _links(name: str, links: Sequence[LineLink], fields: Mapping[str, FieldRecord]) -> FieldRecord:
    def span_at(end: LineEnd) -> SpanRecord:
        drawn = end.drawn and on_page(end.drawn.box, end.drawn.page)
        for span in fields[end.field].spans if end.field in fields else ():
            if (_key(end.word), 0) in span.words or drawn in span.boxes:
                return span
        raise _unjoined(name)

    pairs = tuple(dict.fromkeys((span_at(link.source), span_at(link.target)) for link in links))
    return FieldRecord("ok" if pairs else "absent", links=pairs)


def _unjoined(name: object) -> AssessmentError:
    return AssessmentError(_("A link of %(name)s does not join two of the spans.", name=name))

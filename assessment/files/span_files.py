"""Annotators' JSON Lines files, Blindmark's or KoDocXAI's, or a raw export, read as a study."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from pydantic import ValidationError

from assessment.errors import AssessmentError
from assessment.files.annotation_export import COLUMNS, read_box, read_raw
from assessment.files.blindmark_lines import AnswerLine, LineField, read_lines
from assessment.files.grids import MAX_BYTES, check_size
from assessment.files.tables import natural_order, quoted, read_table
from assessment.files.text import decode_named
from assessment.language import gettext as _
from assessment.records import Annotation, AnnotationStudy, Facts, FieldRecord
from assessment.report.methods import participant
from assessment.statistics.field_agreement import standing


def read_annotations(
    files: Sequence[tuple[str, bytes]], *, encoding: str | None = None
) -> tuple[AnnotationStudy, list[str]]:
    """Read files given as name and content, and say how. One may hold several annotators' work."""
    annotations: list[Annotation] = []
    simulated: set[str] = set()
    encodings = set()
    for number, (name, data) in enumerate(files, 1):
        check_size(len(data), MAX_BYTES, name)
        text, used = decode_named(data, name=name, encoding=encoding)
        encodings.add(used)
        if text.lstrip('"').startswith(COLUMNS[0]):
            own, marked = read_raw(read_table(data, name=name, encoding=encoding))
        else:
            own, marked = _read_lines(text, name)
        # Two files are two annotators, even if both call theirs the same.
        if {a.annotator for a in own} & {a.annotator for a in annotations}:
            own = [replace(a, annotator=f"{a.annotator} ({number})") for a in own]
            marked = {f"{annotator} ({number})" for annotator in marked}
        annotations += own
        simulated |= marked
    title = ", ".join(PurePath(name).name for name, _data in files)
    if len({annotation.annotator for annotation in annotations}) < 2:
        raise AssessmentError(
            _("%(name)s holds one annotator's work. Give a second annotator's file.", name=title)
        )
    study = AnnotationStudy(
        facts=Facts(title=title, simulated=frozenset(simulated)),
        fields=list(dict.fromkeys(field for a in annotations for field in a.fields)),
        annotations=annotations,
    )
    return study, _reading(study, sorted(encodings))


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


def _read_lines(text: str, name: str) -> tuple[list[Annotation], set[str]]:
    seen, simulated = set(), set()

    def parse(record: dict[str, Any]) -> Annotation:
        line = _answer_line(record)
        annotator = line.annotator or unicodedata.normalize("NFC", PurePath(name).stem.strip())
        if (line.doc_id, annotator) in seen:
            raise AssessmentError(_("page %(page)s occurs twice. Keep one.", page=line.doc_id))
        seen.add((line.doc_id, annotator))
        if line.simulated:
            simulated.add(annotator)
        fields = {field: _answer(field, entry) for field, entry in line.fields.items() if entry}
        return Annotation(
            page=line.doc_id, annotator=annotator, fields=fields, skipped=line.skipped
        )

    annotations = read_lines(text, parse, name=name)
    if not any(annotation.fields for annotation in annotations):
        raise AssessmentError(_("%(name)s holds no annotated field.", name=name))
    return annotations, simulated


def _answer_line(record: dict[str, Any]) -> AnswerLine:
    try:
        return AnswerLine.model_validate(
            record | {"fields": {}} if record.get("skipped") else record
        )
    except ValidationError as error:
        key, *inside = error.errors()[0]["loc"]
    if key == "fields" and inside:
        raise _malformed(inside[0])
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
    words = [span.identified() or [(word, 0) for word in span.words or ()] for span in spans]
    keys = frozenset((str(word).removesuffix(".0"), nth) for span in words for word, nth in span)
    try:
        boxes = tuple(read_box(drawn.box) for span in spans for drawn in span.boxes or ())
    except ValueError:
        raise _malformed(field) from None
    values = entry.values or [span.value or "" for span in spans]
    return FieldRecord(entry.status, keys, tuple(filter(None, values)), boxes)

"""Annotators' JSON Lines files, Blindmark's or KoDocXAI's, or a raw export, read as a study."""

import unicodedata
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from assessment.errors import AssessmentError
from assessment.files.annotation_export import COLUMNS, read_box, read_raw
from assessment.files.grids import MAX_BYTES, check_size, json_records
from assessment.files.tables import fold, is_missing, natural_order, quoted, read_table
from assessment.files.text import decode_named
from assessment.language import gettext as _
from assessment.records import Annotation, AnnotationStudy, Facts, FieldRecord
from assessment.report.methods import participant
from assessment.statistics.field_agreement import standing
from assessment.statistics.spans import STATUSES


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
    annotations: dict[tuple[str, str], Annotation] = {}
    simulated = set()
    for line, record in json_records(text, name=name):
        try:
            annotation = _annotation(record, PurePath(name).stem)
            key = annotation.page, annotation.annotator
            if annotations.setdefault(key, annotation) is not annotation:
                raise AssessmentError(_("page %(page)s occurs twice. Keep one.", page=key[0]))
        except AssessmentError as error:
            raise AssessmentError(
                _("%(name)s, line %(line)d: %(cause)s", name=name, line=line, cause=error)
            ) from None
        if record.get("simulated") is True:
            simulated.add(annotation.annotator)
    if not any(annotation.fields for annotation in annotations.values()):
        raise AssessmentError(_("%(name)s holds no annotated field.", name=name))
    return list(annotations.values()), simulated


def _name(value: object) -> str:
    return unicodedata.normalize("NFC", str(value).strip())


def _annotation(record: dict[str, Any], file_stem: str) -> Annotation:
    page, fields = record.get("doc_id", record.get("page")), record.get("fields")
    skipped = record.get("skipped") is True
    fields = {} if skipped else fields
    if not isinstance(page, str | int) or not isinstance(fields, dict):
        raise AssessmentError(_("a record needs “doc_id” (or “page”) and “fields”."))
    answers = {}
    for field, entry in fields.items():
        try:
            if entry is not None:
                answers[_name(field)] = _answer(entry)
        except (TypeError, ValueError, KeyError, AttributeError):
            raise AssessmentError(
                _(
                    "the field %(field)s needs a list of word numbers in “words” or "
                    "“annotation_ids”, or else a “status” of absent or string_na.",
                    field=field,
                )
            ) from None
    annotator = _name(record.get("annotator") or file_stem)
    return Annotation(page=_name(page), annotator=annotator, fields=answers, skipped=skipped)


def _answer(entry: dict[str, Any]) -> FieldRecord:
    status = {fold(status): status for status in STATUSES}[fold(entry.get("status", "ok"))]
    if status == "absent":
        return FieldRecord(status)
    spans = entry.get("spans", [entry])
    words = frozenset(word for span in spans for word in _words(span))
    drawn = (box for span in spans for box in span.get("boxes") or ())
    boxes = tuple(read_box(box["box"] if isinstance(box, dict) else box) for box in drawn)
    if status == "ok" and not any({"words", "annotation_ids", "boxes"} & set(s) for s in spans):
        raise KeyError("words")
    values = entry.get("values") or [span.get("value") for span in spans]
    values = values if isinstance(values, list) else [values]
    return FieldRecord(status, words, tuple(str(value) for value in values if value), boxes)


def _words(span: dict[str, Any]) -> list[Hashable]:
    """Source ids can repeat on a page, so a word is its id and which occurrence of it is meant."""
    ids = span.get("annotation_ids", span.get("words")) or []
    if not isinstance(ids, list) or not all(map(_is_word, ids)):
        raise TypeError
    occurrences = span.get("annotation_occ") or [0] * len(ids)
    both = zip(ids, occurrences, strict=True)
    return [(_name(word).removesuffix(".0"), int(occurrence)) for word, occurrence in both]


def _is_word(word: object) -> bool:
    return isinstance(word, int | float | str) and not is_missing(str(word))

"""An annotation study's raw export, one row for each field of each revision, and its reader."""

import json
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from pydantic import TypeAdapter

from assessment.files.csv_export import write_csv
from assessment.files.tables import Table, natural_order, to_number, to_truth
from assessment.language import gettext as _
from assessment.records import Annotation, AnnotationStudy, Facts, FieldRecord, SpanRecord
from assessment.statistics.spans import STATUSES, same_answer

COLUMNS = (
    *("page", "annotator", "simulated", "revision", "guideline", "seconds", "skipped", "flagged"),
    *("note", "drafts", "field", "status", "words", "boxes", "values", "same_as_draft"),
)
#: A study with line items, links or corrections has these too.
STRUCTURE = ("group", "spans", "links")
_SPAN = TypeAdapter(SpanRecord)


def raw_csv(study: AnnotationStudy) -> bytes:
    is_flat = not (study.groups or study.link_kinds or study.has_corrections)
    rows = (
        [
            *_revision(annotation, study),
            *_answer(annotation, field),
            *(() if is_flat else _structure(annotation, field, study)),
        ]
        for annotation in study.annotations
        for field in annotation.fields or [""]
    )
    return write_csv(COLUMNS if is_flat else COLUMNS + STRUCTURE, rows)


def read_raw(table: Table) -> AnnotationStudy:
    if "revision" not in table.header:
        cause = _("this is not an annotation study’s raw.csv. Give that, or Blindmark JSONL.")
        raise table.error(cause)
    columns = {name: table.index(name) for name in COLUMNS}
    columns |= {name: table.index(name) for name in STRUCTURE if name in table.header}
    groups: dict[str, str] = {}
    link_kinds = []
    answers: dict[tuple[str, ...], dict[str, FieldRecord]] = {}
    annotations, simulated = [], set()
    for number, cells in enumerate(table.rows):
        row = {name: cells[index] for name, index in columns.items()}
        key = row["page"], row["annotator"], row["revision"]
        if row["field"] in answers.get(key, ()):
            cause = _(
                "the work of %(annotator)s on page %(page)s occurs twice. "
                "Give one export of one study.",
                annotator=row["annotator"],
                page=row["page"],
            )
            raise table.error(cause, row=number)
        try:
            if key not in answers:
                annotations.append(_read_revision(row, answers.setdefault(key, {})))
            if row["field"]:
                answers[key][row["field"]] = _read_answer(row)
        except (ValueError, TypeError):
            raise table.error(_("the row is not as Blindmark exports it."), row=number) from None
        if to_truth(row["simulated"]):
            simulated.add(row["annotator"])
        if row.get("group"):
            groups[row["field"]] = row["group"]
        if row.get("links"):
            link_kinds.append(row["field"])
    return study_of(annotations, simulated, groups, link_kinds)


def study_of(
    annotations: Sequence[Annotation],
    simulated: Iterable[str],
    groups: Mapping[str, str],
    link_kinds: Iterable[str],
    title: str = "",
) -> AnnotationStudy:
    """The study that files describe. `groups` gives each column's group."""
    kinds = list(dict.fromkeys(link_kinds))
    entries = [entry for annotation in annotations for entry in annotation.fields.items()]
    return AnnotationStudy(
        facts=Facts(title=title, simulated=frozenset(simulated)),
        fields=list(dict.fromkeys(name for name, _entry in entries if name not in kinds)),
        annotations=annotations,
        groups={group: [c for c in groups if groups[c] == group] for group in groups.values()},
        link_kinds=kinds,
        has_corrections=any(span.ocr for _name, entry in entries for span in entry.spans),
    )


def _yes(condition: bool) -> str:
    return "yes" if condition else "no"


def _revision(a: Annotation, study: AnnotationStudy) -> list[Hashable]:
    drafts = None if a.drafts is None else "withheld" if a.drafts_withheld else "shown"
    simulated = _yes(a.annotator in study.facts.simulated)
    marks = _yes(a.skipped), _yes(a.flagged), a.note
    return [a.page, a.annotator, simulated, a.revision, a.guideline, a.seconds, *marks, drafts]


def _answer(annotation: Annotation, field: str) -> list[Hashable]:
    if field not in annotation.fields:
        return [None] * 6
    answer, draft = annotation.fields[field], (annotation.drafts or {}).get(field)
    words = " ".join(_word_keys(answer.words))
    lists = (
        json.dumps(part, ensure_ascii=False) if part else None
        for part in (answer.boxes, answer.values)
    )
    return [
        field,
        answer.status,
        words,
        *lists,
        _yes(same_answer(answer, draft) and _same_structure(answer, draft)) if draft else None,
    ]


def _same_structure(a: FieldRecord, b: FieldRecord) -> bool:
    return (a.links, [span.row for span in a.spans]) == (b.links, [span.row for span in b.spans])


def _structure(annotation: Annotation, field: str, study: AnnotationStudy) -> list[Hashable]:
    def plain(span: SpanRecord) -> dict[str, object]:
        parts = span._asdict() | {"words": _word_keys(span.words)}
        return {key: value for key, value in parts.items() if value or value == 0}

    answer = annotation.fields.get(field, FieldRecord("absent"))
    group = next((name for name, columns in study.groups.items() if field in columns), None)
    if field in study.link_kinds:
        links = [list(map(plain, link)) for link in answer.links]
        return [None, None, json.dumps(links, ensure_ascii=False)]
    return [group, json.dumps(list(map(plain, answer.spans)), ensure_ascii=False), None]


def _word_keys(words: Iterable[Hashable]) -> list[str]:
    return natural_order(str(word).replace(" ", "") for word in words)


def _read_revision(row: dict[str, str], fields: dict[str, FieldRecord]) -> Annotation:
    return Annotation(
        page=row["page"],
        annotator=row["annotator"],
        fields=fields,
        revision=int(row["revision"]),
        guideline=int(row["guideline"]),
        seconds=to_number(row["seconds"]),
        skipped=bool(to_truth(row["skipped"])),
        flagged=bool(to_truth(row["flagged"])),
        note=row["note"],
    )


def _read_answer(row: dict[str, str]) -> FieldRecord:
    if row["status"] not in STATUSES:
        raise ValueError
    values = tuple(map(str, json.loads(row["values"] or "[]")))
    boxes = tuple(map(read_box, json.loads(row["boxes"] or "[]")))
    spans = tuple(map(_read_span, json.loads(row.get("spans") or "[]")))
    links = tuple((_read_span(a), _read_span(b)) for a, b in json.loads(row.get("links") or "[]"))
    # pandas makes floats of a column of single words and gaps.
    words = frozenset(row["words"].removesuffix(".0").split())
    return FieldRecord(row["status"], words, values, boxes, spans, links)


def _read_span(given: dict[str, Any]) -> SpanRecord:
    span = _SPAN.validate_python({"words": (), **given})
    return span._replace(boxes=tuple(map(read_box, span.boxes)))


def read_box(edges: Sequence[float]) -> tuple[float, float, float, float]:
    left, top, right, bottom = map(float, edges)
    if not (-1e9 < left <= right < 1e9 and -1e9 < top <= bottom < 1e9):
        raise ValueError
    return left, top, right, bottom

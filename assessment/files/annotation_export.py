"""An annotation study's raw export, one row for each field of each revision, and its reader."""

import json
from collections.abc import Hashable, Sequence

from assessment.files.csv_export import write_csv
from assessment.files.tables import Table, natural_order, to_number
from assessment.language import gettext as _
from assessment.records import Annotation, AnnotationStudy, FieldRecord
from assessment.statistics.spans import STATUSES, same_answer

COLUMNS = (
    *("page", "annotator", "simulated", "revision", "guideline", "seconds", "skipped", "flagged"),
    *("note", "drafts", "field", "status", "words", "boxes", "values", "same_as_draft"),
)


def raw_csv(study: AnnotationStudy) -> bytes:
    rows = (
        [*_revision(annotation, study), *_answer(annotation, field)]
        for annotation in study.annotations
        for field in annotation.fields or [""]
    )
    return write_csv(COLUMNS, rows)


def read_raw(table: Table) -> tuple[list[Annotation], set[str]]:
    """The export's revisions, and who among their annotators is simulated."""
    columns = {name: table.index(name) for name in COLUMNS}
    answers: dict[tuple[str, ...], dict[str, FieldRecord]] = {}
    annotations, simulated = [], set()
    for number, cells in enumerate(table.rows):
        row = {name: cells[index] for name, index in columns.items()}
        key = row["page"], row["annotator"], row["revision"]
        try:
            if key not in answers:
                annotations.append(_read_revision(row, answers.setdefault(key, {})))
            if row["field"]:
                answers[key][row["field"]] = _read_answer(row)
        except (ValueError, TypeError):
            raise table.error(_("the row is not as Blindmark exports it."), row=number) from None
        if row["simulated"] == "yes":
            simulated.add(row["annotator"])
    return annotations, simulated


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
    words = " ".join(natural_order(str(word).replace(" ", "") for word in answer.words))
    lists = (
        json.dumps(part, ensure_ascii=False) if part else None
        for part in (answer.boxes, answer.values)
    )
    return [
        field,
        answer.status,
        words,
        *lists,
        _yes(same_answer(answer, draft)) if draft else None,
    ]


def _read_revision(row: dict[str, str], fields: dict[str, FieldRecord]) -> Annotation:
    return Annotation(
        page=row["page"],
        annotator=row["annotator"],
        fields=fields,
        revision=int(row["revision"]),
        guideline=int(row["guideline"]),
        seconds=to_number(row["seconds"]),
        skipped=row["skipped"] == "yes",
        flagged=row["flagged"] == "yes",
        note=row["note"],
    )


def _read_answer(row: dict[str, str]) -> FieldRecord:
    if row["status"] not in STATUSES:
        raise ValueError
    values = tuple(map(str, json.loads(row["values"] or "[]")))
    boxes = tuple(map(read_box, json.loads(row["boxes"] or "[]")))
    return FieldRecord(row["status"], frozenset(row["words"].split()), values, boxes)


def read_box(edges: Sequence[float]) -> tuple[float, float, float, float]:
    left, top, right, bottom = map(float, edges)
    if not (-1e9 < left <= right < 1e9 and -1e9 < top <= bottom < 1e9):
        raise ValueError
    return left, top, right, bottom

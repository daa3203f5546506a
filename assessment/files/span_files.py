"""Annotators' JSON Lines files, Blindmark's or KoDocXAI's, or a raw export, read as a study."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from pathlib import PurePath

from assessment.errors import AssessmentError
from assessment.files.annotation_export import COLUMNS, read_raw, study_of
from assessment.files.limits import MAX_BYTES, check_size
from assessment.files.span_lines import SpanFile, read_span_lines
from assessment.files.tables import natural_order, quoted, read_table
from assessment.files.text import decode_named
from assessment.language import gettext as _
from assessment.records import AnnotationStudy
from assessment.report.methods import participant
from assessment.statistics.field_agreement import standing


def read_annotations(
    files: Sequence[tuple[str, bytes]], *, encoding: str | None = None
) -> tuple[AnnotationStudy, list[str]]:
    """Read files given as name and content, and say how. One may hold several annotators' work."""
    parts: list[SpanFile] = []
    encodings, stems = set(), set()
    for number, (name, data) in enumerate(files, 1):
        check_size(len(data), MAX_BYTES, name)
        text, used = decode_named(data, name=name, encoding=encoding)
        encodings.add(used)
        stem = unicodedata.normalize("NFC", PurePath(name).stem.strip())
        if _is_table(text):
            parts.append(SpanFile(name, read_raw(read_table(data, name=name, encoding=encoding))))
        else:
            parts.append(
                read_span_lines(text, name, f"{stem} ({number})" if stem in stems else stem)
            )
        stems.add(stem)
    _check_no_copies(files)
    # Gold is made from annotators' answers, so beside theirs it would inflate every figure.
    work = [part for part in parts if not part.is_gold]
    has_pair = len({a.annotator for part in work for a in part.study.annotations}) > 1
    chosen = work if has_pair else parts
    study = _joined(chosen, ", ".join(PurePath(part.name).name for part in parts))
    reading = _reading(study, sorted(encodings))
    if len(chosen) < len(parts) or any(part.had_gold for part in parts):
        reading.append(_("Gold is left out, since it is no annotator's own work."))
    return study, reading


def _is_table(text: str) -> bool:
    header = text.partition("\n")[0]
    return COLUMNS[0] in header and "{" not in header


def _check_no_copies(files: Sequence[tuple[str, bytes]]) -> None:
    for (first, data), (second, other) in combinations(files, 2):
        if data == other:
            raise AssessmentError(
                _(
                    "%(first)s and %(second)s are the same. Give each file once. If two people "
                    "agree throughout, name them under “annotator”.",
                    first=first,
                    second=second,
                )
            )


def _check_comparable(first: SpanFile, second: SpanFile) -> None:
    files = {"first": first.name, "second": second.name}
    own, other = ({(a.page, a.annotator) for a in p.study.annotations} for p in (first, second))
    if twice := own & other:
        page, annotator = min(twice)
        raise AssessmentError(
            _(
                "%(first)s and %(second)s both hold the work of %(annotator)s on page %(page)s. "
                "Give it once or, if these are two people, rename one under “annotator”.",
                annotator=annotator,
                page=page,
                **files,
            )
        )
    for page, numbering in first.numbering.items():
        if second.numbering.get(page, numbering) != numbering:
            raise AssessmentError(
                _(
                    "%(first)s and %(second)s number the words of page %(page)s differently. "
                    "Export both from the same pages, in the same format.",
                    page=page,
                    **files,
                )
            )


def _joined(parts: Sequence[SpanFile], title: str) -> AnnotationStudy:
    for first, second in combinations(parts, 2):
        _check_comparable(first, second)
    studies = [part.study for part in parts]
    annotations = [annotation for study in studies for annotation in study.annotations]
    if len({annotation.annotator for annotation in annotations}) < 2:
        raise AssessmentError(
            _("%(name)s holds one annotator's work. Give a second annotator's file.", name=title)
        )
    simulated = (name for study in studies for name in study.facts.simulated)
    groups = {c: group for study in studies for group, own in study.groups.items() for c in own}
    link_kinds = (kind for study in studies for kind in study.link_kinds)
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

"""The report of an annotation study, or of annotators' files."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from assessment.files.annotation_export import raw_csv
from assessment.language import N_
from assessment.language import gettext as _
from assessment.records import Annotation, AnnotationStudy
from assessment.report import documents, shared_drafts
from assessment.report.charts import Dots
from assessment.report.disputes import differences, disputes_section
from assessment.report.methods import (
    annotation_methods,
    annotation_people,
    participant,
    simulation_notice,
)
from assessment.report.model import Cell, Grid, Report, Section
from assessment.report.opening import opening_of
from assessment.report.structure import structure_section
from assessment.report.workflow import drafts_section, time_section
from assessment.statistics.estimates import mean
from assessment.statistics.field_agreement import (
    ByPage,
    between_annotators,
    field_agreement,
    presence,
    shared_pages,
    span_agreement,
    standing,
)
from assessment.statistics.figures import JUDGMENTS, PAGES, Figure
from assessment.statistics.intervals import clipped
from assessment.statistics.kappa import pairs
from assessment.statistics.shares import share
from assessment.statistics.spans import is_present, same_answer
from assessment.statistics.values import value_norm

_MEASURES = {
    "kappa": N_("Presence κ"),
    "presence_agreement": N_("Presence agreement"),
    "status_agreement": N_("Status agreement"),
    "exact_span": N_("Exact span"),
    "span_jaccard": N_("Span Jaccard"),
    "string_match": N_("String match"),
    "box_iou": N_("Box IoU"),
}
# These are left out of a table when no page has what they measure.
_OPTIONAL = ("string_match", "box_iou")


def annotation_report(study: AnnotationStudy) -> Report:
    current = standing(study.annotations)
    shared = {field: shared_pages(current, field) for field in study.fields}
    agreement = _agreement_section(study, shared)
    agreement.add(_contents(study, current))
    drafted = _shared_drafts_section(study, shared, current)
    structure, disputes = structure_section(study, current), disputes_section(study, shared)
    sections = [
        agreement,
        structure,
        drafted,
        _stages_section(study, shared),
        drafts_section(study, current),
        time_section(study, current),
        disputes,
    ]
    for section in sections if study.of_documents else ():
        section.blocks = list(map(documents.in_documents, section.blocks))
    findings = [finding for section in sections for finding in section.findings]
    opening = opening_of(
        " ".join(agreement.findings + drafted.findings),
        agreement if study.annotations else None,
        agreement=[*disputes.findings, *structure.findings],
        people=annotation_people(study, current),
    )
    return Report(
        title=study.facts.title,
        headcount=_("Annotators: %(count)d.", count=len({a.annotator for a in current})),
        notices=simulation_notice(study.facts, {a.annotator for a in study.annotations}),
        opening=opening,
        findings=findings,
        sections=[s for s in sections if s.blocks or s.omissions] if study.annotations else [],
        methods=annotation_methods(study, current),
        raw=lambda: raw_csv(study),
    )


def _measures_grid(
    key: str,
    title: str,
    headings: list[str],
    rows: Mapping[tuple[str, ...], dict[str, Figure]],
    note: str,
) -> Grid:
    measures = [
        measure
        for measure in _MEASURES
        if any(
            measure in row and (row[measure].n or measure not in _OPTIONAL) for row in rows.values()
        )
    ]
    cells: list[list[Cell]] = [
        [*labels, *(row[m] for m in measures)] for labels, row in rows.items()
    ]
    columns = [*headings, *(_(_MEASURES[measure]) for measure in measures)]
    return Grid(key, title, columns, cells, note, len(headings))


def _agreement_section(study: AnnotationStudy, shared: Mapping[str, ByPage]) -> Section:
    section = Section(_("Agreement between annotators"))
    figures = {field: field_agreement(pages) for field, pages in shared.items()}
    note = _(
        "κ is Cohen's between two annotators and Fleiss' among more. Spans are sets of words, "
        "compared on the pages where both found the field."
    )
    rows: dict[tuple[str, ...], dict[str, Figure]] = {
        (field,): row for field, row in figures.items()
    }
    section.add(_measures_grid("fields", _("Agreement on each field"), [_("Field")], rows, note))
    jaccard = {f: row["span_jaccard"] for f, row in figures.items() if row["span_jaccard"].n}
    title = _("Overlap of the annotators' spans")
    section.add(
        Dots("span-jaccard", title, _("Span Jaccard"), list(jaccard.items()), include=(0, 1))
    )
    section.add(_pairs(study, shared))
    pages = len({page for by_page in shared.values() for page in by_page})
    if pages:
        # First, since span Jaccard is blind to a field that only one of them found.
        section.findings.append(differences(shared))
    else:
        section.findings.append(_("No page has two annotators yet, so agreement is undefined."))
    if jaccard:
        section.findings.append(
            _weakest_field(figures, list(jaccard), documents.counted(study, pages))
        )
    return section


def _weakest_field(
    figures: Mapping[str, Mapping[str, Figure]], fields: list[str], pages: str
) -> str:
    """A field is called the lowest only where another is higher, as the figures are printed."""
    values = {field: round(figures[field]["span_jaccard"].value or 0, 3) for field in fields}
    worst = min(fields, key=values.__getitem__)
    if values[worst] == max(values.values()):
        return _(
            "On the %(pages)s with two or more annotators, span Jaccard is %(jaccard).3f for every "
            "field, counting only where both found it.",
            pages=pages,
            jaccard=values[worst],
        )
    return _(
        "On the %(pages)s with two or more annotators, span Jaccard is lowest for "
        "%(field)s, %(jaccard)s, whose status agreement is %(status)s.",
        pages=pages,
        field=worst,
        jaccard=figures[worst]["span_jaccard"],
        status=figures[worst]["status_agreement"],
    )


def _pairs(study: AnnotationStudy, shared: Mapping[str, ByPage]) -> Grid:
    rows: dict[tuple[str, ...], dict[str, Figure]] = {}
    for field, pages in shared.items():
        if len(every_pair := list(pairs(presence(pages)))) < 2:
            continue
        for pair in every_pair:
            both = {
                page: {annotator: answers[annotator] for annotator in pair.raters}
                for page, answers in pages.items()
                if answers.keys() >= set(pair.raters)
            }
            if both:
                names = (participant(annotator, study.facts) for annotator in pair.raters)
                rows[field, *names] = field_agreement(both)
    headings = [_("Field"), _("Annotator"), _("Other annotator")]
    return _measures_grid("pairs", _("Agreement of each pair"), headings, rows, _("κ is Cohen's."))


def _contents(study: AnnotationStudy, current: Sequence[Annotation]) -> Grid:
    """The descriptive half of the paper's table."""
    unit = PAGES if study.gold else JUDGMENTS
    rows: list[list[Cell]] = []
    for field in study.fields:
        given = [(j.page, j.fields[field]) for j in study.gold or current if field in j.fields]
        found = [(page, answer) for page, answer in given if is_present(answer)]
        read = [(page, answer) for page, answer in found if answer.values and answer.status == "ok"]
        lengths = [len(value_norm("".join(answer.values))) for _page, answer in read]
        words = [len(answer.words) + len(answer.boxes) for _page, answer in found]
        rows.append(
            [
                field,
                len(found),
                len(given) - len(found),
                sum(answer.status == "string_na" for _page, answer in found),
                share([not is_present(a) for _page, a in given], [p for p, _a in given], unit),
                _mean_count(lengths, [p for p, _a in read], unit) if read else None,
                _mean_count(words, [p for p, _a in found], unit),
            ]
        )
    columns = [_("Field"), _("Present"), _("Absent"), _("Unreadable"), _("Absence rate")]
    columns += [_("Mean characters"), _("Mean words")]
    note = _("Counted in the gold.") if study.gold else _("Counted in all annotators' judgments.")
    return Grid("contents", _("What the fields hold"), columns, rows, note)


def _mean_count(counts: Sequence[int], pages: Sequence[str], unit: str) -> Figure:
    return replace(clipped(mean(counts, pages, unit), (0, math.inf)), decimals=1)


def _shared_drafts_section(
    study: AnnotationStudy, shared: Mapping[str, ByPage], current: Sequence[Annotation]
) -> Section:
    section = Section(_("Agreement with and without drafts"))
    if split := shared_drafts.split_by_draft(shared, current):
        note = _(
            "Two annotators who accept the same draft agree. Without: it was withheld, there was "
            "none yet, or the work was imported."
        )
        rows = shared_drafts.agreement_rows(split)
        headings = [_("Field"), _("Documents") if study.of_documents else _("Pages")]
        title = _("Agreement with and without a shared draft")
        section.add(_measures_grid("shared-drafts", title, headings, rows, note))
        section.findings.append(shared_drafts.finding(split))
    return section


def _stages_section(study: AnnotationStudy, shared: Mapping[str, ByPage]) -> Section:
    """KoDocXAI's Table 4. Each stage is measured on the same pages as the one before it."""
    section = Section(_("Before and after"))
    rows: dict[tuple[str, ...], dict[str, Figure]] = {}
    for old, new in pairwise(sorted({annotation.guideline for annotation in study.annotations})):
        then, now = (standing(a for a in study.annotations if a.guideline <= v) for v in (old, new))
        for field in study.fields:
            before, after = shared_pages(then, field), shared_pages(now, field)
            # Someone who came to the page later has no answer from before.
            same = {
                page: {annotator: after[page][annotator] for annotator in by}
                for page, by in before.items()
                if by.keys() <= after.get(page, {}).keys()
            }
            if any(before[page] != by for page, by in same.items()):
                for stage, pages in (
                    (_("Before guideline %(n)d", n=new), before),
                    (_("After guideline %(n)d", n=new), same),
                ):
                    rows[field, stage] = span_agreement(
                        between_annotators({p: pages[p] for p in same})
                    )
    note = _("Only fields in which an answer changed, on the pages shared before the change.")
    headings = [_("Field"), _("Stage")]
    section.add(_measures_grid("guidelines", _("Guideline changes"), headings, rows, note))

    if not any(gold.adjudicated for gold in study.gold):
        return section
    gold, rows = {gold.page: gold.fields for gold in study.gold}, {}
    for field in study.fields:
        settled = {page: by for page, by in shared[field].items() if field in gold.get(page, ())}
        against_gold = [
            [(a, gold[page][field]) for a in by.values()] for page, by in settled.items()
        ]
        if not all(same_answer(*pair) for page in against_gold for pair in page):
            rows[field, _("Before adjudication")] = span_agreement(between_annotators(settled))
            rows[field, _("After adjudication")] = span_agreement(against_gold)
    note = _(
        "Only fields in which the gold differs from an answer, on the shared pages that have gold. "
        "Before: the annotators against each other. After: each annotator against the gold."
    )
    section.add(_measures_grid("adjudication", _("Adjudication"), headings, rows, note))
    return section

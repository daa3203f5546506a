"""The section that lists the pages on which annotators differed or had doubts."""

from collections.abc import Iterator, Mapping
from itertools import combinations

from assessment.language import gettext as _
from assessment.language import ngettext
from assessment.records import AnnotationStudy, FieldRecord
from assessment.report.documents import heading
from assessment.report.methods import participant
from assessment.report.model import Cell, Grid, Link, Section
from assessment.statistics.field_agreement import ByPage
from assessment.statistics.spans import same_answer, span_jaccard

_Named = tuple[str, FieldRecord]


def disputes_section(study: AnnotationStudy, shared: Mapping[str, ByPage]) -> Section:
    section = Section(_("Documents to look at") if study.of_documents else _("Pages to look at"))

    def link(page: str) -> Cell:
        return Link(page, study.links[page]) if page in study.links else page

    marked = {
        (a.page, a.annotator, a.skipped, a.note): a
        for a in study.annotations
        if a.flagged or a.skipped
    }
    rows: list[list[Cell]] = [
        [
            link(a.page),
            participant(a.annotator, study.facts),
            _("skipped") if a.skipped else _("flagged"),
            a.note or None,
        ]
        for _key, a in sorted(marked.items())
    ]
    note = _(
        "High agreement does not prove the rules right: annotators who share a guideline can "
        "share a mistake. These are the pages that gave them pause."
    )
    columns = [heading(study), _("Annotator"), _("Mark"), _("Note")]
    section.add(Grid("flags", _("Flagged and skipped pages"), columns, rows, note))
    disputes = sorted(_disputes(shared), key=lambda dispute: dispute[0])
    rows = [
        [
            link(page),
            field,
            _difference(a[1], b[1]),
            *(f"{participant(name, study.facts)}: {_describe(answer)}" for name, answer in (a, b)),
        ]
        for page, field, a, b in disputes
    ]
    columns = [heading(study), _("Field"), _("Difference"), _("One answer"), _("Other answer")]
    section.add(Grid("disagreements", _("Disagreements"), columns, rows, labels=2))
    if flagged := len({a.page for a in marked.values() if a.flagged}):
        section.findings.append(
            _(
                "Pages flagged: %(n)d. Read their notes: agreement does not prove the rules right.",
                n=flagged,
            )
        )
    return section


def differences(shared: Mapping[str, ByPage]) -> str:
    """Of every kind: in status, span or text."""
    return _(
        "The annotators differ on %(n)d of the %(total)d fields that they share.",
        n=len({(page, field) for page, field, _a, _b in _disputes(shared)}),
        total=sum(map(len, shared.values())),
    )


def _disputes(shared: Mapping[str, ByPage]) -> Iterator[tuple[str, str, _Named, _Named]]:
    for field, pages in shared.items():
        for page, answers in pages.items():
            for a, b in combinations(answers.items(), 2):
                if not same_answer(a[1], b[1]):
                    yield page, field, a, b


def _difference(a: FieldRecord, b: FieldRecord) -> str:
    if a.status != b.status:
        return _("status")
    return _("text") if span_jaccard(a, b) == 1 else _("span")


def _describe(answer: FieldRecord) -> str:
    if answer.status == "absent":
        return _("absent")
    size = len(answer.words) + len(answer.boxes)
    text = " | ".join(answer.values) or ngettext("%(num)d word", "%(num)d words", size)
    return text if answer.status == "ok" else _("%(text)s (unreadable)", text=text)

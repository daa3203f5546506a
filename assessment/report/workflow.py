"""The sections on how annotators worked: what the drafts did, and how long a page took."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from assessment.files.tables import natural_order
from assessment.language import gettext as _
from assessment.records import Annotation, AnnotationStudy, FieldRecord
from assessment.report.methods import participant
from assessment.report.model import Cell, Grid, Section
from assessment.statistics.figures import JUDGMENTS, PAGES, Figure
from assessment.statistics.shares import quantile, share, share_difference
from assessment.statistics.spans import exact_span, is_present, same_answer, string_match

_NO_DRAFT = FieldRecord("absent")


def drafts_section(study: AnnotationStudy, current: Sequence[Annotation]) -> Section:
    section = Section(_("Drafts"))
    drafted = [annotation for annotation in current if annotation.drafts is not None]
    if not drafted:
        return section
    # A field that no rule or model was meant to draft is no failure of the drafts.
    covered = [f for f in study.fields if any(f in (a.drafts or ()) for a in drafted)]
    scopes = {field: [field] for field in covered} | {_("All fields"): covered}
    if study.gold:
        section.add(
            Grid(
                "draft-accuracy",
                _("Drafts against the gold"),
                [_("Field"), _("Accuracy"), _("Detection precision"), _("Detection recall")],
                [[name, *_accuracy(study, drafted, fields)] for name, fields in scopes.items()],
                _("Accuracy is the share of readable gold values that the draft got right."),
            )
        )
    figures = {name: _acceptance(drafted, fields) for name, fields in scopes.items()}
    section.add(
        Grid(
            "draft-acceptance",
            _("Acceptance and anchoring"),
            [_("Field"), _("Accepted when shown"), _("Matched when withheld"), _("Anchoring")],
            [[name, *row] for name, row in figures.items()],
            _(
                "Of drafts that propose a span, the share that equals the annotator's answer. "
                "Anchoring is how much likelier that is when the draft was shown."
            ),
        )
    )
    accepted, _matched, anchoring = figures[_("All fields")]
    if accepted and accepted.n:
        said = _("Annotators accepted %(share)s of the drafts that they saw.", share=accepted)
        if anchoring and anchoring.value is not None:
            said += " " + _(
                "Against withheld drafts the difference is %(change)s.", change=anchoring
            )
        section.findings.append(said)
    return section


def _share(outcomes: Sequence[tuple[str, bool]], unit: str) -> Figure:
    return share([hit for _page, hit in outcomes], [page for page, _hit in outcomes], unit)


def _accuracy(study: AnnotationStudy, drafted: list[Annotation], fields: list[str]) -> list[Figure]:
    drafts = {annotation.page: annotation.drafts or {} for annotation in drafted}
    cases = [
        (gold.page, drafts[gold.page].get(field, _NO_DRAFT), gold.fields[field])
        for gold in study.gold
        for field in fields
        if gold.page in drafts and field in gold.fields
    ]

    def is_right(draft: FieldRecord, gold: FieldRecord) -> bool:
        by_text = string_match(draft, gold)
        return bool(exact_span(draft, gold)) if by_text is None else by_text

    unit = PAGES if len(fields) == 1 else JUDGMENTS
    return [
        _share([(page, is_right(d, gold)) for page, d, gold in cases if gold.status == "ok"], unit),
        _share([(page, is_present(gold)) for page, d, gold in cases if is_present(d)], unit),
        _share([(page, is_present(d)) for page, d, gold in cases if is_present(gold)], unit),
    ]


def _acceptance(drafted: list[Annotation], fields: list[str]) -> list[Figure | None]:
    cases = [
        (a.page, same_answer(draft, a.fields[field]), not a.drafts_withheld)
        for a in drafted
        for field, draft in (a.drafts or {}).items()
        if field in fields and field in a.fields and is_present(draft)
    ]
    accepted = _share([(page, hit) for page, hit, shown in cases if shown], JUDGMENTS)
    withheld = [(page, hit) for page, hit, shown in cases if not shown]
    if not withheld:
        return [accepted, None, None]
    pages, hits, seen = zip(*cases, strict=True)
    anchoring = share_difference(hits, seen, pages, JUDGMENTS)
    return [accepted, _share(withheld, JUDGMENTS), anchoring]


def time_section(study: AnnotationStudy, current: Sequence[Annotation]) -> Section:
    section = Section(_("Time"))
    spent: defaultdict[tuple[str, str], float] = defaultdict(float)
    for annotation in study.annotations:
        if annotation.seconds is not None:
            spent[annotation.page, annotation.annotator] += annotation.seconds
    timed = [a for a in current if (a.page, a.annotator) in spent]
    if not timed:
        return section
    groups = {
        participant(annotator, study.facts): [a for a in timed if a.annotator == annotator]
        for annotator in natural_order(a.annotator for a in timed)
    }
    if any(a.drafts_withheld for a in timed):
        groups[_("Drafts shown")] = [a for a in timed if a.drafts and not a.drafts_withheld]
        groups[_("Drafts withheld")] = [a for a in timed if a.drafts_withheld]
    groups[_("All")] = timed
    rows: list[list[Cell]] = []
    for name, group in groups.items():
        seconds, pages = [spent[a.page, a.annotator] for a in group], [a.page for a in group]
        quartiles = (quantile(seconds, pages, JUDGMENTS, at=at) for at in (0.25, 0.5, 0.75))
        rows.append([name, *(replace(figure, decimals=1) for figure in quartiles)])
    columns = [_("Annotator"), _("Lower quartile"), _("Median"), _("Upper quartile")]
    title = _("Seconds a document") if study.of_documents else _("Seconds a page")
    section.add(Grid("time", title, columns, rows, _("Revisions are included.")))
    return section

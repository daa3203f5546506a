"""The section on line items, links and corrected text. A flat study has none."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from assessment.language import N_
from assessment.language import gettext as _
from assessment.records import Annotation, AnnotationStudy
from assessment.report.documents import heading
from assessment.report.methods import participant
from assessment.report.model import Cell, Grid, Link, Section
from assessment.report.shared_drafts import times_seen
from assessment.statistics.structure import (
    Fields,
    PagePairs,
    annotator_pairs,
    link_agreement,
    link_tally,
    match_rows,
    ocr_error_rate,
    row_agreement,
    text_agreement,
)


def structure_section(study: AnnotationStudy, current: Sequence[Annotation]) -> Section:
    section = Section(_("Line items, links and text"))
    if not (study.groups or study.link_kinds or study.has_corrections):
        return section
    stages = {N_("Between annotators"): annotator_pairs(current)}
    if any(gold.adjudicated for gold in study.gold):
        answers = _by_page(current)
        stages[N_("Against the gold")] = [
            [(annotation.fields, gold.fields) for annotation in answers[gold.page]]
            for gold in study.gold
            if len(answers[gold.page]) > 1
        ]
    _add_rows(section, study, current, stages)
    _add_links(section, study, current, stages)
    if study.has_corrections:
        _add_text(section, study, current, stages["Between annotators"])
    columns = [heading(study), _("Line items or links"), _("Annotator"), _("Other annotator")]
    columns += [_("The same"), _("Only one's")]
    note = _("Counted in cells for line items, and in links for links.")
    title, rows = _("Disagreements on line items and links"), list(_disputes(study, current))
    section.add(Grid("structure-disagreements", title, columns, rows, note, labels=4))
    return section


def _by_page(current: Sequence[Annotation]) -> dict[str, list[Annotation]]:
    pages = defaultdict(list)
    for annotation in current:
        pages[annotation.page].append(annotation)
    return pages


def _by_draft(current: Sequence[Annotation], names: Sequence[str]) -> dict[str, PagePairs]:
    """The pairs with and without a shared draft of these names, if any page had one."""
    seen = times_seen(current)
    drafted = {a.page for a in current if any(seen[a.page, name] > 1 for name in names)}
    if not drafted:
        return {}
    return {
        N_("With a draft"): annotator_pairs(a for a in current if a.page in drafted),
        N_("Without a draft"): annotator_pairs(a for a in current if a.page not in drafted),
    }


def _add_rows(
    section: Section,
    study: AnnotationStudy,
    current: Sequence[Annotation],
    stages: dict[str, PagePairs],
) -> None:
    groups: list[list[Cell]] = []
    by_column: list[list[Cell]] = []
    for group, columns in study.groups.items():
        results = [row_agreement(pages, columns) for pages in stages.values()]
        for stage, (figures, _columns) in zip(stages, results, strict=True):
            groups.append([group, _(stage), *figures.values()])
        for stage, pages in _by_draft(current, columns).items():
            groups.append([group, _(stage), *row_agreement(pages, columns)[0].values()])
        by_column += [[group, name, *(of[name] for _all, of in results)] for name in columns]
        if (figure := results[0][0]["cell_f1"]).value is not None:
            said = _("On the line items “%(name)s”, cell F1 is %(f1)s.", name=group, f1=figure)
            section.findings.append(said)
    note = _(
        "Rows are paired by optimal assignment, so that as many cells as possible agree. A cell "
        "agrees if the paired row has the same words in the same column, and a row if all its "
        "cells do. F1 is pooled over the pages with two or more annotators."
    )
    headings = [_("Line items"), _("Stage"), _("Cell F1"), _("Row F1"), _("Same number of rows")]
    section.add(Grid("rows", _("Agreement on line items"), headings, groups, note, labels=2))
    headings = [_("Line items"), _("Column"), *map(_, stages)]
    section.add(Grid("columns", _("Cell F1 of each column"), headings, by_column, labels=2))


def _add_links(
    section: Section,
    study: AnnotationStudy,
    current: Sequence[Annotation],
    stages: dict[str, PagePairs],
) -> None:
    rows: list[list[Cell]] = []
    for name in study.link_kinds:
        own = stages | _by_draft(current, [name])
        results = {stage: link_agreement(pages, name) for stage, pages in own.items()}
        rows += [[name, _(stage), *figures.values()] for stage, figures in results.items()]
        if (figure := results["Between annotators"]["link_f1"]).value is not None:
            section.findings.append(
                _("On the links “%(name)s”, F1 is %(f1)s.", name=name, f1=figure)
            )
    note = _(
        "Two links agree if they run the same way between the same spans. The second figure leaves "
        "out the links with an end that the other person did not mark."
    )
    headings = [_("Links"), _("Stage"), _("Link F1"), _("Link F1 on shared spans")]
    section.add(Grid("links", _("Agreement on links"), headings, rows, note, labels=2))


def _add_text(
    section: Section, study: AnnotationStudy, current: Sequence[Annotation], pairs: PagePairs
) -> None:
    answers: list[list[Fields]] = [[gold.fields] for gold in study.gold]
    answers = answers or [[a.fields for a in page] for page in _by_page(current).values()]
    scopes = [*((name, [name]) for name in study.fields), (_("All fields"), study.fields)]
    figures = [(text_agreement(pairs, own), ocr_error_rate(answers, own)) for _name, own in scopes]
    rows: list[list[Cell]] = [[n, *own] for (n, _own), own in zip(scopes, figures, strict=True)]
    note = _(
        "Edits over characters, pooled over the pages. Between annotators, each is the other's "
        "reference in turn, on the values that both marked alike. The OCR is measured against the "
        "gold or, until there is some, against the annotators' work."
    )
    headings = [_("Field"), _("Between annotators"), _("Of the OCR")]
    section.add(Grid("text", _("Character error rate"), headings, rows, note))
    if (between := figures[-1][0]).value is not None:
        said = _("The annotators' texts differ in %(rate)s of their characters.", rate=between)
        section.findings.append(said)


def _disputes(study: AnnotationStudy, current: Sequence[Annotation]) -> Iterator[list[Cell]]:
    for page, annotations in _by_page(current).items():
        shown = Link(page, study.links[page]) if page in study.links else page
        for a, b in combinations(annotations, 2):
            names = [participant(one.annotator, study.facts) for one in (a, b)]
            for name, agreeing, total in _tallies(study, a.fields, b.fields):
                if agreeing < total:
                    yield [shown, name, *names, agreeing // 2, total - agreeing]


def _tallies(study: AnnotationStudy, a: Fields, b: Fields) -> Iterator[tuple[str, int, int]]:
    """How many of both annotators' cells or links agree, and how many there are."""
    decided = a.keys() & b.keys()
    for group, columns in study.groups.items():
        if decided.issuperset(columns):
            match = match_rows(a, b, columns)
            yield group, 2 * match.same_cells.total(), match.cells.total()
    for name in filter(decided.__contains__, study.link_kinds):
        agreeing, total = link_tally(a, b, name)
        yield name, int(agreeing), int(total)

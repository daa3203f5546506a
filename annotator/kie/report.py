"""A KIE run's tables as the sections of a report."""

from dataclasses import replace
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.kie.cells import SeedContrast, Table
from annotator.kie.results import figures_csv, tables_of
from annotator.kie.stored import FieldsSummary
from annotator.pages.tables import Page
from annotator.runs.tables import Run, RunPage
from assessment.language import N_
from assessment.language import gettext as _
from assessment.report.model import Cell, Grid, Section
from assessment.report.terms import Term

raw_csv = figures_csv

_SECTIONS = {
    N_("The model on these pages"): ("extraction",),
    N_("Plausibility"): ("plausibility", "rationales", "plausibility_contrasts"),
    N_("Faithfulness"): ("faithfulness", "faithfulness_contrasts"),
    N_("Modalities and cases"): ("modalities", "correctness", "divergence", "skipped", "corpus"),
}
_VERDICTS: dict[bool | None, str] = {True: N_("right"), False: N_("wrong")}


def figures(session: Session, run: Run) -> dict[str, Any]:
    return {table.key: table.as_json() for table in tables_of(session, run)}


def sections(session: Session, run: Run, *, site: str, whole: bool) -> list[Section]:
    tables = {table.key: table for table in tables_of(session, run)}
    pages = f"{site.rstrip('/')}/kie/runs/{run.id}/pages"
    found = []
    for heading, keys in _SECTIONS.items():
        found.append(section := Section(_(heading)))
        for table in (tables[key] for key in keys if key in tables):
            section.add(table.grid(pages))
            if table.key.endswith("_contrasts"):
                section.add(_agreeing_seeds(table))
    if tables:
        found[0].findings.append(
            _(
                "The metrics explain the gold span. Figures are means, ± the standard deviation "
                "over seeds where there are several; n is the number of cases for one seed."
            )
        )
    if whole:
        found[0].add(_predictions(session, run))
    return found


def _agreeing_seeds(table: Table) -> Grid:
    def count(cell: object) -> object:
        if not isinstance(cell, SeedContrast):
            return cell
        return f"{cell.agreeing}/{len(cell.by_seed)}" if len(cell.by_seed) > 1 else None

    rows = [{key: count(cell) for key, cell in row.items()} for row in table.rows]
    title = _("%(title)s: seeds that give the same sign", title=table.title)
    return replace(Table(f"{table.key}_seeds", title, "", rows).grid(), detail=True)


def _predictions(session: Session, run: Run) -> Grid:
    query = select(Page.name, RunPage.summary).join(RunPage).where(RunPage.run_id == run.id)
    rows: list[list[Cell]] = []
    for name, summary in session.execute(query.order_by(Page.id)):
        for field, shown in summary.read(FieldsSummary).fields.items():
            verdict = _VERDICTS.get(shown.correct)
            rows.append([name, field, shown.value or None, verdict and Term(_(verdict), verdict)])
    columns = [Term(_("Page"), "page"), Term(_("Field"), "field"), Term(_("Value"), "value")]
    columns.append(Term(_("Prediction"), "prediction"))
    return Grid("predictions", _("Predictions"), columns, rows, labels=2, detail=True)

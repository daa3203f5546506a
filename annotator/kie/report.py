"""A KIE run's tables as the sections of a report."""

from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.kie.gold import outdated_pages
from annotator.kie.grids import SeedContrast
from annotator.kie.results import grids_of
from annotator.kie.stored import FieldsSummary
from annotator.pages.tables import Page
from annotator.runs.tables import Run, RunPage
from assessment.language import N_
from assessment.language import gettext as _
from assessment.report.model import Cell, Grid, Section
from assessment.report.terms import Term

_SECTIONS = {
    N_("The model on these pages"): ("extraction",),
    N_("Plausibility"): ("plausibility", "rationales", "plausibility_contrasts"),
    N_("Faithfulness"): ("faithfulness", "faithfulness_contrasts"),
    N_("Modalities and cases"): ("modalities", "correctness", "divergence", "skipped", "corpus"),
}
_VERDICTS: dict[bool | None, str] = {True: N_("right"), False: N_("wrong")}


def sections(session: Session, run: Run, *, site: str, whole: bool) -> list[Section]:
    grids = {grid.key: grid for grid in grids_of(session, run, site)}
    found = [Section(_(heading)) for heading in _SECTIONS]
    for section, keys in zip(found, _SECTIONS.values(), strict=True):
        for key in filter(grids.get, keys):
            section.add(grids[key])
            if key.endswith("_contrasts"):
                section.add(_agreeing_seeds(grids[key]))
    if grids:
        found[0].findings.append(
            _(
                "The metrics explain the gold span. Figures are means, ± the standard deviation "
                "over seeds where there are several; n is the number of cases for one seed."
            )
        )
    if whole:
        found[0].add(_predictions(session, run))
    return found


def notices(session: Session, run: Run) -> list[str]:
    count = outdated_pages(session, run)
    said = _(
        "The figures use the gold as it was when the run began. Pages whose gold has since been "
        "changed or reopened: %(count)d. A new run measures against the present gold.",
        count=count,
    )
    return [said] if count else []


def _agreeing_seeds(grid: Grid) -> Grid:
    def count(cell: Cell) -> Cell:
        if not isinstance(cell, SeedContrast):
            return cell
        agreeing = sum(each * (cell.value or 0) > 0 for each in cell.by_seed)
        return f"{agreeing}/{len(cell.by_seed)}" if len(cell.by_seed) > 1 else None

    rows = [list(map(count, row)) for row in grid.rows]
    title = _("%(title)s: seeds that give the same sign", title=grid.title)
    return replace(grid, key=f"{grid.key}_seeds", title=title, note="", rows=rows, detail=True)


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

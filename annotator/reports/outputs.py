"""What the pages show or send of a report, as plain values that can cross between processes."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy.orm import Session

from annotator.core.home import Home
from annotator.core.side_process import Result
from annotator.reports.operations import export_report, study_report
from annotator.studies.tables import Study
from annotator.web.report_pages import ExportChoice, ShownReport
from assessment.report.formats import render

if TYPE_CHECKING:
    from assessment import Analysis


def study_page(session: Session, study: Study, *, site: str) -> ShownReport:
    return ShownReport.of(study_report(session, study, site=site))


def study_file(session: Session, study: Study, *, chosen: ExportChoice) -> bytes:
    [content] = export_report(session, study, [chosen.extension], chosen.only)
    session.commit()
    return content


def in_own_session(
    task: Callable[[Session, Study], Result], root: Path, url: str | None, actor: str, study_id: int
) -> Result:
    with Home(root, url) as home, home.session(actor) as session:
        return task(session, session.get_one(Study, study_id))


def upload_output(
    analyse: Callable[[], "Analysis"], chosen: ExportChoice | None
) -> ShownReport | bytes:
    report = analyse().report()
    return (
        render(report.only(chosen.only), chosen.extension)
        if chosen
        else ShownReport.of(report, "upload")
    )

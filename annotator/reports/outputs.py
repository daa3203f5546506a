"""What the pages show or send of a report, as plain values that can cross between processes."""

from collections.abc import Callable
from pathlib import Path

from sqlalchemy.orm import Session

from annotator.core.home import Home
from annotator.core.side_process import Result
from annotator.reports.keeping import find, is_kept, kept
from annotator.reports.operations import current_report, export_report
from annotator.studies.tables import Study
from annotator.web.report_pages import ExportChoice, ShownReport


def study_page(session: Session, study: Study, *, site: str) -> ShownReport:
    def page() -> ShownReport:
        return ShownReport.of(current_report(session, study, site=site))

    return kept(session, study, "page", page) if is_kept(session, study) else page()


def kept_page(session: Session, study: Study) -> ShownReport | None:
    page: ShownReport | None = find(session, study, "page")
    return page


def study_file(session: Session, study: Study, *, chosen: ExportChoice) -> bytes:
    [content] = export_report(session, study, [chosen.extension], chosen.only)
    session.commit()
    return content


def in_own_session(
    task: Callable[[Session, Study], Result], root: Path, url: str | None, actor: str, study_id: int
) -> Result:
    with Home(root, url) as home, home.session(actor) as session:
        return task(session, session.get_one(Study, study_id))

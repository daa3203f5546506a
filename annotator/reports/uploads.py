"""The report of uploaded files. A process that only makes this imports no database."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from annotator.web.report_pages import ExportChoice, ShownReport
from assessment.report.formats import render

if TYPE_CHECKING:
    from assessment.analysis import Analysis, Upload


def upload_output(
    analyse: Callable[..., "Analysis"], uploads: list["Upload"], chosen: ExportChoice | None
) -> ShownReport | bytes:
    """Empties `uploads` once they are read, since the report needs their memory."""
    analysis = analyse(*uploads)
    uploads.clear()
    report = analysis.report()
    if chosen:
        return render(report.only(chosen.only), chosen.extension)
    return ShownReport.of(report, "upload")

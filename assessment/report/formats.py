"""The formats in which a report can be saved. Each writer is imported only when it is used."""

import io
import re
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

from assessment.errors import AssessmentError
from assessment.kinds import Kinds
from assessment.language import gettext as _
from assessment.report.model import Report

#: By file extension. A file whose name ends in `raw.csv` gets the raw export.
FORMATS = Kinds[Callable[[Report], bytes]](
    {
        "html": "assessment.report.html:write_html",
        "xlsx": "assessment.report.workbook:write_xlsx",
        "raw.csv": "assessment.report.formats:write_raw",
        "csv": "assessment.report.data:write_figures_csv",
        "json": "assessment.report.data:write_json",
        "tex": "assessment.report.latex:write_latex",
        "R": "assessment.report.formats:write_script",
        "svg": "assessment.report.plots:write_svg",
        "pdf": "assessment.report.plots:write_pdf",
        "zip": "assessment.report.formats:write_zip",
    }
)


def render(report: Report, extension: str) -> bytes:
    return FORMATS.load(extension)(report)


def formats_of(report: Report) -> list[str]:
    """Those in which this report has something to say."""
    lacking = [] if report.plots else ["svg", "pdf"]
    lacking += [] if report.script else ["R"]
    return [extension for extension in FORMATS if extension not in lacking]


def format_of(path: Path) -> str:
    for extension in FORMATS:
        if re.search(rf"(^|[._-]){re.escape(extension)}$", path.name, re.IGNORECASE):
            return extension
    raise AssessmentError(
        _("%(name)s: the name must end in one of %(ends)s.", name=path, ends=", ".join(FORMATS))
    )


def save(report: Report, paths: Sequence[Path]) -> None:
    """Render everything before writing anything, so that a wrong name leaves no half result."""
    contents = [render(report, format_of(path)) for path in paths]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)


def write_raw(report: Report) -> bytes:
    return report.raw()


def write_script(report: Report) -> bytes:
    if report.script is None:
        raise AssessmentError(_("This report has no fitted comparison for an R script to repeat."))
    return report.script()


def write_zip(report: Report) -> bytes:
    """Every format, with each plot in files of its own, ready for a manuscript."""
    from assessment.report.plots import draw

    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for extension in formats_of(report):
            if extension not in ("svg", "pdf", "zip"):
                archive.writestr(f"report.{extension}", render(report, extension))
        for number, plot in enumerate(report.plots, 1):
            name = f"plots/{number}-" + re.sub(r"\W+", "-", plot.key)[:60]
            for extension in ("svg", "pdf"):
                archive.writestr(f"{name}.{extension}", draw([plot], extension, report.stamp))
    return out.getvalue()

"""A study's Report tab and its downloads, and the page that analyses anyone's table."""

from typing import TYPE_CHECKING, Any

from flask import Blueprint, Response, abort, render_template, request
from werkzeug.datastructures import MultiDict

from annotator.errors import UserError
from annotator.reports.operations import export_report, is_quick, study_report
from annotator.studies.tables import Study
from annotator.web.access import organiser_only, owner_only, public
from annotator.web.context import db, send_download
from assessment.grids import MAX_BYTES
from assessment.language import gettext as _
from assessment.report.formats import FORMATS, render
from assessment.report.html import fragment, stylesheet

if TYPE_CHECKING:
    from assessment import Analysis

blueprint = Blueprint("reports", __name__)

_TABLE = (
    "item",
    "rater",
    "page",
    "metrics",
    "question",
    "scale",
    "duplicates",
    "sheet",
    "encoding",
)
_OPTIONS = {
    "ratings": (*_TABLE, "value", "raters", "level"),
    "metrics": (*_TABLE, "human", "by"),
    "spans": ("encoding",),
}


@blueprint.get("/report.css")
@public
def styles() -> Response:
    return Response(stylesheet(), mimetype="text/css")


@blueprint.get("/studies/<int:study_id>/report")
@owner_only()
def show(study: Study) -> str:
    if "full" not in request.args and not is_quick(db(), study):
        return render_template("reports/study.html", study=study, report=None)
    report = study_report(db(), study, site=request.script_root)
    return render_template("reports/study.html", study=study, report=report, body=fragment(report))


@blueprint.get("/studies/<int:study_id>/report/download")
@owner_only()
def download(study: Study) -> Response:
    extension = _extension(request.args)
    [content] = export_report(db(), study, [extension])
    db().commit()
    return send_download(content, f"{study.title}.{extension}")


@blueprint.get("/agreement")
@organiser_only
def upload() -> str:
    return render_template("reports/upload.html")


@blueprint.post("/agreement")
@organiser_only
def analyse() -> Response | dict[str, str]:
    """Nothing is stored: the form sends its files again for each download."""
    report = _analysis(request.form).report()
    if "format" not in request.form:
        return {
            "html": render_template("reports/result.html", report=report, body=fragment(report))
        }
    extension = _extension(request.form)
    return send_download(render(report, extension), f"agreement.{extension}")


def _extension(fields: MultiDict[str, str]) -> str:
    return fields["format"] if fields["format"] in FORMATS else abort(404)


def _analysis(form: MultiDict[str, str]) -> "Analysis":
    from assessment import analysis

    uploads = [
        analysis.Upload(file.filename, file.read(MAX_BYTES + 1))
        for file in request.files.getlist("files")
        if file.filename
    ]
    kind = form.get("kind", "ratings")
    if kind not in _OPTIONS:
        abort(400)
    if not uploads or (len(uploads) > 1 and kind != "spans"):
        raise UserError(_("Choose one table, or one file for each annotator."))
    options: dict[str, Any] = {
        name: value for name in _OPTIONS[kind] if (value := form.get(name, "").strip())
    }
    if kind == "spans":
        return analysis.analyse_spans(*uploads, **options)
    if kind == "metrics":
        return analysis.analyse_metrics(uploads[0], **{"human": "", "metrics": ""} | options)
    return analysis.analyse_ratings(uploads[0], **options)

"""A study's Report tab and its downloads, and the page that analyses anyone's table."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from flask import Blueprint, Response, abort, render_template, request
from sqlalchemy.orm import Session
from werkzeug.datastructures import MultiDict

from annotator.accounts.access import organiser_only
from annotator.core.errors import UserError
from annotator.core.side_process import Result, compute_apart
from annotator.reports import outputs
from annotator.reports.uploads import upload_output
from annotator.studies.access import owner_only
from annotator.studies.kinds import lifecycle
from annotator.studies.tables import Study
from annotator.web.access import public
from annotator.web.context import current_home, db, send_download
from annotator.web.report_pages import ExportChoice
from assessment.files.limits import MAX_BYTES
from assessment.files.ratings.table_options import TableOptions
from assessment.language import gettext as _
from assessment.report.html import stylesheet

if TYPE_CHECKING:
    from assessment.analysis import Analysis, Upload

blueprint = Blueprint("reports", __name__)

#: Uploads up to this many bytes are analysed in the web process.
QUICK_UPLOAD = 50_000
_TABLE = ("question", "scale", "missing", "skip", "keep", "duplicates", "sheet", "encoding")
_OPTIONS = {
    "ratings": (*_TABLE, "layout", "level", "sets"),
    "metrics": (*_TABLE, "by"),
    "spans": ("encoding",),
}


@blueprint.get("/report.css")
@public
def styles() -> Response:
    return Response(stylesheet(), mimetype="text/css")


@blueprint.get("/studies/<int:study_id>/report")
@owner_only()
def show(study: Study) -> str:
    quick = lifecycle(study.kind).is_quick(db(), study, "html")
    report = None if quick else outputs.kept_page(db(), study)
    if not report and (quick or "full" in request.args):
        report = _compute(partial(outputs.study_page, site=request.script_root), study, quick)
    return render_template("reports/study.html", study=study, report=report)


@blueprint.get("/studies/<int:study_id>/report/download")
@owner_only()
def download(study: Study) -> Response:
    chosen = ExportChoice.of(request.args)
    task = partial(outputs.study_file, chosen=chosen)
    content = _compute(task, study, lifecycle(study.kind).is_quick(db(), study, chosen.extension))
    return send_download(content, chosen.name(study.title))


def _compute(task: Callable[[Session, Study], Result], study: Study, quick: bool) -> Result:
    if quick:
        return task(db(), study)
    home = current_home()
    place = home.root, home.database_url, db().info["actor"], study.id
    return compute_apart(partial(outputs.in_own_session, task, *place))


@blueprint.get("/agreement")
@organiser_only
def upload() -> str:
    return render_template("reports/upload.html", limit=MAX_BYTES)


@blueprint.post("/agreement/columns")
@organiser_only
def show_columns() -> dict[str, str | None]:
    from annotator.reports.columns import preview

    kind, uploads, options = _upload(request.form)
    if kind == "metrics":
        options["layout"] = "long"
    shown = _shown(request.form)
    task = partial(preview, uploads[0], options, *shown, is_metrics=kind == "metrics")
    table = _by_size(partial(task, apart=request.form.get("apart", "")))
    return {"html": render_template("reports/columns.html", table=table), "layout": table.layout}


@blueprint.post("/agreement")
@organiser_only
def analyse() -> Response | dict[str, str]:
    """Nothing is stored: the form sends its files again for each download."""
    chosen = ExportChoice.of(request.form) if {"format", "part"} & request.form.keys() else None
    output = _by_size(partial(upload_output, *_analysis(request.form), chosen))
    if chosen and isinstance(output, bytes):
        return send_download(output, chosen.name("agreement"))
    return {"html": render_template("reports/result.html", report=output)}


def _by_size(task: Callable[[], Result]) -> Result:
    return task() if (request.content_length or 0) <= QUICK_UPLOAD else compute_apart(task)


def _shown(form: MultiDict[str, str]) -> tuple[list[str], list[str]]:
    """The columns on the page, and their roles. No cell holds a tab."""
    header, roles = (
        form[name].split("\t") if form.get(name) else [] for name in ("header", "roles")
    )
    return header, roles


def _upload(form: MultiDict[str, str]) -> tuple[str, list["Upload"], dict[str, Any]]:
    """What is to be analysed, its files, and the options that were typed."""
    from assessment.analysis import Upload

    uploads = [
        Upload(file.filename, file.read(MAX_BYTES + 1))
        for file in request.files.getlist("files")
        if file.filename
    ]
    kind = form.get("kind", "ratings")
    if kind not in _OPTIONS:
        abort(400)
    if not uploads or (len(uploads) > 1 and kind != "spans"):
        raise UserError(_("Choose one table, or one file for each annotator."))
    typed = {name: value for name in _OPTIONS[kind] if (value := form.get(name, "").strip())}
    return kind, uploads, typed


def _analysis(form: MultiDict[str, str]) -> tuple[Callable[..., "Analysis"], list["Upload"]]:
    """A function with its options, and the files to give it."""
    from annotator.reports.columns import chosen
    from assessment import analysis

    kind, uploads, options = _upload(form)
    if kind == "spans":
        return partial(analysis.analyse_spans, **options), uploads
    header, roles = _shown(form)
    if kind == "metrics":
        options |= chosen("long", header, roles)
        return partial(analysis.analyse_metrics, human=options.pop("value"), **options), uploads
    if roles and (layout := TableOptions(**options).layout):
        options |= chosen(layout, header, roles)
    return partial(analysis.analyse_ratings, **options), uploads

"""An owner's overview: progress, the guideline, reopening, import and export."""

import tempfile
import unicodedata
from contextlib import ExitStack

from flask import abort, flash, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select
from werkzeug.utils import secure_filename

from annotator.annotation import guidelines, progress, stranded
from annotator.annotation.additions import count_outside
from annotator.annotation.design import design_of
from annotator.annotation.exchange.exporting import export, omission
from annotator.annotation.exchange.jobs import start_import, summary_of
from annotator.annotation.exchange.writers import FORMATS
from annotator.annotation.lifecycle import pool_size
from annotator.annotation.preview import preview
from annotator.annotation.records import design_sentences
from annotator.annotation.trend import trend_of
from annotator.annotation.views.routes import blueprint
from annotator.core import limits
from annotator.core.errors import UserError
from annotator.jobs.foreground import attempt
from annotator.jobs.tables import Job
from annotator.pages.operations import find_collection, label_sets
from annotator.studies.access import owner_only
from annotator.studies.tables import Study
from annotator.web.context import current_home, db, filled, showing_errors
from assessment.language import gettext as _

owned = owner_only("annotation")

# Reading more would hold the interpreter's lock, which saves need, so a worker does it.
_QUICK_BYTES, _QUICK_PAGES = 200_000, 300


@blueprint.get("/<int:study_id>")
@owned
def overview(study: Study) -> str:
    design = design_of(study)
    facts = {"study": study, "design": design, "sentences": design_sentences(db(), study, design)}
    if study.state == "draft":
        return render_template("annotation/draft.html", **facts, rows=preview(db(), study))
    show, search = request.args.get("show", "all"), request.args.get("search", "").strip()
    rows = progress.page_rows(
        db(),
        study,
        show=show if show in progress.FILTERS else abort(404),
        search=unicodedata.normalize("NFC", search),
        start=request.args.get("start", 0, type=int),
        limit=progress.ROWS + 1,
    )
    return render_template(
        "annotation/overview.html",
        **facts,
        progress=progress.progress_of(db(), study),
        rows=rows[: progress.ROWS],
        more=rows[progress.ROWS :],
        trend=trend_of(db(), study),
        outside=count_outside(db(), study),
        show=show,
        search=search,
        formats=FORMATS,
        version=guidelines.version_seen(db(), study),
    )


def _to_overview(study: Study) -> ResponseReturnValue:
    return redirect(url_for(".overview", study_id=study.id))


@blueprint.route("/<int:study_id>/guideline", methods=["GET", "POST"])
@owned
def guideline(study: Study) -> ResponseReturnValue:
    guidelines.require_sample(study)
    if request.method == "POST":
        with showing_errors():
            text, change = request.form["text"], request.form.get("change", "")
            version = guidelines.revise_guideline(db(), study, text, change=change)
            db().commit()
            flash(_("Version %(n)d is in force. Reopen the pages that it affects.", n=version))
            return _to_overview(study)
    versions = guidelines.guidelines_of(db(), study)
    return render_template("annotation/guideline.html", study=study, versions=versions)


@blueprint.post("/<int:study_id>/reopen")
@owned
def reopen(study: Study) -> ResponseReturnValue:
    with showing_errors():
        pages = None if "every" in request.form else request.form.getlist("page")
        if pages == []:
            raise UserError(_("Tick the pages to reopen."))
        count = guidelines.reopen(db(), study, request.form["field"], pages)
        db().commit()
        flash(_("Pages sent back to their annotators: %(count)d.", count=count))
    return _to_overview(study)


@blueprint.post("/<int:study_id>/refer")
@owned
def refer(study: Study) -> ResponseReturnValue:
    """The pages that are named, or else every stranded one."""
    with showing_errors():
        count = stranded.refer(db(), study, request.form.getlist("page") or None)
        db().commit()
        flash(_("Pages sent to adjudication: %(count)d.", count=count))
    return _to_overview(study)


@blueprint.route("/<int:study_id>/import", methods=["GET", "POST"])
@owned
def take_in(study: Study) -> ResponseReturnValue:
    if request.method == "POST":
        with showing_errors():
            return _import(study)
    awaited = select(Job).filter_by(study_id=study.id, kind="annotation_import")
    if job := db().scalar(awaited.filter_by(id=request.args.get("job", 0, type=int))):
        return _after_import(study, job)
    authors = label_sets(db(), find_collection(db(), design_of(study).collection).id)
    options = [(name, name) for name in authors]
    return render_template("annotation/import.html", study=study, authors=options)


def _import(study: Study) -> ResponseReturnValue:
    if source := request.form.get("labels"):
        content, is_quick = None, pool_size(db(), study) <= _QUICK_PAGES
    else:
        file = request.files["file"]
        source, content = file.filename or "", file.read(limits.WORD_FILE_BYTES + 1)
        is_quick = len(content) <= _QUICK_BYTES
    into, given = request.form["into"], filled("annotator", "encoding")
    job = start_import(db(), study, source=source, content=content, into=into, **given)
    db().commit()
    if is_quick and attempt(db(), job):
        return _after_import(study, job)
    return redirect(url_for(".take_in", study_id=study.id, job=job.id))


def _after_import(study: Study, job: Job) -> ResponseReturnValue:
    """The overview shows an import that has stopped."""
    if job.state == "done":
        summary = summary_of(db(), job)
        for warning in summary.warnings:
            flash(warning, "warning")
        flash(str(summary), "success")
    return _to_overview(study)


@blueprint.post("/<int:study_id>/export")
@owned
def download(study: Study) -> ResponseReturnValue:
    form, whose = request.form["format"], request.form["whose"]
    suffix = FORMATS[form].suffix if form in FORMATS else abort(404)
    with showing_errors(), ExitStack() as unsent:
        if "rest" not in request.form and (note := omission(db(), study, form=form, whose=whose)):
            facts = {"study": study, "form": form, "whose": whose, "note": note}
            return render_template("annotation/left_out.html", **facts)
        # On disk, since an export with its images can be larger than memory.
        out = unsent.enter_context(tempfile.TemporaryFile(dir=current_home().root))
        export(db(), study, out, form=form, whose=whose)
        db().commit()
        out.seek(0)
        name = secure_filename(f"study-{study.id}-{whose}{suffix}")
        response = send_file(out, as_attachment=True, download_name=name)
        unsent.pop_all()
        return response
    return _to_overview(study)

"""The progress panel that any page can embed, and its buttons."""

from flask import Blueprint, get_template_attribute, redirect, request, url_for
from werkzeug import Response

from annotator.jobs.operations import Progress, dismiss_job, progress_of, resume_job, stop_job
from annotator.jobs.tables import Job
from annotator.web.access import organiser_only
from annotator.web.context import db, get_or_404

blueprint = Blueprint("jobs", __name__, url_prefix="/jobs/<int:job_id>")


@blueprint.app_template_global()
def job_progress(job: Job) -> Progress:
    return progress_of(db(), job)


@blueprint.get("")
@organiser_only
def status(job_id: int) -> dict[str, object]:
    job = get_or_404(Job, job_id)
    progress = job_progress(job)
    words = get_template_attribute("jobs/panel.html", "progress_words")(progress)
    return {"state": job.state, "fraction": progress.fraction, "words": words.striptags()}


@blueprint.post("/<any(cancel, resume):action>")
@organiser_only
def change(job_id: int, action: str) -> dict[str, str]:
    job = get_or_404(Job, job_id)
    (stop_job if action == "cancel" else resume_job)(db(), job)
    db().commit()
    return {"state": job.state}


@blueprint.post("/dismiss")
@organiser_only
def dismiss(job_id: int) -> Response:
    if job := db().get(Job, job_id):
        dismiss_job(db(), job)
        db().commit()
    return redirect(url_for("pages.index" if "pages" in request.args else "runs.index"))

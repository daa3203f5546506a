"""The progress panel that any page can embed, its buttons, and the list of unfinished jobs."""

from flask import Blueprint, abort, get_template_attribute, redirect, render_template, url_for
from sqlalchemy import select
from werkzeug import Response

from annotator.accounts.access import organiser_only
from annotator.accounts.privacy import is_open_to
from annotator.jobs.kinds import STUDY_CHANGES
from annotator.jobs.operations import JobProgress, dismiss_job, progress_of, resume_job, stop_job
from annotator.jobs.tables import Job
from annotator.web.context import db

blueprint = Blueprint("jobs", __name__, url_prefix="/jobs")


@blueprint.app_template_global()
def job_progress(job: Job) -> JobProgress:
    return progress_of(db(), job)


@blueprint.app_template_global()
def unfinished_jobs(*kinds: str, study_id: int | None = None) -> list[Job]:
    """Those that the organiser may see, the newest first."""
    query = select(Job).where(Job.state != "done", is_open_to(db(), Job.study_id))
    if kinds:
        query = query.where(Job.kind.in_(kinds))
    if study_id:
        query = query.filter_by(study_id=study_id)
    return list(db().scalars(query.order_by(Job.id.desc())))


def _find(job_id: int) -> Job | None:
    return db().scalar(select(Job).where(Job.id == job_id, is_open_to(db(), Job.study_id)))


@blueprint.get("")
@organiser_only
def index() -> str:
    return render_template("jobs/index.html")


@blueprint.get("/<int:job_id>")
@organiser_only
def status(job_id: int) -> dict[str, object]:
    if (job := _find(job_id)) is None:
        return {"state": "gone"}
    progress = job_progress(job)
    words = get_template_attribute("jobs/panel.html", "progress_words")(progress)
    return {"state": job.state, "fraction": progress.fraction, "words": words.striptags()}


@blueprint.post("/<int:job_id>/<any(cancel, resume):action>")
@organiser_only
def change(job_id: int, action: str) -> dict[str, str]:
    job = _find(job_id) or abort(404)
    (stop_job if action == "cancel" else resume_job)(db(), job)
    db().commit()
    return {"state": job.state}


@blueprint.post("/<int:job_id>/dismiss")
@organiser_only
def dismiss(job_id: int) -> Response:
    if (job := _find(job_id)) is None:
        return redirect(url_for("runs.index"))
    dismiss_job(db(), job)
    db().commit()
    if job.kind in STUDY_CHANGES:
        return redirect(url_for("studies.show", study_id=job.study_id))
    return redirect(url_for("pages.index" if job.kind == "page_import" else "runs.index"))

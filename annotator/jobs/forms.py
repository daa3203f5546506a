"""A job keeps the form that started it, so that what was typed can be mended if the job fails."""

from flask import abort, flash, g, request
from sqlalchemy import select

from annotator.accounts.privacy import is_open_to
from annotator.core.json_columns import Variant
from annotator.jobs.params import KeptForm
from annotator.jobs.tables import Job
from annotator.web.context import db


def kept_form() -> KeptForm:
    fields = [pair for pair in request.form.items(multi=True) if pair[0] != "csrf_token"]
    return KeptForm(path=request.path, fields=fields)


def keep_form(job: Job) -> None:
    job.params = Variant(job.params.root | {"form": kept_form().model_dump(mode="json")})


def submitted() -> bool:
    """Whether to act on a form. One that a job's panel sends back is only shown again."""
    if "revise" not in request.form:
        return request.method == "POST"
    # The form is shown at its own address, not at that of the page with the panel.
    g.form_page = request.script_root + request.path
    named = Job.id == request.form.get("revise", 0, type=int)
    g.refused = db().scalar(select(Job).where(named, is_open_to(db(), Job.study_id))) or abort(404)
    if g.refused.error:
        flash(g.refused.error, "error")
    return False

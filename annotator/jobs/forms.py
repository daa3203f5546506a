"""A job keeps the form that started it, so that what was typed can be mended if the job fails."""

from typing import Any

from flask import flash, g, request

from annotator.jobs.tables import Job
from annotator.web.context import get_or_404


def kept_form() -> dict[str, Any]:
    fields = [list(pair) for pair in request.form.items(multi=True) if pair[0] != "csrf_token"]
    return {"form": {"path": request.path, "fields": fields}}


def keep_form(job: Job) -> None:
    job.params = job.params | kept_form()


def submitted() -> bool:
    """Whether to act on a form. One that a job's panel sends back is only shown again."""
    if "revise" not in request.form:
        return request.method == "POST"
    g.refused = get_or_404(Job, request.form.get("revise", 0, type=int))
    if g.refused.error:
        flash(g.refused.error, "error")
    return False

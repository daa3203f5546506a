"""What a study's owners see while a job changes it."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from annotator.jobs.tables import Job
from annotator.studies.changes import ChangingError, change_of
from annotator.studies.tables import Study
from annotator.web.context import db
from annotator.web.failures import wants_json

blueprint = Blueprint("changes", __name__)


@blueprint.app_template_global()
def study_change(study: Study) -> Job | None:
    return change_of(db(), study)


@blueprint.app_errorhandler(ChangingError)
def changing(error: ChangingError) -> ResponseReturnValue:
    """A page shows the progress, and comes back by itself. A form is refused."""
    if wants_json():
        return {"error": str(error)}, error.status
    if request.method != "GET":
        page = render_template("error.html", status=error.status, message=str(error))
        return page, error.status
    return render_template("studies/changing.html", study=error.study, job=error.job)

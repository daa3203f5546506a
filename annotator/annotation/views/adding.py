"""An owner adds pages to an open study."""

from flask import flash, redirect, url_for
from flask.typing import ResponseReturnValue
from pydantic import BaseModel

from annotator.annotation.additions import start_addition
from annotator.annotation.lifecycle import pool_size
from annotator.annotation.views.routes import blueprint
from annotator.core.validation import validate
from annotator.jobs.foreground import attempt
from annotator.studies.access import owner_only
from annotator.studies.tables import Study
from annotator.web.context import db, showing_errors
from annotator.web.forms import read_form
from assessment.language import gettext as _

# A larger draw would hold the interpreter's lock, which saves need, so a worker does it.
_QUICK_POOL = 5000


class _Asked(BaseModel):
    count: int | None = None


@blueprint.post("/<int:study_id>/add")
@owner_only("annotation")
def add_pages(study: Study) -> ResponseReturnValue:
    with showing_errors():
        job = start_addition(db(), study, validate(_Asked, read_form(_Asked)).count)
        db().commit()
        if pool_size(db(), study) <= _QUICK_POOL and attempt(db(), job):
            flash(_("The pages were added. They come after the others."), "success")
    return redirect(url_for(".overview", study_id=study.id))

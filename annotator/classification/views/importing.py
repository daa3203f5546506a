"""The form that imports a classifier's explanations."""

from flask import request
from flask.typing import ResponseReturnValue

from annotator.accounts.access import organiser_only
from annotator.classification.records import ExplanationImport
from annotator.classification.views.showing import blueprint
from annotator.jobs import uploads
from annotator.jobs.operations import start_job
from annotator.jobs.tables import Job
from annotator.pages.operations import collection_names, find_collection
from annotator.runs.forms import starting_form
from annotator.runs.operations import free_name
from annotator.runs.tables import Run
from annotator.web.context import current_home, db, filled
from assessment.language import gettext as _


@blueprint.route("/import", methods=["GET", "POST"])
@organiser_only
def import_run() -> ResponseReturnValue:
    def start(name: str | None) -> Job:
        uploads.staged(current_home(), token := request.form.get("upload", ""))
        named = request.form.get("collection")
        params = ExplanationImport(
            upload=token,
            name=free_name(db(), Run, name, _("Imported explanations")),
            collection_id=find_collection(db(), named).id if named else None,
            stretch="stretch" in request.form,
            **filled("encoding"),
        )
        title, used = _("Importing %(name)s", name=params.name), params.collection_id
        return start_job(db(), "explanation_import", title=title, params=params, collection_id=used)

    return starting_form("classification/import.html", start, collections=collection_names(db()))

"""The forms that add a published classifier, and start its run."""

from flask import request
from flask.typing import ResponseReturnValue

from annotator.accounts.access import organiser_only
from annotator.classification.settings import Explaining, source_of
from annotator.classification.views.showing import blueprint
from annotator.core.torch_support import needs_torch
from annotator.core.validation import validate
from annotator.jobs.tables import Job
from annotator.pages.operations import find_collection
from annotator.runs.forms import hub_name, image_holdings, starting_form
from annotator.runs.tables import Model, Run
from annotator.web.context import db, get_or_404
from annotator.web.forms import read_form
from xai_core.classification.catalogue import METHODS, MODEL_METHODS


@blueprint.route("/add", methods=["GET", "POST"])
@organiser_only
@needs_torch
def add_model() -> ResponseReturnValue:
    from annotator.classification.starting import start_adding

    def start(name: str | None) -> Job:
        source = hub_name(request.form.get("source", "").strip())
        return start_adding(db(), source, name=name, multi_label="multi_label" in request.form)

    return starting_form("classification/add.html", start)


@blueprint.route("/models/<int:model_id>", methods=["GET", "POST"])
@organiser_only
@needs_torch
def new_run(model_id: int) -> ResponseReturnValue:
    from annotator.classification.starting import start_explaining

    model = get_or_404(Model, model_id, kind="classification")

    def start(name: str | None) -> Run:
        asked = validate(Explaining, read_form(Explaining, blank_is_default=True))
        collection = find_collection(db(), request.form.get("collection", ""))
        return start_explaining(db(), model, collection, asked, name=name)

    return starting_form(
        "classification/new_run.html",
        start,
        model=model,
        source=source_of(model),
        holdings=image_holdings(),
        methods=MODEL_METHODS,
        controls=[method for method in METHODS if method not in MODEL_METHODS],
        usual=Explaining(),
    )

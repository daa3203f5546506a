"""The forms that start an import, a training, a run or a patch-size analysis."""

from flask import redirect, request, url_for
from flask.typing import ResponseReturnValue

from annotator.accounts.access import organiser_only
from annotator.core.errors import UserError
from annotator.core.names import clean_name
from annotator.core.torch_support import needs_torch
from annotator.core.validation import validate
from annotator.jobs import uploads
from annotator.jobs.operations import start_job
from annotator.jobs.tables import Job
from annotator.pages.operations import find_collection, holdings
from annotator.pages.tables import Collection, Page
from annotator.runs.access import visible_run
from annotator.runs.forms import image_holdings, starting_form
from annotator.runs.operations import all_models, find_model, free_name
from annotator.runs.tables import Model, Run
from annotator.segmentation.stored import source_of
from annotator.segmentation.views.showing import blueprint
from annotator.web.context import current_home, db, filled, get_or_404
from annotator.web.forms import read_form
from assessment.language import gettext as _
from xai_core.segmentation.catalogue import METHODS


def _collection() -> Collection:
    return find_collection(db(), request.form["collection"])


def _upload() -> str:
    token = request.form.get("upload", "")
    uploads.staged(current_home(), token)
    return token


@blueprint.route("/masks", methods=["GET", "POST"])
@organiser_only
def import_masks() -> ResponseReturnValue:
    from annotator.segmentation.jobs import MaskImport
    from annotator.segmentation.settings import Importing

    def start(_name: str | None) -> Job:
        name = clean_name(request.form.get("collection", ""))
        options = read_form(Importing, blank_is_default=True)
        given = {"upload": _upload(), "name": name, "options": options} | filled("classes")
        title = _("Importing %(name)s", name=name)
        return start_job(db(), "mask_import", title=title, params=validate(MaskImport, given))

    return starting_form("segmentation/import_masks.html", start)


@blueprint.route("/maps", methods=["GET", "POST"])
@organiser_only
def import_maps() -> ResponseReturnValue:
    from annotator.segmentation.jobs import MapImport
    from annotator.segmentation.settings import Scoring

    def start(name: str | None) -> Job:
        params = MapImport(
            name=free_name(db(), Run, name, _("Imported maps")),
            collection_id=_collection().id,
            upload=_upload(),
            scoring=validate(Scoring, read_form(Scoring, blank_is_default=True)),
            stretch="stretch" in request.form,
            **filled("encoding"),
        )
        title, used = _("Importing %(name)s", name=params.name), params.collection_id
        return start_job(db(), "map_import", title=title, params=params, collection_id=used)

    return starting_form(
        "segmentation/import_maps.html", start, holdings=image_holdings(), usual=Scoring()
    )


@blueprint.route("/train", methods=["GET", "POST"])
@organiser_only
@needs_torch
def train() -> ResponseReturnValue:
    from annotator.segmentation.operations import start_training
    from annotator.segmentation.settings import UnetTraining

    def start(name: str | None) -> Job:
        plan = validate(UnetTraining, read_form(UnetTraining, blank_is_default=True))
        named = request.form.get("base")
        base = find_model(db(), named, kind="segmentation") if named else None
        return start_training(db(), _collection(), plan, name=name, base=base)

    models = all_models(db(), kind="segmentation")
    return starting_form(
        "segmentation/train.html",
        start,
        holdings=[holding for holding in holdings(db()) if holding.masks],
        models=[model for model in models if source_of(model).architecture],
        usual=UnetTraining(),
    )


@blueprint.route("/models/<int:model_id>", methods=["GET", "POST"])
@organiser_only
@needs_torch
def new_run(model_id: int) -> ResponseReturnValue:
    from annotator.segmentation.operations import start_sweep
    from annotator.segmentation.settings import Sweeping

    model = get_or_404(Model, model_id, kind="segmentation")

    def start(name: str | None) -> Run:
        given = read_form(Sweeping, blank_is_default=True)
        if not (given["methods"] and given["layers"]):
            raise UserError(_("Choose at least one method and one layer."))
        return start_sweep(db(), model, _collection(), validate(Sweeping, given), name=name)

    return starting_form(
        "segmentation/new_run.html",
        start,
        model=model,
        holdings=sorted(image_holdings(), key=lambda holding: not holding.masks),
        methods=METHODS,
        source=source_of(model),
        usual=Sweeping(),
    )


@blueprint.post("/runs/<int:run_id>/patches")
@organiser_only
@needs_torch
def analyse_patches(run_id: int) -> ResponseReturnValue:
    from annotator.segmentation.operations import start_patch_analysis

    model = get_or_404(Model, visible_run(run_id).model_id or 0, kind="segmentation")
    page = get_or_404(Page, request.form.get("page", 0, type=int))
    start_patch_analysis(db(), model, page, draws=request.form.get("draws", 0, type=int))
    db().commit()
    return redirect(url_for(".show_run", run_id=run_id, page=page.id, _anchor="patches"))

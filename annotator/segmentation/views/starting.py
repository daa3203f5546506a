"""The forms that start an import, a training, a run or a patch-size analysis."""

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from annotator.accounts.access import organiser_only
from annotator.core.errors import UserError
from annotator.core.names import clean_name
from annotator.core.validation import validate
from annotator.jobs import uploads
from annotator.jobs.forms import keep_form, submitted
from annotator.jobs.operations import start_job
from annotator.jobs.tables import Job
from annotator.pages.operations import find_collection, holdings
from annotator.pages.tables import Page
from annotator.runs.access import visible_run
from annotator.runs.operations import all_models, find_model, free_name
from annotator.runs.tables import Model, Run
from annotator.segmentation.stored import source_of
from annotator.segmentation.views.showing import blueprint
from annotator.web.context import current_home, db, filled, get_or_404, showing_errors
from assessment.language import gettext as _
from xai_core.segmentation.catalogue import METHODS

_SCORING = ("clip", "clip_rule", "otsu_rule", "normalisation")


def _upload() -> str:
    token = request.form.get("upload", "")
    uploads.staged(current_home(), token)
    return token


def _started(job: Job) -> ResponseReturnValue:
    keep_form(job)
    db().commit()
    return redirect(url_for("runs.index"))


@blueprint.route("/masks", methods=["GET", "POST"])
@organiser_only
def import_masks() -> ResponseReturnValue:
    from annotator.segmentation.jobs import MaskImport

    if submitted():
        with showing_errors():
            name = clean_name(request.form.get("collection", ""))
            ignore = [part for part in request.form.get("ignore", "").split(",") if part.strip()]
            options = filled("background") | {
                "ignore": ignore,
                "partial": "partial" in request.form,
            }
            given = {"upload": _upload(), "name": name, "options": options} | filled("classes")
            params = validate(MaskImport, given)
            title = _("Importing %(name)s", name=name)
            job = start_job(db(), "mask_import", title=title, params=params)
            return _started(job)
    return render_template("segmentation/import_masks.html")


@blueprint.route("/maps", methods=["GET", "POST"])
@organiser_only
def import_maps() -> ResponseReturnValue:
    from annotator.segmentation.jobs import MapImport
    from annotator.segmentation.settings import Scoring

    if submitted():
        with showing_errors():
            name = free_name(db(), Run, filled("name").get("name"), _("Imported maps"))
            collection = find_collection(db(), request.form["collection"])
            params = MapImport(
                upload=_upload(),
                name=name,
                collection_id=collection.id,
                scoring=validate(Scoring, filled(*_SCORING)),
                stretch="stretch" in request.form,
            )
            title = _("Importing %(name)s", name=name)
            job = start_job(
                db(), "map_import", title=title, params=params, collection_id=collection.id
            )
            return _started(job)
    return render_template(
        "segmentation/import_maps.html", holdings=holdings(db()), usual=Scoring()
    )


@blueprint.route("/train", methods=["GET", "POST"])
@organiser_only
def train() -> ResponseReturnValue:
    from annotator.segmentation.operations import start_training
    from annotator.segmentation.settings import UnetTraining

    if submitted():
        with showing_errors():
            plan = validate(UnetTraining, filled(*UnetTraining.model_fields))
            base = request.form.get("base")
            job = start_training(
                db(),
                find_collection(db(), request.form["collection"]),
                plan,
                name=filled("name").get("name"),
                base=find_model(db(), base, kind="segmentation") if base else None,
            )
            return _started(job)
    return render_template(
        "segmentation/train.html",
        holdings=[holding for holding in holdings(db()) if holding.masks],
        models=[
            model
            for model in all_models(db())
            if model.kind == "segmentation" and source_of(model).architecture
        ],
        usual=UnetTraining(),
    )


@blueprint.route("/models/<int:model_id>", methods=["GET", "POST"])
@organiser_only
def new_run(model_id: int) -> ResponseReturnValue:
    from annotator.segmentation.operations import start_sweep
    from annotator.segmentation.settings import Sweeping

    model = get_or_404(Model, model_id, kind="segmentation")
    if submitted():
        with showing_errors():
            chosen = {name: request.form.getlist(name) for name in ("methods", "layers")}
            if not all(chosen.values()):
                raise UserError(_("Choose at least one method and one layer."))
            given = filled(*_SCORING, "infidelity", "sensitivity", "held_out", "seed")
            collection = find_collection(db(), request.form["collection"])
            asked = validate(Sweeping, given | chosen)
            run = start_sweep(db(), model, collection, asked, name=filled("name").get("name"))
            db().commit()
            return redirect(url_for(".show_run", run_id=run.id))
    return render_template(
        "segmentation/new_run.html",
        model=model,
        holdings=sorted(holdings(db()), key=lambda holding: not holding.masks),
        methods=METHODS,
        source=source_of(model),
        usual=Sweeping(),
    )


@blueprint.post("/runs/<int:run_id>/patches")
@organiser_only
def analyse_patches(run_id: int) -> ResponseReturnValue:
    from annotator.segmentation.operations import start_patch_analysis

    model = get_or_404(Model, visible_run(run_id).model_id or 0, kind="segmentation")
    page = get_or_404(Page, request.form.get("page", 0, type=int))
    start_patch_analysis(db(), model, page, draws=request.form.get("draws", 0, type=int))
    db().commit()
    return redirect(url_for(".show_run", run_id=run_id, page=page.id, _anchor="patches"))

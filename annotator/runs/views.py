"""The list of runs and models, and what every kind of run shares: export and deletion."""

from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug import Response

from annotator.accounts.access import organiser_only
from annotator.core.torch_support import has_torch
from annotator.erasure.deleting import start_deletion
from annotator.jobs.foreground import attempt
from annotator.pages.operations import holdings
from annotator.pages.tables import Page
from annotator.runs import operations
from annotator.runs.access import render_run, send_logged, visible_run
from annotator.runs.export import scores_csv
from annotator.runs.kinds import RUN_KINDS, PictureChoice, kind_of
from annotator.runs.reports import export_report
from annotator.runs.tables import Model, RunPage
from annotator.web.context import db, get_or_404, send_download
from annotator.web.report_pages import ExportChoice
from assessment.titles import title

blueprint = Blueprint("runs", __name__, url_prefix="/runs")
blueprint.add_app_template_filter(title, "method_name")
blueprint.add_app_template_filter(RUN_KINDS.load, "run_kind")
blueprint.add_app_template_global(has_torch)


@blueprint.get("")
@organiser_only
def index() -> str:
    runs, models = operations.all_runs(db()), operations.all_models(db())
    masked = [holding for holding in holdings(db()) if holding.masks]
    return render_template(
        "runs/index.html", runs=runs, models=models, masked=masked, kinds=list(RUN_KINDS)
    )


@blueprint.get("/<int:run_id>")
@organiser_only
def show(run_id: int) -> str | Response:
    run = visible_run(run_id)
    if (own_page := kind_of(run).run_page) != request.endpoint:
        return redirect(url_for(own_page, run_id=run_id))
    return render_run("runs/run.html", run)


@blueprint.get("/<int:run_id>/pages/<int:page_id>/figure.<any(pdf, svg):extension>")
@organiser_only
def figure(run_id: int, page_id: int, extension: str) -> Response:
    run, page = visible_run(run_id), db().get(RunPage, (run_id, page_id)) or abort(404)
    given = {key: value for key, value in request.args.items() if key in PictureChoice._fields}
    chosen = PictureChoice(**given | {"extension": extension})
    name = f"{db().get_one(Page, page_id).name} {chosen.target or ''}".strip()
    return send_logged(run, kind_of(run).picture(db(), page, chosen), f"{name}.{extension}")


@blueprint.get("/<int:run_id>/scores.csv")
@organiser_only
def export(run_id: int) -> Response:
    run = visible_run(run_id)
    return send_logged(run, scores_csv(db(), run), f"{run.name} scores.csv")


@blueprint.get("/<int:run_id>/report")
@organiser_only
def download(run_id: int) -> Response:
    run, chosen = visible_run(run_id), ExportChoice.of(request.args)
    [content] = export_report(db(), run, [chosen.extension], chosen.only)
    db().commit()
    return send_download(content, chosen.name(run.name))


@blueprint.post("/<int:run_id>/delete")
@organiser_only
def delete(run_id: int) -> Response:
    attempt(db(), start_deletion(db(), visible_run(run_id)))
    return redirect(url_for(".index"))


@blueprint.post("/models/<int:model_id>/delete")
@organiser_only
def delete_model(model_id: int) -> Response:
    attempt(db(), start_deletion(db(), get_or_404(Model, model_id)))
    return redirect(url_for(".index"))

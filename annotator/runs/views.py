"""The list of runs and models, and what every kind of run shares: export and deletion."""

from flask import Blueprint, redirect, render_template, request, url_for
from werkzeug import Response

from annotator.accounts.access import organiser_only
from annotator.erasure.deleting import start_deletion
from annotator.jobs.foreground import attempt
from annotator.kie.extraction import extraction_table
from annotator.pages.operations import holdings
from annotator.runs import operations
from annotator.runs.access import visible_run
from annotator.runs.export import scores_csv
from annotator.runs.reports import export_report, log_export
from annotator.runs.tables import Model
from annotator.web.context import db, get_or_404, send_download
from annotator.web.report_pages import ExportChoice
from assessment.language import gettext as _
from assessment.titles import title

blueprint = Blueprint("runs", __name__, url_prefix="/runs")
blueprint.add_app_template_filter(title, "method_name")


@blueprint.app_template_filter()
def held_out_score(model: Model) -> str:
    """How well a model that was trained here did on the pages that it had not seen."""
    from annotator.kie.stored import TaggerSource
    from annotator.segmentation.stored import source_of

    if model.kind == "segmentation":
        best = source_of(model).best
        return _("Accuracy %(value).3f", value=best.scores.accuracy) if best else "–"
    rows = extraction_table(model.source.read(TaggerSource).outcomes).rows
    return f"F1 {rows[-1]['f1'].number}" if rows and rows[-1]["f1"] else "–"


@blueprint.get("")
@organiser_only
def index() -> str:
    runs, models = operations.all_runs(db()), operations.all_models(db())
    masked = [holding for holding in holdings(db()) if holding.masks]
    return render_template("runs/index.html", runs=runs, models=models, masked=masked)


@blueprint.get("/<int:run_id>")
@organiser_only
def show(run_id: int) -> Response:
    return redirect(url_for(f"{visible_run(run_id).kind}.show_run", run_id=run_id))


@blueprint.get("/<int:run_id>/scores.csv")
@organiser_only
def export(run_id: int) -> Response:
    run = visible_run(run_id)
    content = scores_csv(db(), run)
    log_export(db(), run)
    db().commit()
    return send_download(content, f"{run.name} scores.csv")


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

"""The organiser's pages: train, run and import; a model's scores; a run's tables and pages."""

from collections.abc import Callable

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from sqlalchemy import select
from werkzeug import Response

from annotator.accounts.access import current_organiser, organiser_only
from annotator.annotation.design import design_of
from annotator.annotation.gold import gold_rows
from annotator.core.errors import UserError
from annotator.core.torch_support import needs_torch
from annotator.jobs.tables import Job
from annotator.kie import operations
from annotator.kie.drafts import methods_of, review_study, use_as_drafts
from annotator.kie.evidence import evidence_of
from annotator.kie.extraction import model_report
from annotator.kie.settings import DEFAULT_BASE, FieldExplaining, TaggerTraining
from annotator.kie.stored import FieldsSummary, TaggerSource, WordImport
from annotator.kie.titles import title
from annotator.pages.operations import holdings
from annotator.pages.tables import Collection, Page
from annotator.runs.access import render_run, send_logged, visible_run
from annotator.runs.forms import hub_name, starting_form
from annotator.runs.operations import all_models
from annotator.runs.tables import Model, Run, RunPage
from annotator.studies.tables import Study
from annotator.web.context import db, filled, get_or_404, send_download, showing_errors
from annotator.web.forms import read_form
from annotator.web.report_pages import ExportChoice, ShownReport
from assessment.files.limits import MAX_BYTES
from assessment.language import gettext as _
from assessment.report.formats import render
from xai_core.kie import options

blueprint = Blueprint("kie", __name__, url_prefix="/kie")
blueprint.add_app_template_filter(title, "kie_title")
blueprint.add_app_template_filter(lambda keys: [(key, title(key)) for key in keys], "kie_options")

_PAGES_LISTED = 10


def _own_studies() -> list[Study]:
    studies = db().scalars(select(Study).filter_by(kind="annotation").order_by(Study.id.desc()))
    return [study for study in studies if study.is_owned_by(current_organiser())]


def _sources() -> dict[str, Study | Collection]:
    """What a form may name. Gold belongs to a study's owners, and pages to every organiser."""
    collections = [each.collection for each in holdings(db()) if each.words]
    return {f"study-{study.id}": study for study in _own_studies()} | {
        f"collection-{collection.id}": collection for collection in collections
    }


def _newest_with_gold(besides: int | None = None) -> str | None:
    for study in _own_studies():
        if study.id != besides and db().scalar(select(gold_rows(study).exists())):
            return f"study-{study.id}"
    return None


def _pages_to_measure(model: Model) -> str | None:
    """A training here holds some gold out. A model that was added has seen all of its study's."""
    source = model.source.read(TaggerSource)
    if source.labels and source.study_id:
        return f"study-{source.study_id}"
    return _newest_with_gold(besides=source.study_id)


def _chosen_pages() -> Study | Collection:
    if chosen := _sources().get(request.form.get("pages", "")):
        return chosen
    raise UserError(_("Choose the pages from the list."))


def _chosen_study() -> Study:
    if isinstance(chosen := _chosen_pages(), Study):
        return chosen
    raise UserError(_("Choose one of your annotation studies."))


def _form(
    template: str, start: Callable[[str | None], Run | Job], **context: object
) -> str | Response:
    return starting_form(
        f"kie/{template}.html", start, sources=_sources(), options=options, **context
    )


@blueprint.route("/train", methods=["GET", "POST"])
@organiser_only
@needs_torch
def train() -> str | Response:
    def start(name: str | None) -> Job:
        choices = read_form(TaggerTraining, blank_is_default=True)
        choices["base"] = hub_name(choices.get("base", DEFAULT_BASE))
        return operations.start_training(db(), _chosen_study(), name=name, choices=choices)

    return _form("train", start, defaults=TaggerTraining(), usual_pages=_newest_with_gold())


@blueprint.route("/add", methods=["GET", "POST"])
@organiser_only
@needs_torch
def add_model() -> str | Response:
    def start(name: str | None) -> Job:
        lines = [line.strip() for line in request.form.get("sources", "").splitlines()]
        study = _chosen_study() if filled("pages") else None
        sources = [hub_name(line) for line in lines if line]
        return operations.start_adding(
            db(), sources, name=name, trained_on=study, **filled("boxes")
        )

    return _form("add", start)


@blueprint.route("/new", methods=["GET", "POST"])
@organiser_only
@needs_torch
def new_run() -> str | Response:
    def start(name: str | None) -> Run:
        choices = read_form(FieldExplaining, blank_is_default=True)
        model = get_or_404(Model, request.form.get("model_id", 0, int), kind="kie")
        return operations.start_explaining(db(), model, _chosen_pages(), name=name, choices=choices)

    models = all_models(db(), kind="kie")
    asked = request.args.get("model_id", type=int)
    shown = next((model for model in models if asked in (model.id, None)), None)
    usual = _pages_to_measure(shown) if shown else None
    return _form("new", start, models=models, usual_pages=usual)


@blueprint.route("/import", methods=["GET", "POST"])
@organiser_only
def import_run() -> str | Response:
    from annotator.kie.importing import import_scores
    from annotator.kie.score_files import read_score_table

    def start(name: str | None) -> Run:
        if not (file := request.files.get("file")):
            raise UserError(_("Choose a file of word scores."))
        table = read_score_table(
            file.read(MAX_BYTES + 1), name=str(file.filename), **filled("encoding")
        )
        return import_scores(db(), table, _chosen_pages(), name=name, **filled("dilation"))

    return _form("import", start)


@blueprint.get("/models/<int:model_id>")
@organiser_only
def show_model(model_id: int) -> str:
    model = get_or_404(Model, model_id, kind="kie")
    source, report = model.source.read(TaggerSource), ShownReport.of(model_report(model))
    return render_template("kie/model.html", model=model, source=source, report=report)


@blueprint.get("/models/<int:model_id>/report")
@organiser_only
def download_model_table(model_id: int) -> Response:
    model, chosen = get_or_404(Model, model_id, kind="kie"), ExportChoice.of(request.args)
    content = render(model_report(model).only(chosen.only), chosen.extension)
    return send_download(content, chosen.name(model.name))


@blueprint.get("/runs/<int:run_id>")
@organiser_only
def show_run(run_id: int) -> str:
    run = visible_run(run_id, kind="kie")
    start = min(max(request.args.get("from", 0, int), 0), 2**31 - 1)
    query = (
        select(Page.id, Page.name, RunPage.summary).join(RunPage).where(RunPage.run_id == run.id)
    )
    pages = db().execute(query.order_by(Page.id).offset(start).limit(_PAGES_LISTED + 1)).all()
    return render_run(
        "kie/run.html",
        run,
        settings=run.settings.read(FieldExplaining if run.model else WordImport),
        seeds=run.model.source.read(TaggerSource).seeds if run.model else [],
        pages=[
            {"id": page_id, "name": name, "fields": summary.read(FieldsSummary).fields}
            for page_id, name, summary in pages[:_PAGES_LISTED]
        ],
        earlier=max(start - _PAGES_LISTED, 0) if start else None,
        later=start + _PAGES_LISTED if len(pages) > _PAGES_LISTED else None,
        methods=[each for each in methods_of(db(), run) if each not in options.CONTROLS],
        waiting=[
            study
            for study in _own_studies()
            if study.state != "closed" and design_of(study).collection == run.collection.name
        ],
    )


@blueprint.get("/runs/<int:run_id>/pages/<int:page_id>")
@organiser_only
def show_page(run_id: int, page_id: int) -> str:
    run = visible_run(run_id, kind="kie")
    run_page = db().get(RunPage, (run_id, page_id)) or abort(404)
    field, method = request.args.get("field"), request.args.get("method")
    shown = evidence_of(db(), run_page, field, method, request.args.get("candidate", 0, int))
    return render_template("kie/page.html", run=run, shown=shown)


@blueprint.get("/runs/<int:run_id>/figures.csv")
@organiser_only
def export(run_id: int) -> Response:
    from annotator.kie.results import figures_csv

    run = visible_run(run_id, kind="kie")
    return send_logged(run, figures_csv(db(), run), f"{run.name} figures.csv")


@blueprint.post("/runs/<int:run_id>/drafts")
@organiser_only
def give_drafts(run_id: int) -> Response:
    with showing_errors():
        run = visible_run(run_id, kind="kie")
        study = _chosen_study() if filled("pages") else review_study(db(), run, current_organiser())
        count = use_as_drafts(db(), run, study, **filled("method"))
        db().commit()
        flash(_("%(count)d pages have the run's predictions as drafts.", count=count), "success")
        return redirect(url_for("annotation.overview", study_id=study.id))
    return redirect(url_for(".show_run", run_id=run_id))

"""A run's page: the grid of maps, its pictures and its tables."""

from typing import Any

from flask import Blueprint, Response, abort, render_template, request
from sqlalchemy import select

from annotator.jobs import operations as jobs
from annotator.jobs.tables import Job
from annotator.pages.tables import Page
from annotator.runs.access import visible_run
from annotator.runs.tables import Explanation, Run, RunPage
from annotator.segmentation import results
from annotator.web.access import organiser_only
from annotator.web.context import db, get_or_404

blueprint = Blueprint("segmentation", __name__, url_prefix="/segmentation")

_SMALL_SIDE, _LARGE_SIDE = 480, 1600


def _pages(run: Run) -> dict[int, str]:
    finished = select(Page.id, Page.name).join(RunPage).where(RunPage.run_id == run.id)
    return {row.id: row.name for row in db().execute(finished.order_by(Page.id))}


def _grid(run: Run, page_id: int) -> dict[str, Any]:
    """The chosen page and class. The first look is at a foreground class that has maps."""
    run_page = db().get(RunPage, (run.id, page_id)) or abort(404)
    query = select(Explanation).filter_by(run_id=run.id, page_id=page_id).order_by(Explanation.id)
    everything = db().scalars(query).all()
    foreground = (e.target for e in everything if e.target != run.settings["background"])
    target = request.args.get("class") or next(foreground, run.settings["names"][0])
    maps = {(e.method, e.layer): e for e in everything if e.target == target}
    page = db().get_one(Page, page_id)
    view = request.args.get("view", "blended")
    return {
        "page": page,
        "notes": run_page.summary,
        "target": target,
        "maps": maps,
        "methods": list(dict.fromkeys(method for method, _layer in maps)),
        "layers": list(dict.fromkeys(layer for _method, layer in maps)),
        "view": "blended" if view == "restricted" and page.mask is None else view,
        "palette": request.args.get("palette", "blue_red"),
    }


def _latest_patches(run: Run) -> Job | None:
    analyses = select(Job).where(
        Job.kind == "patch_analysis",
        Job.params["model_id"].as_integer() == run.model_id,
        Job.params["collection_id"].as_integer() == run.collection_id,
    )
    return db().scalar(analyses.order_by(Job.id.desc()).limit(1))


@blueprint.get("/runs/<int:run_id>")
@organiser_only
def show_run(run_id: int) -> str:
    run = visible_run(run_id, kind="segmentation")
    pages = _pages(run)
    grid = _grid(run, request.args.get("page", min(pages), type=int)) if pages else {}
    images = select(Page.image).join(RunPage).where(RunPage.run_id == run.id)
    learned = set(run.model.source.get("learned", ())) if run.model else set()
    patches = _latest_patches(run)
    return render_template(
        "segmentation/run.html",
        run=run,
        pages=pages,
        learned=sum(image in learned for image in db().scalars(images)),
        results=results.results_of(db(), run),
        lower_is_better=results.LOWER_IS_BETTER,
        class_options=[(name, name) for name in run.settings["names"]],
        patches=patches,
        effects=jobs.results_of(db(), patches) if patches else [],
        **grid,
    )


@blueprint.get("/runs/<int:run_id>/grid")
@organiser_only
def grid(run_id: int) -> dict[str, str]:
    run = visible_run(run_id, kind="segmentation")
    chosen = _grid(run, request.args.get("page", 0, type=int))
    return {"html": render_template("segmentation/grid.html", run=run, **chosen)}


@blueprint.get("/maps/<int:explanation_id>/<any(map, mask, prediction):subject>")
@organiser_only
def picture(explanation_id: int, subject: str) -> Response:
    from annotator.segmentation import pictures

    explanation = get_or_404(Explanation, explanation_id)
    visible_run(explanation.run_id, kind="segmentation")
    if subject == "map":
        view, palette = request.args.get("view", "blended"), request.args.get("palette", "blue_red")
        image = pictures.draw_map(db(), explanation, view=view, palette=palette)
    else:
        load = pictures.load_region if subject == "mask" else pictures.load_prediction
        if (region := load(db(), explanation)) is None:
            abort(404)
        image = pictures.draw_region(db(), explanation, region)
    return _jpeg(pictures.as_jpeg(image, _LARGE_SIDE if "large" in request.args else _SMALL_SIDE))


@blueprint.get("/legends/<palette>")
@organiser_only
def legend(palette: str) -> Response:
    from annotator.segmentation import pictures

    return _jpeg(pictures.as_jpeg(pictures.draw_legend(palette), _SMALL_SIDE))


def _jpeg(content: bytes) -> Response:
    return Response(
        content, mimetype="image/jpeg", headers={"Cache-Control": "private, max-age=600"}
    )

"""A run's page: the grid of maps, its pictures and its tables."""

from typing import Any

from flask import Blueprint, Response, abort, render_template, request

from annotator.accounts.access import organiser_only
from annotator.pages.tables import Page
from annotator.runs.access import render_run, visible_run
from annotator.runs.operations import page_names
from annotator.runs.tables import Explanation, Run, RunPage
from annotator.segmentation.stored import MapsSummary, StoredMap
from annotator.web.context import db, get_or_404

blueprint = Blueprint("segmentation", __name__, url_prefix="/segmentation")

_SMALL_SIDE, _LARGE_SIDE = 480, 1600


def _grid(run: Run, page_id: int) -> dict[str, Any]:
    """The chosen page and class."""
    from annotator.segmentation.map_grid import maps_of

    run_page = db().get(RunPage, (run.id, page_id)) or abort(404)
    shown = maps_of(db(), run, page_id, request.args.get("class"))
    page = db().get_one(Page, page_id)
    view = request.args.get("view", "blended")
    return {
        "page": page,
        "notes": run_page.summary.read(MapsSummary),
        "stored": {key: each.data.read(StoredMap) for key, each in shown.maps.items()},
        "shown": shown,
        "view": "blended" if view == "restricted" and page.mask is None else view,
        "palette": request.args.get("palette", "blue_red"),
    }


@blueprint.get("/runs/<int:run_id>")
@organiser_only
def show_run(run_id: int) -> str:
    from annotator.segmentation.operations import latest_patches
    from annotator.segmentation.settings import settings_of

    run = visible_run(run_id, kind="segmentation")
    pages = page_names(db(), run)
    grid = _grid(run, request.args.get("page", min(pages), type=int)) if pages else {}
    return render_run(
        "segmentation/run.html",
        run,
        pages=pages,
        settings=settings_of(run),
        patches=latest_patches(db(), run),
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

"""A run's page: one input's explanations by candidate and method, and the run's tables."""

from typing import Any

from flask import Blueprint, Response, abort, render_template, request
from sqlalchemy import select

from annotator.accounts.access import organiser_only
from annotator.classification.classifier_kind import ClassifierKind
from annotator.classification.records import Brought, PageNotes, Stored
from annotator.pages.tables import Page
from annotator.runs.access import render_run, visible_run
from annotator.runs.kinds import kind_of
from annotator.runs.operations import page_names
from annotator.runs.tables import Explanation, Run, RunPage
from annotator.web.context import db, get_or_404

blueprint = Blueprint("classification", __name__, url_prefix="/classification")

_SMALL_SIDE, _LARGE_SIDE = 480, 1600
_SHADES = 5


def _kind(run: Run) -> ClassifierKind:
    kind = kind_of(run)
    return kind if isinstance(kind, ClassifierKind) else abort(404)


def _look() -> dict[str, str]:
    usual = {"view": "blended", "palette": "blue_red"}
    return {name: request.args.get(name, value) for name, value in usual.items()}


def _grid(run: Run, page_id: int) -> dict[str, Any]:
    run_page = db().get(RunPage, (run.id, page_id)) or abort(404)
    query = select(Explanation).filter_by(run_id=run.id, page_id=page_id).order_by(Explanation.id)
    return {
        "page": db().get_one(Page, page_id),
        "notes": run_page.summary.read(PageNotes),
        "has_inputs": run.settings.read(Brought).has_inputs,
        "explanations": db().scalars(query).all(),
        "shades": _shades,
        **_look(),
    }


def _shades(explanation: Explanation, candidate: int) -> list[int]:
    """Each token's, from -5 to 5."""
    from annotator.classification.loading import load_levels, shared_peak

    levels = load_levels(db(), explanation, candidate, shared_peak(explanation))
    return [round(level * _SHADES / 127) for level in levels.tolist()]


@blueprint.get("/runs/<int:run_id>")
@organiser_only
def show_run(run_id: int) -> str:
    kind = _kind(run := visible_run(run_id))
    pages = page_names(db(), run)
    grid = _grid(run, request.args.get("page", min(pages), type=int)) if pages else {}
    return render_run("classification/run.html", run, kind=kind, pages=pages, **grid)


@blueprint.get("/runs/<int:run_id>/grid")
@organiser_only
def grid(run_id: int) -> dict[str, str]:
    kind = _kind(run := visible_run(run_id))
    chosen = _grid(run, request.args.get("page", 0, type=int))
    return {"html": render_template("classification/grid.html", kind=kind, **chosen)}


@blueprint.get("/explanations/<int:explanation_id>/<int:candidate>")
@organiser_only
def picture(explanation_id: int, candidate: int) -> Response:
    from annotator.segmentation.pictures import as_jpeg

    explanation = get_or_404(Explanation, explanation_id)
    kind = _kind(visible_run(explanation.run_id))
    if candidate not in explanation.data.read(Stored).parts:
        abort(404)
    side = _LARGE_SIDE if "large" in request.args else _SMALL_SIDE
    image = kind.draw(db(), explanation, candidate, side, **_look()) or abort(404)
    headers = {"Cache-Control": "private, max-age=600"}
    return Response(as_jpeg(image, side), mimetype="image/jpeg", headers=headers)

"""The organiser's look at the items: the study as a rater sees it, and the practice answers."""

from collections import defaultdict
from typing import Any

from flask import Response, abort, render_template, request, url_for
from sqlalchemy import select

from annotator.core.validation import validate
from annotator.rating.columns import standing_judgments
from annotator.rating.designs import design_of
from annotator.rating.judgments import Batch, as_sent
from annotator.rating.previews import preview_of
from annotator.rating.progress import progress_of
from annotator.rating.sampling import PREVIEWED, sample_of
from annotator.rating.tables import Assignment, FrozenSample, Trial
from annotator.rating.views.routes import PICTURE, blueprint
from annotator.rating.views.working import consent_page, rater_page, send_picture
from annotator.studies.access import owner_only
from annotator.studies.tables import Study
from annotator.web.context import db
from assessment.design.trials import arranged

_BASE = "/studies/<int:study_id>/rating"


def _sent(study: Study) -> list[dict[str, Any]]:
    """A previewed trial's token is its position."""
    return [
        as_sent(position, str(position), turn, shown)
        for position, (turn, shown, _slots) in enumerate(preview_of(db(), study))
    ]


@blueprint.get(f"{_BASE}/preview")
@owner_only("rating")
def preview(study: Study) -> str:
    design, sample = design_of(study), sample_of(db(), study)
    back = url_for(".overview", study_id=study.id)
    if "consented" not in request.args:
        return consent_page(design, sample, preview=back)
    address = url_for(".preview", study_id=study.id)
    turns = min(sample.turns, PREVIEWED)
    return rater_page(design, sample, turns=turns, address=address, preview=back)


@blueprint.post(f"{_BASE}/preview/answers")
@owner_only("rating")
def preview_answers(study: Study) -> dict[str, Any]:
    """Hands out the first rater's items all at once, and stores nothing."""
    items = [] if validate(Batch, request.get_json()).have else _sent(study)
    return {"done": 0, "items": items, "stale": [], "ending": None}


@blueprint.get(f"{_BASE}/preview/{PICTURE}")
@owner_only("rating")
def preview_image(study: Study, token: str, place: int, part: str) -> Response:
    try:
        turn, _shown, slots = preview_of(db(), study)[int(token)]
        explanation_id, look = arranged(slots, turn.arrangement)[place]
    except (ValueError, IndexError):
        abort(404)
    return send_picture(sample_of(db(), study).kind, explanation_id, look, part)


@blueprint.get(f"{_BASE}/practice")
@owner_only("rating")
def practice(study: Study) -> str:
    """Each practice item beside everyone's answers, to talk over before the real ones."""
    query = select(Trial).filter_by(study_id=study.id, role="practice")
    judged = standing_judgments(db(), Assignment.item_id.in_(query.with_only_columns(Trial.id)))
    given = defaultdict(list)
    for rater in progress_of(db(), study):
        for standing in judged[rater.participant.id]:
            given[standing.item_id].append((rater.participant.shown_pseudonym, standing.answers))
    sample = db().get(FrozenSample, study.id)
    previewed = zip(_sent(study), preview_of(db(), study), strict=True) if sample else ()
    items = [(sent, given[each.turn.id]) for sent, each in previewed if sent["practice"]]
    return render_template(
        "rating/practice.html", study=study, design=design_of(study), sample=sample, items=items
    )

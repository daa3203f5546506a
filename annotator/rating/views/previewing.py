"""The organiser's look at the items: the study as a rater sees it, and the practice answers."""

from collections import defaultdict
from typing import Any

from flask import Response, abort, current_app, render_template, request, url_for
from itsdangerous import BadData, URLSafeSerializer
from sqlalchemy import select

from annotator.core.validation import validate
from annotator.rating.designs import design_of
from annotator.rating.judgments import Batch, as_sent
from annotator.rating.progress import progress_of
from annotator.rating.records import standing_judgments
from annotator.rating.tables import Assignment, FrozenSample, Trial
from annotator.rating.views.routes import PART, blueprint
from annotator.rating.views.working import consent_page, rater_page, send_picture
from annotator.studies.access import owner_only
from annotator.studies.tables import Study
from annotator.web.context import db

_BASE = "/studies/<int:study_id>/rating"


def _signer(study: Study) -> URLSafeSerializer:
    """A draft has no stored items, so a preview's token carries the item's look itself."""
    return URLSafeSerializer(current_app.config["SECRET_KEY"], salt=f"preview {study.id}")


@blueprint.get(f"{_BASE}/preview")
@owner_only("rating")
def preview(study: Study) -> str:
    from annotator.rating.sampling import PREVIEWED, sample_of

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
    from annotator.rating.sampling import first_order

    order = [] if validate(Batch, request.get_json()).have else first_order(db(), study)
    # The position makes a repeat's token differ from its original's.
    items = [
        as_sent(position, _signer(study).dumps([position, look]), shown)
        for position, (shown, look) in enumerate(order)
    ]
    return {"done": 0, "items": items, "stale": [], "ending": None}


@blueprint.get(f"{_BASE}/preview/<token>/{PART}")
@owner_only("rating")
def preview_image(study: Study, token: str, part: str) -> Response:
    try:
        _position, look = _signer(study).loads(token)
    except BadData:
        abort(404)
    return send_picture(look, part)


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
    items = [
        (as_sent(position, _signer(study).dumps([position, item.look]), item.shown), given[item.id])
        for position, item in enumerate(db().scalars(query.order_by(Trial.id)))
    ]
    sample = db().get(FrozenSample, study.id)
    return render_template(
        "rating/practice.html", study=study, design=design_of(study), sample=sample, items=items
    )

"""The organiser's look at the items: the study as a rater sees it, and the practice answers."""

from collections import defaultdict
from typing import Any

from flask import Response, abort, render_template, request, url_for
from sqlalchemy import select

from annotator.core.validation import validate
from annotator.rating.designs import design_of
from annotator.rating.judgments import Batch, as_sent
from annotator.rating.previews import Previewed, arms_of, preview_of
from annotator.rating.progress import progress_of
from annotator.rating.sampling import sample_of
from annotator.rating.standing import standing_judgments
from annotator.rating.tables import Assignment, FrozenSample, Trial
from annotator.rating.views.routes import PICTURE, blueprint
from annotator.rating.views.working import consent_page, rater_page, send_picture
from annotator.studies.access import owner_only
from annotator.studies.tables import Study
from annotator.web.context import db
from assessment.design.trials import arranged

_BASE = "/studies/<int:study_id>/rating"
_PREVIEW = f"{_BASE}/preview/<int:arm>"


def _address(study: Study, arm: int) -> str:
    return url_for(".preview_answers", study_id=study.id, arm=arm).removesuffix("/answers")


def _previewed(study: Study, arm: int) -> list[Previewed]:
    try:
        return preview_of(db(), study, arm)
    except IndexError:
        abort(404)


def _sent(study: Study, arm: int = 0) -> list[dict[str, Any]]:
    """A previewed trial's token is its position."""
    return [
        as_sent(position, str(position), turn, shown)
        for position, (turn, shown, _slots) in enumerate(_previewed(study, arm))
    ]


@blueprint.get(f"{_BASE}/preview", defaults={"arm": 0})
@blueprint.get(_PREVIEW)
@owner_only("rating")
def preview(study: Study, arm: int) -> str:
    design, sample = design_of(study), sample_of(db(), study)
    back = url_for(".overview", study_id=study.id)
    if "consented" not in request.args:
        arms = arms_of(db(), study).values()
        return consent_page(study, design, sample, preview=back, study_id=study.id, arms=arms)
    address, turns = _address(study, arm), _previewed(study, arm)
    name = max(each.turn.arm for each in turns)
    return rater_page(
        study, design, sample, turns=len(turns), arm=name, address=address, preview=back
    )


@blueprint.post(f"{_PREVIEW}/answers")
@owner_only("rating")
def preview_answers(study: Study, arm: int) -> dict[str, Any]:
    """Hands out the first rater's items all at once, and stores nothing."""
    items = [] if validate(Batch, request.get_json()).have else _sent(study, arm)
    return {"done": 0, "items": items, "stale": [], "ending": None}


@blueprint.get(f"{_PREVIEW}/{PICTURE}")
@owner_only("rating")
def preview_image(study: Study, arm: int, token: str, place: int, part: str) -> Response:
    try:
        turn, _shown, slots = _previewed(study, arm)[int(token)]
        explanation_id, look = arranged(slots, turn.arrangement)[place]
    except (ValueError, IndexError):
        abort(404)
    return send_picture(sample_of(db(), study).kind, explanation_id, look, part)


@blueprint.get(f"{_BASE}/practice")
@owner_only("rating")
def practice(study: Study) -> str:
    """Each practice item beside everyone's answers, to talk over before the real ones.

    All raters may see this page, so it holds only what all arms have in common.
    """
    query = select(Trial.id, Trial.group, Trial.follows).filter_by(
        study_id=study.id, role="practice"
    )
    # Each arm has its own version of a step, and whose is whose must not show.
    steps = {number: (group, follows) for number, group, follows in db().execute(query)}
    judged = standing_judgments(db(), Assignment.item_id.in_(query.with_only_columns(Trial.id)))
    given = defaultdict(list)
    for rater in progress_of(db(), study):
        for each in judged[rater.participant.id]:
            given[steps[each.item_id]].append((rater.participant.shown_pseudonym, each.answers))
    design, sample = design_of(study), db().get(FrozenSample, study.id)
    previewed = zip(_sent(study), _previewed(study, 0), strict=True) if sample else ()
    items = [(sent, given[steps[each.turn.id]]) for sent, each in previewed if sent["practice"]]
    if design.arms != "none":
        items = [(_unexplained(sent), answers) for sent, answers in items]
    return render_template(
        "rating/practice.html",
        study=study,
        design=design,
        sample=sample,
        address=_address(study, 0),
        items=items,
    )


def _unexplained(sent: dict[str, Any]) -> dict[str, Any]:
    return sent | {"slots": [slot | {"explained": False} for slot in sent["slots"]]}

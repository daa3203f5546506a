"""The rater's side. Nothing here may tell an item's method, layer, model, file or role."""

from typing import Any

from flask import Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from annotator.core.json_columns import Variant
from annotator.core.validation import validate
from annotator.rating.designs import RatingDesign, design_of
from annotator.rating.judgments import BEHIND, Batch, slots_of, submit
from annotator.rating.previews import first_look
from annotator.rating.seats import take_seat
from annotator.rating.tables import Assignment, FrozenSample, Rater
from annotator.rating.views.routes import PICTURE, blueprint
from annotator.stimuli.stimulus import STIMULI, Look
from annotator.stimuli.top_layer import TOP, top_layer
from annotator.studies.access import PARTICIPANT, participant_only
from annotator.studies.tables import Participant, Study
from annotator.studies.views.own import erase, own_page
from annotator.web.context import db, showing_errors
from assessment.design.ordering import minutes_for
from assessment.factors import WITHOUT_EXPLANATION
from assessment.questions.questionnaire import Around

_BASE = f"/rate/{PARTICIPANT}"


@blueprint.app_template_global()
def outbox_of(participant: Participant) -> str | None:
    """The name under which a browser keeps a rater's answers. Nobody else has one."""
    return db().scalar(select(Assignment.token).filter_by(rater_id=participant.id, position=0))


@blueprint.get(_BASE)
@participant_only("rating", must_be_open=False)
def work(participant: Participant) -> ResponseReturnValue:
    study = participant.study
    if study.state != "open":
        return redirect(own_page(participant))
    rater = db().get(Rater, participant.id)
    if rater is None:
        return _consent_page(participant)
    design = design_of(study)
    return rater_page(
        study,
        design,
        db().get_one(FrozenSample, study.id),
        turns=rater.turns,
        arm=rater.arm,
        address=url_for(".work", **participant.route),
        outbox=outbox_of(participant),
        participant=participant,
    )


@blueprint.post(_BASE)
@participant_only("rating")
def consent(participant: Participant) -> ResponseReturnValue:
    questions = design_of(participant.study).background
    given = {q.name: request.form.get(f"about.{n}", "") for n, q in enumerate(questions)}
    with showing_errors():
        take_seat(db(), participant, given)
        db().commit()
        return redirect(url_for(".work", **participant.route))
    return _consent_page(participant)


@blueprint.post(f"{_BASE}/decline")
@participant_only("rating", must_be_open=False)
def decline(participant: Participant) -> ResponseReturnValue:
    """Someone with a link or answers to lose is asked first. Anyone else frees their place."""
    if participant.is_enrolled and db().get(Rater, participant.id) is None:
        return erase(participant)
    return redirect(url_for("studies.own.withdraw", **participant.route))


def _consent_page(participant: Participant) -> str:
    study = participant.study
    sample = db().get_one(FrozenSample, study.id)
    return consent_page(study, design_of(study), sample, participant=participant)


@blueprint.post(f"{_BASE}/answers")
@participant_only("rating")
def answers(participant: Participant) -> dict[str, Any]:
    reply = submit(db(), participant, validate(Batch, request.get_json()))
    db().commit()
    return reply


@blueprint.get(f"{_BASE}/{PICTURE}")
@participant_only("rating")
def image(participant: Participant, token: str, place: int, part: str) -> Response:
    slots = slots_of(db(), participant, token)
    if place >= len(slots):
        abort(404)
    slot = slots[place]
    return send_picture(slot.kind, slot.explanation_id, slot.look, part)


def send_picture(kind: str, explanation_id: int, look: Variant, part: str) -> Response:
    stimulus = STIMULI.load(kind)
    if part == TOP:
        content = top_layer(look.read(Look).numeral)
    elif part in stimulus.parts:
        content = stimulus.picture(db(), explanation_id, look, part)
    else:
        abort(404)
    return Response(
        content, mimetype="image/png" if content.startswith(b"\x89PNG") else "image/jpeg"
    )


def consent_page(
    study: Study, design: RatingDesign, sample: FrozenSample, **context: object
) -> str:
    minutes, look = minutes_for(design, sample.turns), first_look(db(), study, sample.kind)
    return render_template(
        "rating/consent.html", design=design, sample=sample, look=look, minutes=minutes, **context
    )


def rater_page(
    study: Study, design: RatingDesign, sample: FrozenSample, *, arm: str, **context: object
) -> str:
    from xai_core.maps.render import PALETTES

    colors, look = PALETTES[design.palette], first_look(db(), study, sample.kind)
    return render_template(
        "rating/work.html",
        study=study,
        design=design,
        sample=sample,
        look=look,
        colors=colors,
        behind=BEHIND,
        around=Around.of(design.questionnaires, arm),
        is_explained=arm != WITHOUT_EXPLANATION,
        **context,
    )

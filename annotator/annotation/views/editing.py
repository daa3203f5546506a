"""The editor, and what it asks the server for: as an annotator's, and as an adjudicator's."""

from typing import Any

from flask import Response, render_template, request

from annotator.annotation import adjudication
from annotator.annotation.answers import NOTE_LENGTH, Submission
from annotator.annotation.claims import Queue, claim, find_assignment
from annotator.annotation.design import design_of
from annotator.annotation.guidelines import guidelines_of, require_sample, version_seen
from annotator.annotation.judgments import submit
from annotator.annotation.sheets import Sheet, adjudicator_sheet, annotator_sheet
from annotator.annotation.tables import Item
from annotator.annotation.views.routes import blueprint
from annotator.studies.tables import Participant, Study
from annotator.validation import validate
from annotator.web.access import adjudicator_only, current_organiser, participant_only
from annotator.web.context import current_home, db, send_image

annotator_only = participant_only("annotation")


def _editor(study: Study, person: Participant | None, *, adjudicating: bool) -> str:
    require_sample(study)
    return render_template(
        "annotation/editor.html",
        study=study,
        person=person,
        adjudicating=adjudicating,
        design=design_of(study),
        guideline=guidelines_of(db(), study)[0],
        note_length=NOTE_LENGTH,
    )


def _committed(study: Study, queue: Queue) -> dict[str, Any]:
    reply = queue._asdict() | {"guideline": version_seen(db(), study)}
    db().commit()
    return reply


def _image(item: Item) -> Response:
    return send_image(current_home().files.path(item.page.image))


@blueprint.get("/<int:study_id>/work")
@annotator_only
def work(participant: Participant) -> str:
    return _editor(participant.study, participant, adjudicating=False)


@blueprint.post("/<int:study_id>/work")
@annotator_only
def work_queue(participant: Participant) -> dict[str, Any]:
    return _committed(participant.study, claim(db(), participant))


@blueprint.get("/<int:study_id>/work/<token>")
@annotator_only
def work_sheet(participant: Participant, token: str) -> Sheet:
    sheet = annotator_sheet(db(), find_assignment(db(), participant, token))
    db().commit()
    return sheet


@blueprint.get("/<int:study_id>/work/<token>/image")
@annotator_only
def work_image(participant: Participant, token: str) -> Response:
    return _image(find_assignment(db(), participant, token).item)


@blueprint.post("/<int:study_id>/work/<token>")
@annotator_only
def work_save(participant: Participant, token: str) -> dict[str, Any]:
    submit(db(), participant, token, validate(Submission, request.get_json()))
    return _committed(participant.study, claim(db(), participant))


@blueprint.get("/<int:study_id>/adjudicate")
@adjudicator_only
def adjudicate(study: Study, adjudicator: Participant | None) -> str:
    return _editor(study, adjudicator, adjudicating=True)


@blueprint.post("/<int:study_id>/adjudicate")
@adjudicator_only
def dispute_queue(study: Study, adjudicator: Participant | None) -> dict[str, Any]:
    return _committed(study, adjudication.disputes(db(), study))


@blueprint.get("/<int:study_id>/adjudicate/<token>")
@adjudicator_only
def dispute_sheet(study: Study, adjudicator: Participant | None, token: str) -> Sheet:
    return adjudicator_sheet(db(), study, adjudication.find_item(db(), study, token))


@blueprint.get("/<int:study_id>/adjudicate/<token>/image")
@adjudicator_only
def dispute_image(study: Study, adjudicator: Participant | None, token: str) -> Response:
    return _image(adjudication.find_item(db(), study, token))


@blueprint.post("/<int:study_id>/adjudicate/<token>")
@adjudicator_only
def dispute_save(study: Study, adjudicator: Participant | None, token: str) -> dict[str, Any]:
    submission = validate(Submission, request.get_json())
    by = adjudicator or current_organiser()
    item = adjudication.adjudicate(db(), study, token, submission, by=by)
    return _committed(study, adjudication.disputes(db(), study, after=item.position))

"""The editor, and what it asks the server for: as an annotator's, and as an adjudicator's."""

from typing import Any

from flask import Response, abort, redirect, render_template, request
from flask.typing import ResponseReturnValue

from annotator.accounts.access import current_organiser
from annotator.annotation import adjudication, endings
from annotator.annotation.answers import TEXT_LENGTH, PageSubmission
from annotator.annotation.claims import Queue, claim, find_assignment
from annotator.annotation.content import content_of
from annotator.annotation.design import design_of
from annotator.annotation.guidelines import guidelines_of, require_sample, version_seen
from annotator.annotation.judgments import submit
from annotator.annotation.sheets import Sheet, adjudicator_sheet, annotator_sheet
from annotator.annotation.tables import Item
from annotator.annotation.views.routes import blueprint
from annotator.core.validation import validate
from annotator.studies.access import PARTICIPANT, adjudicator_only, participant_only
from annotator.studies.tables import Participant, Study
from annotator.studies.views.own import own_page
from annotator.web.access import Guard, View
from annotator.web.context import current_home, db, send_image
from assessment.files.blindmark_lines import NOTE_LENGTH

annotator_only = participant_only("annotation")


def _editor(study: Study, person: Participant | None, *, adjudicating: bool) -> str:
    require_sample(study)
    design = design_of(study)
    fields = [field.model_dump(exclude={"help", "rule"}) for field in design.fields]
    links = [kind.model_dump(exclude={"help"}) | {"isLink": True} for kind in design.links]
    return render_template(
        "annotation/editor.html",
        study=study,
        person=person,
        adjudicating=adjudicating,
        design=design,
        editor_fields=fields + links,
        guideline=guidelines_of(db(), study)[0],
        note_length=NOTE_LENGTH,
        text_length=TEXT_LENGTH,
    )


def _committed(study: Study, queue: Queue, ending: dict[str, Any] | None) -> dict[str, Any]:
    reply = queue._asdict() | {"guideline": version_seen(db(), study), "ending": ending}
    db().commit()
    return reply


def _own_queue(person: Participant) -> dict[str, Any]:
    queue = claim(db(), person)
    ending = None if queue.current else endings.annotators_ending(db(), person)
    return _committed(person.study, queue, ending)


def _disputes(study: Study, after: int = -1) -> dict[str, Any]:
    queue = adjudication.disputes(db(), study, after=after)
    ending = None if queue.current else endings.adjudicators_ending(db(), study)
    return _committed(study, queue, ending)


def _for_adjudicators(method: str, ending: str = "") -> Guard:
    """One view at an owner's address and at an invited adjudicator's."""

    def register(view: View) -> View:
        for whose in ("<int:study_id>", PARTICIPANT):
            rule = f"/{whose}/adjudicate{ending}"
            blueprint.add_url_rule(rule, view_func=view, methods=[method])
        return view

    return register


def _image(study: Study, item: Item) -> Response:
    """Of the page at the place that the address gives, or else of the first."""
    pages = [item.page]
    if place := request.args.get("place", 0, type=int):
        pages = list(content_of(db(), design_of(study), item).pages)
    if place not in range(len(pages)):
        abort(404)
    return send_image(current_home().files.path(pages[place].image))


@blueprint.get(f"/{PARTICIPANT}/work")
@participant_only("annotation", must_be_open=False)
def work(participant: Participant) -> ResponseReturnValue:
    if participant.study.state != "open":
        return redirect(own_page(participant))
    return _editor(participant.study, participant, adjudicating=False)


@blueprint.get(f"/{PARTICIPANT}/pages")
@participant_only("annotation", role=None, must_be_open=False)
def own_pages(participant: Participant) -> str:
    pages = endings.own_pages(db(), participant)
    return render_template("annotation/own_pages.html", person=participant, pages=pages)


@blueprint.post(f"/{PARTICIPANT}/work")
@annotator_only
def work_queue(participant: Participant) -> dict[str, Any]:
    return _own_queue(participant)


@blueprint.get(f"/{PARTICIPANT}/work/<token>")
@annotator_only
def work_sheet(participant: Participant, token: str) -> Sheet:
    sheet = annotator_sheet(db(), find_assignment(db(), participant, token))
    db().commit()
    return sheet


@blueprint.get(f"/{PARTICIPANT}/work/<token>/image")
@annotator_only
def work_image(participant: Participant, token: str) -> Response:
    return _image(participant.study, find_assignment(db(), participant, token).item)


@blueprint.post(f"/{PARTICIPANT}/work/<token>")
@annotator_only
def work_save(participant: Participant, token: str) -> dict[str, Any]:
    submit(db(), participant, token, validate(PageSubmission, request.get_json()))
    return _own_queue(participant)


@_for_adjudicators("GET")
@adjudicator_only
def adjudicate(study: Study, adjudicator: Participant | None) -> str:
    return _editor(study, adjudicator, adjudicating=True)


@_for_adjudicators("POST")
@adjudicator_only
def dispute_queue(study: Study, adjudicator: Participant | None) -> dict[str, Any]:
    return _disputes(study)


@_for_adjudicators("GET", "/<token>")
@adjudicator_only
def dispute_sheet(study: Study, adjudicator: Participant | None, token: str) -> Sheet:
    item = adjudication.find_item(db(), study, token)
    return adjudicator_sheet(db(), study, item, adjudicator or current_organiser())


@_for_adjudicators("GET", "/<token>/image")
@adjudicator_only
def dispute_image(study: Study, adjudicator: Participant | None, token: str) -> Response:
    return _image(study, adjudication.find_item(db(), study, token))


@_for_adjudicators("POST", "/<token>")
@adjudicator_only
def dispute_save(study: Study, adjudicator: Participant | None, token: str) -> dict[str, Any]:
    submission = validate(PageSubmission, request.get_json())
    by = adjudicator or current_organiser()
    item = adjudication.adjudicate(db(), study, token, submission, by=by)
    return _disputes(study, after=item.position)

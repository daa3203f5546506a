"""A study's People tab: invitations, the open link, revoking and erasing."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from annotator.accounts.access import current_organiser
from annotator.core import limits
from annotator.core.errors import UserError
from annotator.jobs.foreground import attempt
from annotator.studies import participants, places
from annotator.studies.access import owner_only
from annotator.studies.erasing import start_erasure
from annotator.studies.tables import Participant, Study
from annotator.studies.views.own import start_work
from annotator.web.context import db, showing_errors
from assessment.language import gettext as _

blueprint = Blueprint("people", __name__, url_prefix="/studies/<int:study_id>/people")


def _tab(study: Study) -> str:
    people = participants.participants_of(db(), study)
    renewed = request.args.get("renewed", type=int)
    to_send = [one for one in people if one.entrance != "open link" or one.number == renewed]
    token = places.open_link_token(db(), study)
    return render_template(
        "studies/people.html",
        study=study,
        people=people,
        still_in=places.people_in(db(), study),
        links=[
            (person, url_for("studies.joining.join", token=personal, _external=True))
            for person, personal in participants.visible_links(db(), to_send)
        ],
        open_link=token and url_for("studies.joining.enrol", token=token, _external=True),
        taken=places.places_taken(db(), study),
    )


def to_people(study: Study, anchor: str | None = None) -> ResponseReturnValue:
    return redirect(url_for("studies.people.index", study_id=study.id, _anchor=anchor))


@blueprint.route("", methods=["GET", "POST"])
@owner_only()
def index(study: Study) -> ResponseReturnValue:
    if request.method == "POST":
        with showing_errors():
            names = [line for line in request.form.get("names", "").splitlines() if line.strip()]
            count = min(request.form.get("count", 0, type=int), limits.INVITATIONS + 1)
            if not names and count <= 0:
                raise UserError(_("Give some names, or a number of unnamed links."))
            role = request.form.get("role", "participant")
            participants.invite(db(), study, [*names, *[None] * count], role=role)
            db().commit()
            return to_people(study, "links")
    return _tab(study)


@blueprint.post("/open-link")
@owner_only()
def open_link(study: Study) -> ResponseReturnValue:
    with showing_errors():
        count = request.form.get("places", -1, type=int)
        minutes = request.form.get("idle_minutes", 0, type=int)
        places.set_places(db(), study, count, idle_minutes=minutes)
        db().commit()
        return to_people(study, "open-link")
    return _tab(study)


@blueprint.post("/open-link/replace")
@owner_only()
def replace_open_link(study: Study) -> ResponseReturnValue:
    places.replace_open_link(db(), study)
    db().commit()
    return to_people(study, "open-link")


@blueprint.post("/me")
@owner_only()
def take_part(study: Study) -> ResponseReturnValue:
    places.require_open(study)
    return start_work(participants.seat_of(db(), study, current_organiser()))


@blueprint.post("/<int:participant_id>/<any(renew, revoke, erase):action>")
@owner_only()
def change(study: Study, participant_id: int, action: str) -> ResponseReturnValue:
    person = db().get(Participant, participant_id)
    if person is None or person.study is not study:
        flash(_("That person is no longer in the study."), "error")
        return to_people(study)
    if action == "renew":
        participants.renew_link(db(), person)
    elif action == "revoke":
        participants.revoke_link(db(), person)
    else:
        attempt(db(), start_erasure(db(), person))
    db().commit()
    if action == "renew":
        return redirect(
            url_for(".index", study_id=study.id, renewed=person.number, _anchor="links")
        )
    return to_people(study)

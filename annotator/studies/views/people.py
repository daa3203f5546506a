"""A study's People tab: invitations, the open link, revoking and erasing."""

from collections.abc import Sequence

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from annotator import limits
from annotator.errors import UserError
from annotator.studies import participants, places
from annotator.studies.tables import Participant, Study
from annotator.studies.views.own import start_work
from annotator.tokens import hash_token
from annotator.web.access import current_organiser, owner_only
from annotator.web.context import db, showing_errors
from annotator.web.once import hand_over, handed_over
from assessment.language import gettext as _

blueprint = Blueprint("people", __name__, url_prefix="/studies/<int:study_id>/people")


def show_links(study: Study, invited: Sequence[tuple[Participant, str]]) -> ResponseReturnValue:
    """Go to the tab with the links just made. They are stored hashed, so only now are they seen."""
    page = url_for("studies.people.index", study_id=study.id)
    return hand_over(page, {hash_token(token): token for _person, token in invited})


def _tab(study: Study) -> str:
    people, tokens = participants.participants_of(db(), study), handed_over() or {}
    token = places.open_link_token(db(), study)
    return render_template(
        "studies/people.html",
        study=study,
        people=people,
        still_in=places.people_in(db(), study),
        links=[
            (
                person,
                url_for("studies.joining.join", token=tokens[person.link_hash], _external=True),
            )
            for person in people
            if person.link_hash in tokens
        ],
        open_link=token and url_for("studies.joining.enrol", token=token, _external=True),
        taken=places.places_taken(db(), study),
    )


def _to_tab(study: Study) -> ResponseReturnValue:
    return redirect(url_for(".index", study_id=study.id))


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
            invited = participants.invite(db(), study, [*names, *[None] * count], role=role)
            db().commit()
            return show_links(study, invited)
    return _tab(study)


@blueprint.post("/open-link")
@owner_only()
def open_link(study: Study) -> ResponseReturnValue:
    with showing_errors():
        count = request.form.get("places", -1, type=int)
        minutes = request.form.get("idle_minutes", 0, type=int)
        places.set_places(db(), study, count, idle_minutes=minutes)
        db().commit()
        return redirect(url_for(".index", study_id=study.id, _anchor="open-link"))
    return _tab(study)


@blueprint.post("/open-link/replace")
@owner_only()
def replace_open_link(study: Study) -> ResponseReturnValue:
    places.replace_open_link(db(), study)
    db().commit()
    return redirect(url_for(".index", study_id=study.id, _anchor="open-link"))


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
        return _to_tab(study)
    if action == "renew":
        token = participants.renew_link(db(), person)
        db().commit()
        return show_links(study, [(person, token)])
    if action == "revoke":
        participants.revoke_link(db(), person)
    else:
        participants.erase_participant(db(), person)
    db().commit()
    return _to_tab(study)

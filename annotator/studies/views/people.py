"""A study's People tab: invitations, the open link, revoking and erasing."""

from collections.abc import Sequence

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from annotator import limits
from annotator.errors import UserError
from annotator.studies import participants
from annotator.studies.tables import Participant, Study
from annotator.studies.views.joining import start_work
from annotator.web.access import current_organiser, current_participant, owner_only
from annotator.web.context import db, get_or_404, showing_errors
from assessment.language import gettext as _

blueprint = Blueprint("people", __name__, url_prefix="/studies/<int:study_id>/people")


def render_people(
    study: Study, *, invited: Sequence[tuple[Participant, str]] = (), open_token: str | None = None
) -> str:
    """The tab, with the links just made: they are stored hashed and cannot be shown again."""
    return render_template(
        "studies/people.html",
        study=study,
        people=participants.participants_of(db(), study),
        links=[
            (person, url_for("studies.joining.join", token=token, _external=True))
            for person, token in invited
        ],
        open_link=open_token and url_for("studies.joining.enrol", token=open_token, _external=True),
    )


@blueprint.route("", methods=["GET", "POST"])
@owner_only()
def index(study: Study) -> str:
    if request.method == "POST":
        with showing_errors():
            names = [line for line in request.form.get("names", "").splitlines() if line.strip()]
            count = min(request.form.get("count", 0, type=int), limits.INVITATIONS + 1)
            if not names and count <= 0:
                raise UserError(_("Give some names, or a number of unnamed links."))
            role = request.form.get("role", "participant")
            invited = participants.invite(db(), study, [*names, *[None] * count], role=role)
            db().commit()
            return render_people(study, invited=invited)
    return render_people(study)


@blueprint.post("/open-link")
@owner_only()
def open_link(study: Study) -> str:
    token = None
    with showing_errors():
        token = participants.set_open_link(db(), study, request.form.get("places", -1, type=int))
        db().commit()
    return render_people(study, open_token=token)


@blueprint.post("/me")
@owner_only()
def take_part(study: Study) -> ResponseReturnValue:
    """Let the organiser in as a participant under their own name."""
    name = current_organiser().name
    me = next((p for p in participants.participants_of(db(), study) if p.name == name), None)
    if me is None:
        [(me, _token)] = participants.invite(db(), study, [name])
    elif me is not current_participant(study.id):
        participants.renew_link(db(), me)
    return start_work(me)


@blueprint.post("/<int:participant_id>/<any(renew, revoke, erase):action>")
@owner_only()
def change(study: Study, participant_id: int, action: str) -> ResponseReturnValue:
    person = get_or_404(Participant, participant_id, study_id=study.id)
    if action == "renew":
        token = participants.renew_link(db(), person)
        db().commit()
        return render_people(study, invited=[(person, token)])
    (participants.revoke_link if action == "revoke" else participants.erase_participant)(
        db(), person
    )
    db().commit()
    return redirect(url_for(".index", study_id=study.id))

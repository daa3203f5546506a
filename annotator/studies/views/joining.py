"""How participants come in and withdraw. Opening a link changes nothing, as mail scanners do it."""

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from annotator.audit.log import record
from annotator.database import now
from annotator.studies import participants
from annotator.studies.tables import Participant, Study
from annotator.web.access import (
    current_participant,
    participant_by_link,
    participant_only,
    public,
    sign_in_participant,
)
from annotator.web.context import db
from assessment.language import N_
from assessment.language import gettext as _

blueprint = Blueprint("joining", __name__)


def _dead_link() -> str:
    return _("This link does not work any more. Ask the organiser for a new one.")


def start_work(participant: Participant) -> ResponseReturnValue:
    db().info["actor"] = participant.pseudonym
    participant.joined_at = participant.joined_at or now()
    record(db(), N_("signed in"), participant.study)
    db().commit()
    sign_in_participant(participant)
    page = "adjudicate" if participant.role == "adjudicator" else "work"
    return redirect(url_for(f"{participant.study.kind}.{page}", study_id=participant.study_id))


@blueprint.route("/join/<token>", methods=["GET", "POST"])
@public
def join(token: str) -> ResponseReturnValue:
    participant = participant_by_link(participants.hash_token(token)) or abort(404, _dead_link())
    if "withdraw" in request.form and request.method == "POST":
        sign_in_participant(participant)
        return redirect(url_for(".withdraw", study_id=participant.study_id))
    if request.method == "POST":
        return start_work(participant)
    return render_template("studies/join.html", study=participant.study, participant=participant)


@blueprint.route("/enrol/<token>", methods=["GET", "POST"])
@public
def enrol(token: str) -> ResponseReturnValue:
    query = select(Study).filter_by(open_link_hash=participants.hash_token(token))
    study = db().scalar(query) or abort(404, _dead_link())
    if request.method != "POST":
        return render_template("studies/join.html", study=study)
    external_id = request.args.get("PROLIFIC_PID") or None
    returning = current_participant(study.id)
    if returning and returning.external_id == external_id:
        return start_work(returning)
    participant, personal = participants.enrol(db(), study, external_id)
    db().commit()
    if external_id:
        return start_work(participant)
    # With no id to know them by, their own link is the way back from another device.
    sign_in_participant(participant)
    return redirect(url_for(".join", token=personal))


@blueprint.route("/withdraw/<int:study_id>", methods=["GET", "POST"])
@participant_only(role=None, must_be_open=False)
def withdraw(participant: Participant) -> str:
    if erased := request.method == "POST":
        participants.erase_participant(db(), participant)
        db().commit()
    return render_template("studies/withdraw.html", participant=participant, erased=erased)

"""A participant's own page, which works whatever state the study is in, and withdrawing."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from annotator.audit.log import record
from annotator.core.database import now
from annotator.jobs.foreground import attempt
from annotator.studies.access import (
    PARTICIPANT,
    participant_only,
    participants_here,
    sign_out_participant,
)
from annotator.studies.erasing import start_erasure
from annotator.studies.participants import visible_links
from annotator.studies.platforms import completion_of
from annotator.studies.tables import Participant
from annotator.web.access import public
from annotator.web.context import db
from assessment.language import N_

blueprint = Blueprint("own", __name__, url_prefix="/you")
in_any_state = participant_only(role=None, must_be_open=False)


@blueprint.app_template_global()
def own_page(participant: Participant) -> str:
    return url_for("studies.own.show", **participant.route)


@blueprint.app_template_global()
def work_page(participant: Participant) -> str | None:
    """None while they cannot work. Adjudicators go on after the study has closed."""
    study = participant.study
    if participant.role == "adjudicator" and study.state != "draft":
        return url_for("annotation.adjudicate", **participant.route)
    return url_for(f"{study.kind}.work", **participant.route) if study.state == "open" else None


def start_work(participant: Participant) -> ResponseReturnValue:
    """Lead someone who has shown who they are to their work, or else to their own page."""
    db().info["actor"] = participant.pseudonym
    record(db(), N_("signed in"), participant.study)
    if participant.entrance != "open link":
        participant.link_salt = None
    if work := work_page(participant):
        participant.joined_at = participant.joined_at or now()
    db().commit()
    return redirect(work or own_page(participant))


@blueprint.get("")
@public
def index() -> str:
    return render_template("studies/own_index.html", people=list(participants_here().values()))


@blueprint.route(f"/{PARTICIPANT}", methods=["GET", "POST"])
@in_any_state
def show(participant: Participant) -> ResponseReturnValue:
    if request.method == "POST":
        return start_work(participant)
    return render_template(
        "studies/own.html",
        study=participant.study,
        participant=participant,
        completion=completion_of(participant),
        links=[token for _person, token in visible_links(db(), [participant])],
    )


@blueprint.post(f"/{PARTICIPANT}/leave")
@in_any_state
def leave(participant: Participant) -> ResponseReturnValue:
    sign_out_participant(participant)
    return redirect(url_for(".gone", how="left"))


@blueprint.route(f"/{PARTICIPANT}/withdraw", methods=["GET", "POST"])
@in_any_state
def withdraw(participant: Participant) -> ResponseReturnValue:
    if request.method == "POST":
        return erase(participant)
    return render_template("studies/withdraw.html", participant=participant)


def erase(participant: Participant) -> ResponseReturnValue:
    sign_out_participant(participant)
    attempt(db(), start_erasure(db(), participant))
    return redirect(url_for("studies.own.gone", how="withdrawn"))


@blueprint.get("/<any(left, withdrawn):how>")
@public
def gone(how: str) -> str:
    return render_template("studies/gone.html", withdrawn=how == "withdrawn")

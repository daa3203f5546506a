"""How participants come in. Opening a link changes nothing, since mail scanners do that too."""

from flask import (
    Blueprint,
    Response,
    abort,
    make_response,
    redirect,
    render_template,
    request,
    url_for,
)
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from annotator.core.database import lock
from annotator.core.errors import ConflictError
from annotator.core.tokens import hash_token
from annotator.studies import places
from annotator.studies.access import participant_by_link, participants_here, sign_in_participant
from annotator.studies.platforms import (
    MTURK_PREVIEW,
    MTURK_SITES,
    Recruit,
    completion_of,
    recruit_in,
)
from annotator.studies.tables import Participant, Study
from annotator.studies.views.own import start_work
from annotator.web.access import public
from annotator.web.context import db
from annotator.web.protections import content_policy
from assessment.language import gettext as _

blueprint = Blueprint("joining", __name__)


def _dead_link() -> str:
    return _("This link does not work any more. Ask the organiser for a new one.")


@blueprint.route("/join/<token>", methods=["GET", "POST"])
@public
def join(token: str) -> ResponseReturnValue:
    participant = participant_by_link(token) or abort(404, _dead_link())
    if request.method == "POST":
        sign_in_participant(participant)
        return start_work(participant)
    return render_template("studies/join.html", study=participant.study, participant=participant)


@blueprint.route("/enrol/<token>", methods=["GET", "POST"])
@public
def enrol(token: str) -> ResponseReturnValue:
    query = select(Study).filter_by(open_link_hash=hash_token(token))
    study = db().scalar(query) or abort(404, _dead_link())
    recruit = recruit_in(request.args)
    if "turkSubmitTo" in request.args or request.args.get("assignmentId") == MTURK_PREVIEW:
        return _hit_page(study, token, recruit)
    if request.method == "POST":
        return _enter(study, recruit)
    known = places.find_recruit(db(), study, recruit) if recruit else _last_here(study)
    return render_template(
        "studies/enrol.html",
        study=study,
        recruit=recruit,
        known=known,
        full=not places.admits_newcomers(db(), study),
    )


def _last_here(study: Study) -> Participant | None:
    person = participants_here().get(study.id)
    return person if person and person.is_enrolled else None


def _enter(study: Study, recruit: Recruit | None) -> ResponseReturnValue:
    if recruit is None:
        participant, personal = places.enrol(db(), study, None)
        db().commit()
        sign_in_participant(participant)
        # With no id to know them by, their own link is the way back from another device.
        return redirect(url_for(".join", token=personal))
    lock(db(), study)
    known = places.find_recruit(db(), study, recruit)
    if known and known.link_hash is None:
        raise ConflictError(
            _("The organiser has ended your part. To have your answers erased, ask them.")
        )
    participant = known or places.enrol(db(), study, recruit)[0]
    sign_in_participant(participant)
    return start_work(participant)


def _hit_page(study: Study, token: str, recruit: Recruit | None) -> Response:
    """What MTurk shows in its frame. Cookies do not reach a frame, so the work opens in a tab."""
    known = places.find_recruit(db(), study, recruit) if recruit else None
    site = request.args.get("turkSubmitTo", "").rstrip("/")
    is_accepted = recruit and site in MTURK_SITES and request.args["assignmentId"] != MTURK_PREVIEW
    page = render_template(
        "studies/hit.html",
        work=url_for(".enrol", token=token, workerId=recruit.id)
        if recruit and is_accepted
        else None,
        known=known,
        completion=completion_of(known) if known else None,
        submit=f"{site}/mturk/externalSubmit",
    )
    response = make_response(page)
    mturk = "https://*.mturk.com"
    response.headers["Content-Security-Policy"] = content_policy(forms=mturk, frames=mturk)
    return response

"""Setting up a home, and its team of organisers."""

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from annotator.accounts import operations as accounts
from annotator.accounts.access import current_organiser, organiser_only
from annotator.accounts.sessions import begin_session
from annotator.accounts.tables import Organiser
from annotator.accounts.views import SPENT_LINK
from annotator.core.names import clean_name
from annotator.team import operations
from annotator.web.access import public
from annotator.web.context import db, get_or_404, showing_errors
from assessment.language import gettext as _

blueprint = Blueprint("team", __name__)


@blueprint.route("/setup/<token>", methods=["GET", "POST"])
@public
def setup(token: str) -> ResponseReturnValue:
    if not accounts.may_set_up(db(), token):
        abort(404, _(SPENT_LINK))
    if request.method == "POST":
        with showing_errors():
            db().info["actor"] = clean_name(request.form["name"])
            organiser = operations.add_organiser(db(), request.form["name"])
            accounts.set_password(db(), organiser, request.form["password"])
            begin_session(organiser)
            return redirect(url_for("studies.index"))
    return render_template("accounts/password.html", shortest=accounts.SHORTEST_PASSWORD)


@blueprint.route("/organisers", methods=["GET", "POST"])
@organiser_only
def organisers() -> ResponseReturnValue:
    if request.method == "POST":
        with showing_errors():
            return _show_invitation(operations.add_organiser(db(), request.form["name"]))
    team, me = accounts.all_organisers(db()), current_organiser()
    invited = next((one for one in team if one.name == request.args.get("invited")), None)
    link = None
    if invited and operations.may_invite(db(), invited, by=me):
        token = accounts.link_token(db(), invited, "password")
        link = url_for("accounts.password", token=token, _external=True)
    return render_template("accounts/organisers.html", organisers=team, invited=invited, link=link)


def _show_invitation(organiser: Organiser) -> ResponseReturnValue:
    db().commit()
    return redirect(url_for(".organisers", invited=organiser.name))


@blueprint.post("/organisers/<int:organiser_id>/invite")
@organiser_only
def invite_again(organiser_id: int) -> ResponseReturnValue:
    with showing_errors():
        organiser = _shown_organiser(organiser_id)
        operations.invite_again(db(), organiser, by=current_organiser())
        return _show_invitation(organiser)
    return redirect(url_for(".organisers"))


@blueprint.post("/organisers/<int:organiser_id>/remove")
@organiser_only
def remove(organiser_id: int) -> ResponseReturnValue:
    with showing_errors():
        operations.remove_organiser(db(), _shown_organiser(organiser_id))
        db().commit()
    return redirect(url_for(".organisers"))


def _shown_organiser(organiser_id: int) -> Organiser:
    """A removed organiser's number can pass to the next, so the page also sends the name."""
    return get_or_404(Organiser, organiser_id, name=request.args.get("name"))

"""Setting up, signing in and out, passwords, and the team of organisers."""

import re

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from annotator.accounts import operations
from annotator.accounts.sessions import begin_session, count_guess, end_session
from annotator.accounts.tables import Organiser
from annotator.audit.log import record
from annotator.core.errors import UserError
from annotator.core.names import clean_name
from annotator.web.access import current_organiser, organiser_only, public
from annotator.web.context import db, get_or_404, showing_errors
from assessment.language import N_
from assessment.language import gettext as _

blueprint = Blueprint("accounts", __name__)


@blueprint.route("/sign-in", methods=["GET", "POST"])
@public
def sign_in() -> ResponseReturnValue:
    organisers = operations.all_organisers(db())
    if request.method != "POST" and not any(one.password_hash for one in organisers):
        return render_template("accounts/not_set_up.html", organisers=organisers)
    if request.method == "POST":
        with showing_errors():
            name = clean_name(request.form["name"])
            count_guess(name.casefold())
            organiser = operations.authenticate(db(), name, request.form["password"])
            if organiser is None:
                record(db(), N_("sign-in refused"), detail=request.remote_addr or "")
                db().commit()
                raise UserError(_("The name or the password is wrong."))
            begin_session(organiser)
            wanted = request.args.get("next", "")
            is_own_page = re.fullmatch(r"(/[\w.-]+)+/?", wanted)
            return redirect(request.script_root + (wanted if is_own_page else "/"))
    return render_template("accounts/sign_in.html")


@blueprint.post("/sign-out")
@public
def sign_out() -> ResponseReturnValue:
    end_session()
    return redirect(url_for(".sign_in"))


def _spent_link() -> str:
    return _("This link has been used or has expired. Sign in, or ask for a new link.")


@blueprint.route("/setup/<token>", methods=["GET", "POST"])
@public
def setup(token: str) -> ResponseReturnValue:
    if not operations.may_set_up(db(), token):
        abort(404, _spent_link())
    if request.method == "POST":
        with showing_errors():
            db().info["actor"] = clean_name(request.form["name"])
            organiser = operations.add_organiser(db(), request.form["name"])
            operations.set_password(db(), organiser, request.form["password"])
            begin_session(organiser)
            return redirect(url_for("studies.index"))
    return render_template("accounts/password.html", shortest=operations.SHORTEST_PASSWORD)


@blueprint.route("/password/<token>", methods=["GET", "POST"])
@public
def password(token: str) -> ResponseReturnValue:
    organiser = operations.organiser_by_link(db(), token, "password") or abort(404, _spent_link())
    db().info["actor"] = organiser.name
    if request.method == "POST":
        with showing_errors():
            operations.set_password(db(), organiser, request.form["password"])
            begin_session(organiser)
            return redirect(url_for("studies.index"))
    return render_template(
        "accounts/password.html", organiser=organiser, shortest=operations.SHORTEST_PASSWORD
    )


@blueprint.get("/enter/<token>")
@public
def enter(token: str) -> ResponseReturnValue:
    """The demo's sign-in link."""
    begin_session(operations.organiser_by_link(db(), token, "enter") or abort(404, _spent_link()))
    return redirect(url_for("studies.index"))


@blueprint.route("/password", methods=["GET", "POST"])
@organiser_only
def change_password() -> ResponseReturnValue:
    me = current_organiser()
    if request.method == "POST":
        with showing_errors():
            count_guess(me.name.casefold())
            present = request.form.get("present", "")
            if me.password_hash and not operations.authenticate(db(), me.name, present):
                raise UserError(_("That is not your present password."))
            operations.set_password(db(), me, request.form["password"])
            begin_session(me)
            flash(_("Your password is changed, and your other browsers are signed out."), "success")
            return redirect(url_for(".organisers"))
    return render_template("accounts/change_password.html", shortest=operations.SHORTEST_PASSWORD)


@blueprint.route("/organisers", methods=["GET", "POST"])
@organiser_only
def organisers() -> ResponseReturnValue:
    if request.method == "POST":
        with showing_errors():
            return _show_invitation(operations.add_organiser(db(), request.form["name"]))
    team, me = operations.all_organisers(db()), current_organiser()
    invited = next((one for one in team if one.name == request.args.get("invited")), None)
    link = None
    if invited and operations.may_invite(db(), invited, by=me):
        token = operations.link_token(db(), invited, "password")
        link = url_for(".password", token=token, _external=True)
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

"""Setting up, signing in and out, and inviting other organisers."""

import re

from flask import Blueprint, abort, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from annotator.accounts import operations
from annotator.accounts.sessions import begin_session, count_guess
from annotator.audit.log import record
from annotator.errors import UserError
from annotator.names import clean_name
from annotator.web.access import organiser_only, public
from annotator.web.context import db, showing_errors
from assessment.language import N_
from assessment.language import gettext as _

blueprint = Blueprint("accounts", __name__)


@blueprint.route("/sign-in", methods=["GET", "POST"])
@public
def sign_in() -> ResponseReturnValue:
    if not operations.has_organiser(db()):
        return render_template("accounts/not_set_up.html")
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
    session.clear()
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
            organiser = operations.add_organiser(db(), request.form["name"])
            operations.set_password(db(), organiser, request.form["password"])
            begin_session(organiser)
            return redirect(url_for("studies.index"))
    return render_template("accounts/password.html", shortest=operations.SHORTEST_PASSWORD)


@blueprint.route("/password/<token>", methods=["GET", "POST"])
@public
def password(token: str) -> ResponseReturnValue:
    organiser = operations.organiser_by_link(db(), token, "password") or abort(404, _spent_link())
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


@blueprint.route("/organisers", methods=["GET", "POST"])
@organiser_only
def organisers() -> ResponseReturnValue:
    link = None
    if request.method == "POST":
        with showing_errors():
            added = operations.add_organiser(db(), request.form["name"])
            db().commit()
            token = operations.link_token(db(), added, "password")
            link = url_for(".password", token=token, _external=True)
    return render_template(
        "accounts/organisers.html", organisers=operations.all_organisers(db()), link=link
    )

"""Signing in and out, and passwords."""

import re

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from annotator.accounts import operations
from annotator.accounts.access import current_organiser, organiser_only
from annotator.accounts.sessions import begin_session, count_guess, end_session
from annotator.audit.log import record
from annotator.core.errors import UserError
from annotator.core.names import clean_name
from annotator.web.access import public
from annotator.web.context import db, showing_errors
from assessment.language import N_
from assessment.language import gettext as _

blueprint = Blueprint("accounts", __name__)

SPENT_LINK = N_("This link has been used or has expired. Sign in, or ask for a new link.")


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


@blueprint.route("/password/<token>", methods=["GET", "POST"])
@public
def password(token: str) -> ResponseReturnValue:
    organiser = operations.organiser_by_link(db(), token, "password") or abort(404, _(SPENT_LINK))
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
    begin_session(operations.organiser_by_link(db(), token, "enter") or abort(404, _(SPENT_LINK)))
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
            return redirect(url_for("team.organisers"))
    return render_template("accounts/change_password.html", shortest=operations.SHORTEST_PASSWORD)

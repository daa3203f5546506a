"""Keeps organisers signed in, and slows down the guessing of passwords."""

from flask import Flask, abort, current_app, redirect, request, session, url_for
from flask_login import LoginManager, login_user
from limits import parse, storage, strategies
from werkzeug import Response

from annotator.accounts.operations import organiser_by_stamp
from annotator.accounts.tables import Organiser
from annotator.audit.log import record
from annotator.web.context import db
from annotator.web.failures import wants_json
from assessment.language import N_
from assessment.language import gettext as _

GUESSES = parse("10 per 5 minutes")
GUESSES_BY_ADDRESS = parse("50 per 5 minutes")


def manage_sign_ins(app: Flask) -> None:
    logins = app.extensions["login"] = LoginManager(app)
    logins.session_protection = None
    logins.user_loader(lambda stamp: organiser_by_stamp(db(), stamp))
    logins.unauthorized_handler(_ask_to_sign_in)
    # Flask-Limiter's engine, without its hooks on every request, which raters' saves would pay for.
    app.extensions["guesses"] = strategies.MovingWindowRateLimiter(storage.MemoryStorage())


def _ask_to_sign_in() -> Response:
    if wants_json():
        abort(401)
    wanted = request.path if request.method == "GET" and request.path != "/" else None
    return redirect(url_for("accounts.sign_in", next=wanted))


def count_guess(name: str) -> None:
    """Refuse an address that keeps trying passwords. Signing in clears that name's count."""
    guesses, address = current_app.extensions["guesses"], request.remote_addr or ""
    if not (guesses.hit(GUESSES_BY_ADDRESS, address) and guesses.hit(GUESSES, address, name)):
        abort(429, _("Too many attempts. Wait five minutes and try again."))


def begin_session(organiser: Organiser) -> None:
    address = request.remote_addr or ""
    db().info["actor"] = organiser.name
    record(db(), N_("signed in"), detail=address)
    db().commit()
    current_app.extensions["guesses"].clear(GUESSES, address, organiser.name.casefold())
    login_user(organiser)
    session.permanent = True

"""Keeps organisers signed in, and slows down the guessing of passwords."""

from flask import Flask, abort, current_app, redirect, request, session, url_for
from flask_login import LoginManager
from limits import parse, storage, strategies
from sqlalchemy import delete, select
from werkzeug import Response

from annotator.accounts.tables import Organiser, SignIn
from annotator.audit.log import record
from annotator.core.database import now
from annotator.core.tokens import hash_token, new_token
from annotator.web.context import db
from annotator.web.failures import wants_json
from assessment.language import N_
from assessment.language import gettext as _

GUESSES = parse("10 per 5 minutes")
GUESSES_BY_ADDRESS = parse("50 per 5 minutes")


def manage_sign_ins(app: Flask) -> None:
    logins = app.extensions["login"] = LoginManager(app)
    logins.session_protection = None
    logins.request_loader(lambda _request: _signed_in())
    logins.unauthorized_handler(_ask_to_sign_in)
    # Flask-Limiter's engine, without its hooks on every request, which raters' saves would pay for.
    app.extensions["guesses"] = strategies.MovingWindowRateLimiter(storage.MemoryStorage())


def _signed_in() -> Organiser | None:
    if "sign_in" not in session:
        return None
    query = select(Organiser).join(SignIn).filter_by(token_hash=hash_token(session["sign_in"]))
    oldest = now() - current_app.permanent_session_lifetime
    return db().scalar(query.where(SignIn.created_at > oldest))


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
    _delete_sign_in()
    token = new_token()
    db().add(SignIn(token_hash=hash_token(token), organiser_id=organiser.id))
    db().commit()
    current_app.extensions["guesses"].clear(GUESSES, address, organiser.name.casefold())
    session["sign_in"] = token
    session.permanent = True


def end_session() -> None:
    """A copy of the cookie stops working too."""
    _delete_sign_in()
    db().commit()
    session.clear()


def _delete_sign_in() -> None:
    if "sign_in" in session:
        db().execute(delete(SignIn).filter_by(token_hash=hash_token(session["sign_in"])))

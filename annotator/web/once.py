"""Makes every form safe to send twice, to reload and to go Back to.

A form carries a key. One that has acted ends in a redirect, and a second copy of it, to this
server or another, gets that same redirect without acting.
"""

import base64
import hashlib
import re
import time
from contextlib import suppress
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from flask import Flask, g, redirect, request, session
from flask.sessions import session_json_serializer as serializer
from sqlalchemy import delete, select, update
from sqlalchemy.exc import SQLAlchemyError
from werkzeug import Response
from werkzeug.datastructures import ImmutableMultiDict

from annotator.core.database import insert_new, now
from annotator.core.errors import ConflictError
from annotator.core.tokens import new_token
from annotator.web.context import db
from annotator.web.tables import SentForm
from assessment.language import gettext as _

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

_KEPT = timedelta(hours=1)
_PATIENCE_SECONDS = 20
_OWN_PAGE = re.compile(r"/(?![/\\])\S*")


def read_form_keys(app: Flask) -> None:
    """Comes before the CSRF check, whose refusal offers the form's page."""
    app.jinja_env.globals.update(form_key=_form_key, form_page=form_page)
    app.before_request(_read_key)


def send_forms_once(app: Flask) -> None:
    app.before_request(_await_turn)
    app.after_request(_note_outcome)
    app.teardown_request(_end_turn)


def form_page() -> str | None:
    """The address that shows this request's form again, without sending it."""
    if request.method == "POST":
        page: str | None = g.get("form_page")
        return page
    return request.script_root + request.full_path.removesuffix("?")


def _form_key() -> str:
    return f"{new_token()} {form_page() or ''}"


def _read_key() -> None:
    """A form that was changed before it was sent again is another form. Views never see the key."""
    if request.method != "POST" or request.endpoint is None or "form_key" not in request.form:
        return
    files = [(name, file.filename) for name, file in request.files.items(multi=True)]
    fields = list(request.form.items(multi=True))
    g.form_secret = hashlib.sha256(ascii((request.full_path, fields, files)).encode()).digest()
    page = request.form["form_key"].partition(" ")[2]
    g.form_page = page if _OWN_PAGE.fullmatch(page) else None
    request.form = ImmutableMultiDict(pair for pair in fields if pair[0] != "form_key")


def _cipher() -> "Fernet":
    from cryptography.fernet import Fernet

    return Fernet(base64.urlsafe_b64encode(g.form_secret))


def _await_turn() -> Response | None:
    if "form_secret" not in g:
        return None
    digest = hashlib.sha256(g.form_secret).hexdigest()
    claim = insert_new(db(), SentForm).values(digest=digest).returning(SentForm.digest)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        db().execute(delete(SentForm).where(SentForm.created_at < now() - _KEPT))
        is_first = db().scalar(claim) is not None
        outcome = db().scalar(select(SentForm.outcome).filter_by(digest=digest))
        db().commit()
        if is_first:
            g.form_digest, g.cookie_before = digest, serializer.dumps(dict(session))
            return None
        if outcome:
            return _repeat(**serializer.loads(_cipher().decrypt(outcome).decode()))
        time.sleep(0.1)
    raise ConflictError(_("This form was sent already, and is still being handled."))


def _repeat(location: str, gained: dict[str, Any], lost: list[str]) -> Response:
    # A browser drops the reply to the first click of two, and the cookie with it.
    session.update(gained)
    for name in lost:
        session.pop(name, None)
    return redirect(location)


def _note_outcome(response: Response) -> Response:
    if "form_digest" in g and response.status_code in {302, 303} and "refused" not in g:
        before = serializer.loads(g.cookie_before)
        outcome = {
            "location": response.location,
            "gained": {name: value for name, value in session.items() if before.get(name) != value},
            "lost": [name for name in before if name not in session],
        }
        g.form_outcome = _cipher().encrypt(serializer.dumps(outcome).encode()).decode()
    return response


def _end_turn(_error: BaseException | None) -> None:
    """A form that was refused, or that only downloads, has not acted, and may be sent again."""
    if "form_digest" not in g:
        return
    sent = SentForm.digest == g.pop("form_digest")
    ending = (
        update(SentForm).values(outcome=g.form_outcome) if "form_outcome" in g else delete(SentForm)
    )
    # If this fails, a second copy is refused, which is safe.
    with suppress(SQLAlchemyError):
        db().rollback()
        db().execute(ending.where(sent))
        db().commit()

"""Makes every form safe to send twice, to reload and to go Back to.

A form carries a key. One that has acted ends in a redirect, and a second copy of it gets that
same redirect without acting. What is remembered includes links, so it stays in this process's
memory, and only for minutes.
"""

import copy
import hashlib
import re
import threading
import time
from dataclasses import dataclass, field
from typing import Any

from flask import Flask, current_app, g, redirect, request, session
from flask_login import current_user
from werkzeug import Response
from werkzeug.datastructures import ImmutableMultiDict

from annotator.tokens import new_token

_KEPT_SECONDS = 15 * 60
_MOST_KEPT = 10_000
_OWN_PAGE = re.compile(r"/(?![/\\])\S*")


class _Recent:
    """Forgets its oldest entries."""

    def __init__(self) -> None:
        self._entries: dict[object, tuple[float, Any]] = {}
        self._lock = threading.Lock()

    def setdefault(self, key: object, value: Any) -> Any:
        with self._lock:
            while self._entries:
                oldest, (since, _value) = next(iter(self._entries.items()))
                if len(self._entries) < _MOST_KEPT and time.monotonic() - since < _KEPT_SECONDS:
                    break
                del self._entries[oldest]
            return self._entries.setdefault(key, (time.monotonic(), value))[1]


@dataclass
class _Sending:
    """A form with its content and, once it has acted, where it led and what the cookie gained."""

    turn: threading.Lock = field(default_factory=threading.Lock)
    location: str | None = None
    gained: dict[str, Any] = field(default_factory=dict)
    lost: set[str] = field(default_factory=set)


def send_forms_once(app: Flask) -> None:
    """Comes before the CSRF check, whose token the first copy may have ended by signing out."""
    app.extensions["recent"] = _Recent()
    app.jinja_env.globals.update(form_key=_form_key, form_page=form_page)
    app.before_request(_await_turn)
    app.after_request(_remember)
    app.teardown_request(_end_turn)


def _recent() -> _Recent:
    recent: _Recent = current_app.extensions["recent"]
    return recent


def form_page() -> str | None:
    """The address that shows this request's form again, without sending it."""
    if request.method == "POST":
        page: str | None = g.get("form_page")
        return page
    return request.script_root + request.full_path.removesuffix("?")


def _form_key() -> str:
    return f"{new_token()} {form_page() or ''}"


def _await_turn() -> Response | None:
    if request.method != "POST" or request.endpoint is None or "form_key" not in request.form:
        return None
    files = [(name, file.filename) for name, file in request.files.items(multi=True)]
    fields = list(request.form.items(multi=True))
    identity = hashlib.sha256(ascii((request.full_path, fields, files)).encode()).digest()
    page = request.form["form_key"].partition(" ")[2]
    g.form_page = page if _OWN_PAGE.fullmatch(page) else None
    request.form = ImmutableMultiDict(pair for pair in fields if pair[0] != "form_key")

    sending: _Sending = _recent().setdefault(identity, _Sending())
    sending.turn.acquire()
    g.sending, g.cookie_before = sending, copy.deepcopy(dict(session))
    if sending.location is None:
        return None
    # A browser drops the reply to the first click of two, and the cookie with it.
    session.update(copy.deepcopy(sending.gained))
    for name in sending.lost:
        session.pop(name, None)
    return redirect(sending.location)


def _remember(response: Response) -> Response:
    sending: _Sending | None = g.get("sending")
    has_acted = response.status_code in {302, 303} and "refused" not in g
    if sending and sending.location is None and has_acted:
        before, after = g.cookie_before, copy.deepcopy(dict(session))
        sending.location = response.location
        sending.gained = {name: value for name, value in after.items() if before.get(name) != value}
        sending.lost = before.keys() - after.keys()
    return response


def _end_turn(_error: BaseException | None) -> None:
    if sending := g.pop("sending", None):
        sending.turn.release()


def hand_over(page: str, secret: object) -> Response:
    """Redirect the organiser to `page`, which may show `secret`, also after a reload."""
    key = new_token()
    _recent().setdefault((current_user.id, page, key), secret)
    return redirect(f"{page}?new={key}")


def handed_over() -> Any:
    if "new" not in request.args:
        return None
    page = request.script_root + request.path
    return _recent().setdefault((current_user.id, page, request.args["new"]), None)

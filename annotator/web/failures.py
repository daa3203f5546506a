"""Turns what goes wrong into a page, or into JSON for a script, that says what to do."""

from flask import Flask, Response, current_app, g, jsonify, make_response, render_template, request
from flask_wtf.csrf import CSRFError
from sqlalchemy.exc import DataError, InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from werkzeug.exceptions import HTTPException

from annotator.core import limits
from annotator.core.errors import USER_ERRORS, overtaken
from annotator.web.races import RACES, is_race
from assessment.language import gettext as _


def wants_json() -> bool:
    return request.is_json or request.accept_mimetypes.best == "application/json"


def _failure(status: int, message: str) -> Response:
    if wants_json():
        return make_response(jsonify(error=message), status)
    return make_response(render_template("error.html", status=status, message=message), status)


def _refused(error: Exception) -> Response:
    return _failure(getattr(error, "status", 400), str(error))


def _http_failure(error: HTTPException) -> Response:
    status = error.code or 500
    if isinstance(error, CSRFError):
        stale = _(
            "That page was out of date, so nothing was saved. Open it again, with cookies on."
        )
        return _failure(403, stale)
    megabytes = (request.max_content_length or 0) // limits.MEGABYTE
    standard = {
        400: _("The request was incomplete. Reload the page and try again."),
        401: _("Sign in to go on."),
        403: _("You do not have access to this page."),
        404: _("There is no such page, or you do not have access to it."),
        405: _("This address cannot be opened that way. Go back and try again."),
        413: _("That is more than the limit of %(limit)d MB.", limit=megabytes),
        500: _("Something went wrong on the server. What was saved before is safe."),
    }
    if error.description == type(error).description and status in standard:
        return _failure(status, standard[status])
    return _failure(status, error.description or error.name)


def _unstorable(_error: Exception) -> Response:
    return _failure(400, _("That holds a number or a character that cannot be stored."))


def _lost_race(error: Exception) -> Response:
    current_app.logger.warning("%s in %s", type(error).__name__, request.endpoint)
    return _refused(overtaken())


def _storage_failure(error: Exception) -> Response:
    if is_race(error):
        return _lost_race(error)
    current_app.logger.error("Storage failed in %s: %s", request.endpoint, error)
    if isinstance(error, FileNotFoundError):
        return _failure(503, _("A file is missing on the server. `blindmark check` names it."))
    message = _("The server cannot reach its database or its disk is full, so nothing was saved.")
    return _failure(503, message)


def _mark_refused_form(response: Response) -> Response:
    if "refused" in g and response.status_code == 200:
        response.status_code = getattr(g.refused, "status", 400)
    return response


def handle_failures(app: Flask) -> None:
    for refusal in USER_ERRORS:
        app.register_error_handler(refusal, _refused)
    for unstorable in (DataError, OverflowError, UnicodeEncodeError):
        app.register_error_handler(unstorable, _unstorable)
    for storage in (OperationalError, InterfaceError, PoolTimeoutError, OSError):
        app.register_error_handler(storage, _storage_failure)
    for race in RACES:
        app.register_error_handler(race, _lost_race)
    app.register_error_handler(HTTPException, _http_failure)
    app.after_request(_mark_refused_form)

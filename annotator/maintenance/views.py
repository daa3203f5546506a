"""The home's log, the health check, and what follows every request."""

import time

from flask import Blueprint, abort, current_app, render_template
from flask.blueprints import BlueprintSetupState
from sqlalchemy import delete, event, insert
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import DBAPIError, OperationalError

from annotator.accounts.access import organiser_only
from annotator.audit.log import latest_events
from annotator.audit.tables import Event
from annotator.web.access import public
from annotator.web.context import current_home, db
from annotator.web.races import is_race
from assessment.language import gettext as _

blueprint = Blueprint("maintenance", __name__)

# On a disk that is nearly full, one write can find room where the next does not.
_UNWELL_SECONDS = 10


@blueprint.record_once
def _watch_the_database(state: BlueprintSetupState) -> None:
    state.app.extensions["unwell_until"] = 0.0

    @event.listens_for(state.app.extensions["home"].engine, "handle_error")
    def remember(context: ExceptionContext) -> None:
        # A deadlock is lost to another request, and a stale connection is simply replaced.
        failure = context.sqlalchemy_exception
        if isinstance(failure, OperationalError) and not (is_race(failure) or context.is_pre_ping):
            state.app.extensions["unwell_until"] = time.monotonic() + _UNWELL_SECONDS


@blueprint.get("/log")
@organiser_only
def log() -> str:
    events = latest_events(db(), Event.study_id.is_(None))
    return render_template("audit/index.html", events=events)


@blueprint.get("/healthz")
@public
def healthz() -> dict[str, str]:
    """Well only if a write reaches the disk now, and none has failed lately."""
    if time.monotonic() < current_app.extensions["unwell_until"] or not _can_write():
        abort(
            503,
            _("The server cannot reach its database or its disk is full, so nothing was saved."),
        )
    return {"status": "ok"}


def _can_write() -> bool:
    try:
        db().execute(insert(Event).values(id=0, actor="", action="", detail=""))
        db().execute(delete(Event).filter_by(id=0))
        db().commit()
    except DBAPIError:
        return False
    return True


@blueprint.teardown_app_request
def _release_files(_error: BaseException | None) -> None:
    current_home().holds.release()

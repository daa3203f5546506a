"""The audit log, for one study and for the whole home."""

from flask import Blueprint, render_template

from annotator.audit.log import latest_events
from annotator.audit.tables import Event
from annotator.studies.tables import Study
from annotator.web.access import organiser_only, owner_only
from annotator.web.context import db

blueprint = Blueprint("audit", __name__)


@blueprint.get("/log")
@organiser_only
def index() -> str:
    events = latest_events(db(), Event.study_id.is_(None))
    return render_template("audit/index.html", events=events)


@blueprint.get("/studies/<int:study_id>/log")
@owner_only()
def study_log(study: Study) -> str:
    events = latest_events(db(), Event.study_id == study.id)
    return render_template("audit/study.html", study=study, events=events)

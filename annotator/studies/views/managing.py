"""The list of studies, and opening, closing, sharing, copying and deleting one."""

from flask import Blueprint, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import func, select

from annotator.accounts.access import current_organiser, organiser_only
from annotator.accounts.operations import all_organisers, find_organiser
from annotator.audit.log import latest_events
from annotator.audit.tables import Event
from annotator.core import limits
from annotator.core.errors import UserError
from annotator.jobs.foreground import attempt
from annotator.studies import copies, operations, owners
from annotator.studies.access import owner_only
from annotator.studies.erasing import start_study_deletion
from annotator.studies.kinds import lifecycle
from annotator.studies.opening import start_opening
from annotator.studies.tables import Participant, Study
from annotator.studies.views.people import to_people
from annotator.web.context import db, filled, send_download, showing_errors
from assessment.language import gettext as _

blueprint = Blueprint("studies", __name__)

# A larger draw would hold the interpreter's lock, which saves need, so a worker does it.
_QUICK_POOL = 5000


@blueprint.get("/")
@organiser_only
def index() -> str:
    people = select(func.count()).where(Participant.study_id == Study.id).correlate(Study)
    simulated = people.where(Participant.simulated)
    query = select(Study, people.scalar_subquery(), simulated.scalar_subquery())
    mine = query.where(Study.owners.contains(current_organiser())).order_by(Study.id)
    return render_template("studies/index.html", studies=db().execute(mine).all())


@blueprint.route("/studies/new", methods=["GET", "POST"])
@organiser_only
def new() -> ResponseReturnValue:
    if request.method == "POST":
        from annotator.studies.study_files import create_from_file

        with showing_errors():
            file = request.files["file"]
            content = file.read(limits.STUDY_FILE_BYTES + 1)
            me = [current_organiser()]
            study, invited = create_from_file(
                db(), content, file.filename or "", owners=me, **filled("encoding")
            )
            db().commit()
            return to_people(study, "links") if invited else _to_overview(study)
    return render_template("studies/new.html")


def _to_overview(study: Study) -> ResponseReturnValue:
    return redirect(url_for(f"{study.kind}.overview", study_id=study.id))


@blueprint.get("/studies/<int:study_id>")
@owner_only()
def show(study: Study) -> ResponseReturnValue:
    return _to_overview(study)


@blueprint.post("/studies/<int:study_id>/<any(open, close):action>")
@owner_only()
def change_state(study: Study, action: str) -> ResponseReturnValue:
    with showing_errors():
        if action == "close":
            operations.close_study(db(), study)
            db().commit()
            return redirect(url_for("reports.show", study_id=study.id))
        is_quick = lifecycle(study.kind).pool_size(db(), study) <= _QUICK_POOL
        job = start_opening(db(), study)
        db().commit()
        if job and is_quick:
            attempt(db(), job)
    return _to_overview(study)


@blueprint.route("/studies/<int:study_id>/settings", methods=["GET", "POST"])
@owner_only(settled=False)
def settings(study: Study) -> ResponseReturnValue:
    if request.method == "POST":
        with showing_errors():
            owners.add_owner(db(), study, find_organiser(db(), request.form["organiser"]))
            db().commit()
            return redirect(url_for(".settings", study_id=study.id))
    return _settings_page(study)


@blueprint.post("/studies/<int:study_id>/owners/remove")
@owner_only()
def remove_owner(study: Study) -> ResponseReturnValue:
    with showing_errors():
        owners.remove_owner(db(), study, find_organiser(db(), request.args["name"]))
        db().commit()
    if not study.is_owned_by(current_organiser()):
        return redirect(url_for(".index"))
    return redirect(url_for(".settings", study_id=study.id))


@blueprint.post("/studies/<int:study_id>/copy")
@owner_only()
def copy(study: Study) -> ResponseReturnValue:
    with showing_errors():
        made = copies.copy_study(db(), study)
        db().commit()
        flash(_("This draft is a copy. Edit its design and title, then invite people."), "success")
        return _to_overview(made)
    return _settings_page(study)


@blueprint.get("/studies/<int:study_id>/study.toml")
@owner_only()
def study_file(study: Study) -> ResponseReturnValue:
    return send_download(copies.study_file(db(), study).encode(), f"{study.title}.toml")


def _settings_page(study: Study) -> str:
    others = [one for one in all_organisers(db()) if not study.is_owned_by(one)]
    return render_template("studies/settings.html", study=study, others=others)


@blueprint.post("/studies/<int:study_id>/delete")
@owner_only(settled=False)
def delete(study: Study) -> ResponseReturnValue:
    with showing_errors():
        if request.form["title"].strip() != study.title:
            raise UserError(_("Type the study's title exactly to delete it."))
    if "refused" in g:
        return _settings_page(study)
    if attempt(db(), start_study_deletion(db(), study)):
        flash(_("“%(title)s” was deleted.", title=study.title))
    return redirect(url_for(".index"))


@blueprint.get("/studies/<int:study_id>/log")
@owner_only()
def log(study: Study) -> str:
    events = latest_events(db(), Event.study_id == study.id)
    return render_template("audit/study.html", study=study, events=events)

"""Loading a run and checking access to it are one step, and so are sending and logging it."""

from flask import Response, abort, render_template, request
from sqlalchemy import select

from annotator.runs.kinds import kind_of
from annotator.runs.operations import count_explanations, is_visible
from annotator.runs.reports import log_export, run_report
from annotator.runs.tables import Run
from annotator.web.context import db, send_download
from annotator.web.report_pages import ShownReport


def visible_run(run_id: int, **columns: object) -> Run:
    """The run, if the organiser may see it and its `columns` hold these values."""
    query = select(Run).filter_by(id=run_id, **columns).where(is_visible(db()))
    return db().scalar(query) or abort(404)


def render_run(template: str, run: Run, **context: object) -> str:
    """A page that extends runs/run.html, with the run's report."""
    report = ShownReport.of(run_report(db(), run, site=request.script_root))
    can_rate = count_explanations(db(), run) > len(kind_of(run).barred(db(), run))
    return render_template(template, run=run, report=report, can_rate=can_rate, **context)


def send_logged(run: Run, content: bytes, name: str) -> Response:
    log_export(db(), run)
    db().commit()
    return send_download(content, name)

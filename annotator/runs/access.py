"""Loading a run and checking access to it are one step."""

from flask import abort
from sqlalchemy import select

from annotator.runs.operations import is_visible
from annotator.runs.tables import Run
from annotator.web.context import db


def visible_run(run_id: int, **columns: object) -> Run:
    """The run, if the organiser may see it and its `columns` hold these values."""
    query = select(Run).filter_by(id=run_id, **columns).where(is_visible(db()))
    return db().scalar(query) or abort(404)

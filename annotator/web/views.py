"""The health check."""

from flask import Blueprint
from sqlalchemy import select

from annotator.web.access import public
from annotator.web.context import db

blueprint = Blueprint("web", __name__)


@blueprint.get("/healthz")
@public
def healthz() -> dict[str, str]:
    db().execute(select(1))
    return {"status": "ok"}

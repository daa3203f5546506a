"""The page that says what is in the way of a deletion."""

from flask import Blueprint, render_template

from annotator.erasure.refusals import InUseError
from annotator.web.context import db

blueprint = Blueprint("erasure", __name__)


@blueprint.app_errorhandler(InUseError)
def in_use(error: InUseError) -> tuple[str, int]:
    db().rollback()
    return render_template("erasure/in_use.html", error=error), error.status

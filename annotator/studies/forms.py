"""Saves the design form of any kind of study."""

from collections.abc import Mapping
from typing import Any

from flask import redirect, url_for
from pydantic import BaseModel
from werkzeug import Response

from annotator.accounts.access import current_organiser
from annotator.core.validation import validate
from annotator.studies.operations import create_study, revise_study
from annotator.studies.tables import Study
from annotator.web.context import db
from annotator.web.forms import read_form


class Heading(BaseModel):
    title: str = ""
    seed: int | None = None


def save_design(kind: str, study: Study | None, design: Mapping[str, Any]) -> Response:
    """Revise the draft or make one, and go to its overview."""
    given = {"design": design, **dict(validate(Heading, read_form(Heading)))}
    if study:
        revise_study(db(), study, **given)
    else:
        study = create_study(db(), kind=kind, owners=[current_organiser()], **given)
    db().commit()
    return redirect(url_for(f"{kind}.overview", study_id=study.id))

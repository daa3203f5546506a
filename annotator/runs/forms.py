"""The one way in which a form starts a run, or a job that makes a model, a run or a collection."""

import re
from collections.abc import Callable
from pathlib import Path

from flask import redirect, render_template, url_for
from sqlalchemy import func, select
from werkzeug import Response

from annotator.core.errors import UserError
from annotator.jobs.forms import keep_form, submitted
from annotator.jobs.tables import Job
from annotator.pages.operations import Holding, holdings
from annotator.runs.kinds import kind_of
from annotator.runs.tables import Run, RunPage
from annotator.web.context import db, filled, showing_errors
from assessment.language import gettext as _


def image_holdings() -> list[Holding]:
    """The collections that hold more than texts, whose pages are only cards to list them by."""
    texts = select(Run.collection_id, func.count(RunPage.page_id.distinct())).join(RunPage)
    counts = dict(db().execute(texts.where(Run.kind == "text").group_by(Run.collection_id)).all())
    return [held for held in holdings(db()) if held.pages > counts.get(held.collection.id, 0)]


def starting_form(
    template: str, start: Callable[[str | None], Run | Job], **context: object
) -> str | Response:
    """`start` takes the typed name. If it refuses, the form is shown again with the cause."""
    if submitted():
        with showing_errors():
            started = start(filled("name").get("name"))
            if isinstance(started, Job):
                keep_form(started)
                address = url_for("runs.index")
            else:
                address = url_for(kind_of(started).run_page, run_id=started.id)
            db().commit()
            return redirect(address)
    return render_template(template, **context)


def hub_name(source: str) -> str:
    """A folder on the server, which could be one that was uploaded, is for the command line."""
    source = source.removeprefix("https://huggingface.co/").removesuffix("/")
    if not re.fullmatch(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", source) or Path(source).exists():
        raise UserError(
            _("Give a Hugging Face name, as owner/model. Only the command line can name a folder.")
        )
    return source

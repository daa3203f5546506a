"""The organiser's overview of a rating study, and unblinding."""

from flask import redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from annotator.errors import USER_ERRORS
from annotator.rating import unblinding
from annotator.rating.description import describe, falls_short_for_prolific, items_for_a_rater
from annotator.rating.designs import design_of
from annotator.rating.progress import glance_at, progress_of
from annotator.rating.views.routes import blueprint
from annotator.studies.tables import Study
from annotator.web.access import owner_only
from annotator.web.context import db
from assessment.design.ordering import minutes_for
from assessment.design.sampling import FACTOR_NAMES, level_name


@blueprint.get("/studies/<int:study_id>/rating")
@owner_only("rating")
def overview(study: Study) -> str:
    from annotator.rating.drawing import sample_of

    design, progress = design_of(study), progress_of(db(), study)
    try:
        sample = sample_of(db(), study)
    except USER_ERRORS as error:
        # A draft's runs can be resumed under it.
        return render_template("rating/overview.html", study=study, obstacle=error)
    balance = {
        factor: [(level_name(level), count) for level, count in counts]
        for factor, counts in sample.balance.items()
        if counts[0][0] or len(counts) > 1
    }
    return render_template(
        "rating/overview.html",
        study=study,
        design=design,
        sample=sample,
        balance=balance,
        factors=FACTOR_NAMES,
        sentences=[text for text in describe(design, sample) if text not in sample.remarks],
        items=items_for_a_rater(design, sample),
        too_strict=study.open_link_hash and falls_short_for_prolific(design, sample),
        minutes=minutes_for(design, sample.turns),
        progress=progress,
        glance=glance_at(db(), study, progress) if progress else None,
    )


@blueprint.post("/studies/<int:study_id>/rating/unblind")
@owner_only("rating")
def unblind(study: Study) -> ResponseReturnValue:
    unblinding.unblind(db(), study)
    db().commit()
    return redirect(url_for(".overview", study_id=study.id))

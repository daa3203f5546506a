"""The organiser's overview of a rating study, and unblinding."""

from typing import Any

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from annotator.core.errors import USER_ERRORS
from annotator.rating import power_curve, unblinding
from annotator.rating.description import (
    describe,
    describe_blank,
    falls_short_for_prolific,
    items_for_a_rater,
)
from annotator.rating.designs import RatingDesign, design_of, frozen_registration
from annotator.rating.omissions import kept_out_of
from annotator.rating.outlook import outlook_of, percentage
from annotator.rating.plan_sentences import (
    describe_assumptions,
    describe_primary,
    describe_unit,
)
from annotator.rating.previews import arms_of
from annotator.rating.progress import glance_at, progress_of
from annotator.rating.registration import current_registration
from annotator.rating.sampling import draft_of, sample_of
from annotator.rating.tables import Rater
from annotator.rating.views.routes import blueprint
from annotator.studies.access import owner_only
from annotator.studies.tables import Study
from annotator.web.context import db, send_download, showing_errors
from assessment.design.ordering import minutes_for
from assessment.design.sampling import FACTOR_NAMES, level_name
from assessment.files.tables import to_number


@blueprint.get("/studies/<int:study_id>/rating")
@owner_only("rating")
def overview(study: Study) -> str:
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
        arms=arms_of(db(), study),
        # While the study is blind, even a count by arm would tell where a newcomer went.
        arm_of={} if study.is_blind else _arms_by_participant(study),
        glance=glance_at(db(), study, progress) if progress else None,
        **(_draft_plan(study, design) if study.state == "draft" else _frozen_plan(study, design)),
    )


def _arms_by_participant(study: Study) -> dict[int, str]:
    query = select(Rater.participant_id, Rater.arm).where(Rater.study_id == study.id)
    return dict(db().execute(query.where(Rater.arm != "")).all())


def _draft_plan(study: Study, design: RatingDesign) -> dict[str, Any]:
    basis, outlook = draft_of(db(), study).basis, None
    if typed := request.args.get("effect", "").strip():
        with showing_errors():
            outlook = outlook_of(design, basis, study.seed, to_number(typed) or 0)
    outlook = outlook or outlook_of(design, basis, study.seed)
    return {
        "primary": basis.primary and describe_primary(design, basis.primary),
        "unit": basis.primary and describe_unit(design, basis.primary.question),
        "kept_out": basis.kept_out,
        "blank": describe_blank(basis.blank),
        "outlook": outlook,
        "assumptions": describe_assumptions(design, outlook),
        "curve": power_curve,
        "percentage": percentage,
    }


def _frozen_plan(study: Study, design: RatingDesign) -> dict[str, Any]:
    if (frozen := frozen_registration(study)) is None:
        return {"kept_out": kept_out_of(db(), study)}
    return {
        "primary": frozen.primary and describe_primary(design, frozen.primary),
        "unit": frozen.primary and describe_unit(design, frozen.primary.question),
        "kept_out": frozen.kept_out,
        "blank": describe_blank(frozen.blank),
        "digest": frozen.digest,
    }


@blueprint.get("/studies/<int:study_id>/rating/preregistration.txt")
@owner_only("rating")
def preregistration(study: Study) -> ResponseReturnValue:
    text = current_registration(db(), study).text
    return send_download(text.encode(), f"{study.title} pre-registration.txt")


@blueprint.post("/studies/<int:study_id>/rating/unblind")
@owner_only("rating")
def unblind(study: Study) -> ResponseReturnValue:
    unblinding.unblind(db(), study)
    db().commit()
    return redirect(url_for(".overview", study_id=study.id))

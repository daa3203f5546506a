"""Making a rating study in the browser, and changing a draft."""

from flask import render_template, request
from flask.typing import ResponseReturnValue

from annotator.accounts.access import organiser_only
from annotator.core.errors import UserError
from annotator.core.validation import validate
from annotator.rating.designs import RatingDesign, design_of
from annotator.rating.forms import read_design
from annotator.rating.pilots import pilots
from annotator.rating.plan_sentences import COMPARED, CONDITIONS, SPREADS, level_title
from annotator.rating.pool import chosen_levels, has_runs, levels_of, model_name, runs_of
from annotator.rating.views.routes import blueprint
from annotator.runs.operations import all_runs
from annotator.runs.tables import Run
from annotator.stimuli.stimulus import STIMULI
from annotator.studies.access import owner_only
from annotator.studies.forms import save_design
from annotator.studies.operations import free_title, require_draft
from annotator.studies.tables import Study
from annotator.web.context import db, showing_errors
from assessment.design.sampling import FACTOR_NAMES
from assessment.language import gettext as _


@blueprint.route("/studies/new/rating", methods=["GET", "POST"])
@organiser_only
def new() -> ResponseReturnValue:
    """Ask for the runs first, since the rest of the form depends on them."""
    with showing_errors():
        if references := request.args.getlist("run"):
            runs = runs_of(db(), references)
            preset = STIMULI.load(runs[0].kind).preset
            design = validate(
                RatingDesign, {"runs": [run.name for run in runs], "protocol": preset}
            )
            return _design_form(design, None)
        if "chosen" in request.args:
            raise UserError(_("Choose at least one run."))
    return render_template("rating/new.html", runs=all_runs(db()))


@blueprint.route("/studies/<int:study_id>/rating/design", methods=["GET", "POST"])
@owner_only("rating")
def edit(study: Study) -> ResponseReturnValue:
    require_draft(study)
    design = design_of(study)
    if not has_runs(study):
        if not (names := request.args.getlist("run")):
            return render_template("rating/new.html", runs=all_runs(db()), study=study)
        chosen = {"runs": names, "methods": [], "layers": [], "targets": [], "plan": {}}
        design = validate(RatingDesign, study.design.root | chosen)
    return _design_form(design, study)


def _design_form(design: RatingDesign, study: Study | None) -> ResponseReturnValue:
    if request.method == "POST":
        with showing_errors():
            return save_design("rating", study, read_design())
    runs = runs_of(db(), design.runs)
    levels = levels_of(db(), runs)
    return render_template(
        "rating/design.html",
        study=study,
        title=study.title if study else free_title(db(), runs[0].name),
        design=design,
        runs=runs,
        levels=levels,
        chosen=chosen_levels(design, levels),
        factors=FACTOR_NAMES,
        compared=[(factor, _(name)) for factor, name in COMPARED.items()],
        rivals=_rivals(runs, levels),
        spreads=SPREADS,
        pilots=pilots(db()),
    )


def _rivals(runs: list[Run], levels: dict[str, list[str]]) -> list[tuple[str, str]]:
    """Every level that a contrast may name, and its label."""
    offered = {
        "method": levels["methods"],
        "layer": list(filter(None, levels["layers"])),
        "model": list(dict.fromkeys(map(model_name, runs))),
        "condition": list(CONDITIONS),
    }
    return [
        (name, f"{_(COMPARED[factor])}: {level_title(factor, name)}")
        for factor, names in offered.items()
        for name in names
        if len(names) > 1
    ]

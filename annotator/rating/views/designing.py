"""Making a rating study in the browser, and changing a draft."""

from typing import get_args

from flask import abort, current_app, render_template, request
from flask.typing import ResponseReturnValue
from jinja2 import Template

from annotator.accounts.access import organiser_only
from annotator.core.errors import UserError
from annotator.core.validation import validate
from annotator.rating.designs import RatingDesign, design_of, translate_preset
from annotator.rating.forms import read_design
from annotator.rating.pilots import pilots
from annotator.rating.plan_sentences import (
    COMPARED,
    CONDITIONS,
    SPREADS,
    describe_unit,
    level_title,
)
from annotator.rating.pool import chosen_levels, has_runs, levels_of, model_name, runs_of
from annotator.rating.sizing import open_sizes
from annotator.rating.starting import lacks_of, starting_design
from annotator.rating.task_settings import changed_by, own_settings
from annotator.rating.views.routes import blueprint
from annotator.runs.operations import all_runs
from annotator.runs.tables import Run
from annotator.studies.access import owner_only
from annotator.studies.forms import save_design
from annotator.studies.operations import free_title, require_draft
from annotator.studies.tables import Study
from annotator.web.context import db, showing_errors
from assessment.design.primary import Primary
from assessment.design.sampling import FACTOR_NAMES
from assessment.language import gettext as _
from assessment.tasks.task import TASKS, Task


@blueprint.app_template_global()
def task_template(name: str) -> Template:
    """What the organiser's pages say of a task, and its picture. A task need not have one."""
    return current_app.jinja_env.select_template([f"tasks/{name}.html", "tasks/any.html"])


@blueprint.app_template_global()
def task_of(study: Study) -> str:
    return design_of(study).protocol.task


@blueprint.route("/studies/new/rating", methods=["GET", "POST"])
@organiser_only
def new() -> ResponseReturnValue:
    """Ask for the task and the runs first, since the rest of the form depends on them."""
    references = request.args.getlist("run")
    if "task" not in request.args and not references:
        tasks = {name: _first_preset(TASKS.load(name)) for name in TASKS}
        return render_template("rating/new.html", tasks=tasks)
    if (name := request.args.get("task", next(iter(TASKS)))) not in TASKS:
        abort(404)
    with showing_errors():
        if references:
            return _design_form(starting_design(db(), TASKS.load(name), references), None)
        if "chosen" in request.args:
            raise UserError(_("Choose at least one run."))
    return _runs_form(_first_preset(TASKS.load(name)), None)


@blueprint.route("/studies/<int:study_id>/rating/design", methods=["GET", "POST"])
@owner_only("rating")
def edit(study: Study) -> ResponseReturnValue:
    require_draft(study)
    design = design_of(study)
    if not has_runs(study):
        if not (names := request.args.getlist("run")):
            return _runs_form(design.protocol, study)
        chosen = {"runs": names, "methods": [], "layers": [], "targets": [], "plan": {}}
        design = validate(RatingDesign, study.design.root | chosen)
    return _design_form(design, study)


def _first_preset(task: type[Task]) -> Task:
    return next(iter(task.presets().values()))


def _runs_form(task: Task, study: Study | None) -> str:
    runs = all_runs(db())
    lacks = lacks_of(db(), type(task), [run for run, _pages in runs])
    runs.sort(key=lambda listed: listed[0] in lacks)
    return render_template("rating/runs.html", task=task, runs=runs, lacks=lacks, study=study)


def _design_form(design: RatingDesign, study: Study | None) -> ResponseReturnValue:
    if request.method == "POST":
        with showing_errors():
            return save_design("rating", study, changed_by(read_design(), design))
    runs, task = runs_of(db(), design.runs), design.protocol
    levels, question = levels_of(db(), runs), design.plan.question or task.primary
    return render_template(
        "rating/design.html",
        study=study,
        title=study.title if study else _first_title(runs[0], task),
        design=design,
        task=task,
        open_sizes=open_sizes(design),
        own_settings=own_settings(type(task)),
        regions=get_args(type(task).model_fields["region"].annotation),
        runs=runs,
        levels=levels,
        chosen=chosen_levels(design, levels),
        factors=FACTOR_NAMES,
        compared=[(factor, _(COMPARED[factor])) for factor in _comparable(task)],
        rivals=_rivals(task, runs, levels),
        unit=describe_unit(design, question),
        spreads=_spreads(task, question),
        pilots=pilots(db()),
    )


def _first_title(run: Run, task: Task) -> str:
    """A number after a run's name would read as another run's."""
    return free_title(db(), run.name, f"{run.name}: {translate_preset(task.title)}")


def _comparable(task: Task) -> list[str]:
    has_conditions = "without_explanation" not in task.unused
    return [factor for factor in task.factors if has_conditions or factor != "condition"]


def _rivals(task: Task, runs: list[Run], levels: dict[str, list[str]]) -> list[tuple[str, str]]:
    """Every level that a contrast may name, and its label."""
    offered = {
        "method": levels["methods"],
        "layer": list(filter(None, levels["layers"])),
        "model": list(dict.fromkeys(map(model_name, runs))),
        "condition": list(CONDITIONS),
    }
    return [
        (name, f"{_(COMPARED[factor])}: {level_title(factor, name)}")
        for factor in _comparable(task)
        for name in offered[factor]
        if len(offered[factor]) > 1
    ]


def _spreads(task: Task, question: str) -> dict[str, str]:
    """Those standard deviations on which the power for this question depends."""
    primary = Primary(question, is_accuracy=False, factor="method", first="", second="")
    terms = task.forecaster(primary).default_sds(1, primary)
    return {name: label for name, label in SPREADS.items() if name.replace("_", ":") in terms}

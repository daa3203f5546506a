"""`blindmark train`, `model` and `run`. Each kind of run adds its own subcommands."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import click
from sqlalchemy.orm import Session

from annotator.core.errors import UserError
from annotator.core.files import replacing
from annotator.core.home import home_of
from annotator.core.printing import language_option, only_option, out_option, print_report
from annotator.core.terminal import (
    LazyGroup,
    csv_argument,
    json_option,
    pass_session,
    print_json,
    print_next,
    print_records,
)
from annotator.jobs.foreground import complete, run_job
from annotator.jobs.operations import resume_job, stop_job
from annotator.jobs.tables import Job
from annotator.runs import operations
from annotator.runs.export import scores_csv
from annotator.runs.tables import Run
from assessment.report.formats import format_of

_ABOUT = ("id", "name", "kind", "collection", "model", "state")
_KIE = "annotator.kie.commands"
_SEGMENTATION = "annotator.segmentation.commands"

run_argument = click.argument("reference", metavar="RUN")
background_option = click.option(
    "--background", is_flag=True, help="Leave the work to a worker, such as `blindmark serve`'s."
)


@click.group(
    cls=LazyGroup,
    lazy={
        "segmentation": (f"{_SEGMENTATION}.models:train", "Train a U-Net on images and masks."),
        "kie": (f"{_KIE}:train", "Fine-tune a layout model on a study's gold or rules."),
    },
)
def train() -> None:
    """Train or fine-tune a model."""


@click.group(
    cls=LazyGroup,
    lazy={
        "add": (f"{_SEGMENTATION}.models:add", "Register your own segmentation model."),
        "layers": (f"{_SEGMENTATION}.models:layers", "List a segmentation model's layers."),
        "save": (f"{_SEGMENTATION}.models:save", "Write a segmentation model's weights to a file."),
        "patches": (f"{_SEGMENTATION}.models:patches", "Measure how patch size disturbs a model."),
        "kie": (f"{_KIE}:add", "Register your own fine-tuned layout model."),
    },
)
def model() -> None:
    """Register and inspect models."""


@click.group(
    cls=LazyGroup,
    lazy={
        "segmentation": (f"{_SEGMENTATION}.runs:segmentation", "Make and score attribution maps."),
        "maps": (f"{_SEGMENTATION}.runs:maps", "Import and score maps made elsewhere."),
        "kie": (f"{_KIE}:explain", "Predict and explain fields, and score the explanations."),
        "words": (f"{_KIE}:words", "Import and score word scores made elsewhere."),
        "drafts": (f"{_KIE}:drafts", "Make a KIE run's predictions a study's drafts."),
        "picture": (
            "annotator.runs.pictures:picture",
            "Save a page's maps or evidence as a figure.",
        ),
        "figures": (f"{_KIE}:figures", "Write every figure of a KIE run to a CSV file."),
    },
)
def run() -> None:
    """Make or import explanations, and score them. RUN is a run's number or name."""


@model.command("list")
@json_option
@pass_session
def list_models(session: Session, as_json: bool) -> None:
    """List the models."""
    models = operations.all_models(session)
    rows = [(m.id, m.name, m.kind, m.digest if as_json else m.digest[:12]) for m in models]
    print_records(["id", "name", "kind", "hash"], rows, as_json=as_json)


@model.command("delete")
@click.argument("reference", metavar="MODEL")
@click.confirmation_option(prompt="Delete the model?")
@pass_session
def delete_model(session: Session, reference: str) -> None:
    """Delete a model that no run or unfinished job uses."""
    from annotator.erasure.deleting import start_deletion

    complete(session, start_deletion(session, operations.find_model(session, reference)))


def _about(found: Run) -> tuple[object, ...]:
    model = found.model and found.model.name
    return found.id, found.name, found.kind, found.collection.name, model, found.state


@run.command("list")
@json_option
@pass_session
def list_runs(session: Session, as_json: bool) -> None:
    """List the runs."""
    rows = [(*_about(found), pages) for found, pages in operations.all_runs(session)]
    print_records([*_ABOUT, "pages"], rows, as_json=as_json)


@run.command()
@run_argument
@out_option
@only_option
@language_option
@json_option
@pass_session
def show(
    session: Session, reference: str, paths: Sequence[Path], only: Sequence[str], as_json: bool
) -> None:
    """Print a run's tables, or save them.

    \b
    blindmark run show maps -o tables.xlsx
    blindmark run show maps --only times -o times.tex
    """
    from annotator.runs.reports import export_report

    found = operations.find_run(session, reference)
    if paths:
        contents = export_report(session, found, list(map(format_of, paths)), only)
        session.commit()
        for path, content in zip(paths, contents, strict=True):
            with replacing(path) as output:
                output.write(content)
            click.echo(f"Wrote {path}", err=True)
    if as_json or not paths:
        print_run(session, found, as_json=as_json, only=only)


def print_run(session: Session, found: Run, *, as_json: bool, only: Sequence[str] = ()) -> None:
    """For JSON, the kind's `report` module supplies `figures(session, run)`."""
    from annotator.runs.reports import run_report

    count = operations.count_explanations(session, found)
    if as_json:
        kind = import_module(f"annotator.{found.kind}.report")
        provenance = {
            "explanations": count,
            "model_hash": found.model and found.model.digest,
            "settings": found.settings.root,
            "seed": found.seed,
            "versions": found.versions,
        }
        print_json(
            dict(zip(_ABOUT, _about(found), strict=True))
            | provenance
            | kind.figures(session, found)
        )
    else:
        click.echo(f"Run {found.id}, {found.name}: {found.state}, {count} explanations.\n")
        print_report(run_report(session, found, whole=bool(only)), only)


def carry_out(session: Session, found: Run, *, background: bool, as_json: bool) -> None:
    """Commit a started run, do it here unless it is left to workers, and print it."""
    session.commit()
    if found.job and not background:
        run_job(home_of(session), found.job)
        session.refresh(found.job)
    print_run(session, found, as_json=as_json)
    if not as_json:
        rate = f"study create FILE    # to rate it, with runs = [{found.id}]; see its --help"
        print_next(f"run show {found.id}" if background else rate)


def _unfinished_job(found: Run) -> Job:
    if found.job is None or found.state == "done":
        raise UserError(f"The run {found.name} is already done.")
    return found.job


@run.command()
@run_argument
@pass_session
def cancel(session: Session, reference: str) -> None:
    """Stop a run, and keep its finished pages."""
    stop_job(session, _unfinished_job(operations.find_run(session, reference)))


@run.command()
@run_argument
@background_option
@json_option
@pass_session
def resume(session: Session, reference: str, background: bool, as_json: bool) -> None:
    """Go on with the pages that are left."""
    found = operations.find_run(session, reference)
    resume_job(session, _unfinished_job(found))
    carry_out(session, found, background=background, as_json=as_json)


@run.command()
@run_argument
@csv_argument
@pass_session
def export(session: Session, reference: str, file: Path) -> None:
    """Write every explanation's scores to a CSV file. For the tables, see `run show -o`."""
    from annotator.runs.reports import log_export

    found = operations.find_run(session, reference)
    content = scores_csv(session, found)
    log_export(session, found)
    with replacing(file) as output:
        output.write(content)


@run.command("delete")
@run_argument
@click.confirmation_option(prompt="Delete the run and its explanations?")
@pass_session
def delete_run(session: Session, reference: str) -> None:
    """Delete a run that no study uses."""
    from annotator.erasure.deleting import start_deletion

    complete(session, start_deletion(session, operations.find_run(session, reference)))

"""`blindmark run`. Each kind of run adds its own subcommands."""

from collections.abc import Sequence
from pathlib import Path

import click
from sqlalchemy.orm import Session

from annotator.core.errors import UserError
from annotator.core.files import replacing
from annotator.core.home import home_of
from annotator.core.printing import print_report, report_language_option, report_options
from annotator.core.terminal import (
    LazyGroup,
    csv_argument,
    json_option,
    pass_session,
    print_json,
    print_next,
    print_notes,
    print_records,
)
from annotator.jobs.foreground import complete, run_job
from annotator.jobs.operations import resume_job, stop_job
from annotator.jobs.tables import Job
from annotator.runs import operations
from annotator.runs.export import scores_csv
from annotator.runs.kinds import PictureChoice, commands_in, kind_of
from annotator.runs.tables import Run, RunPage
from assessment.language import gettext as _
from assessment.report.formats import format_of

_ABOUT = ("id", "name", "kind", "collection", "model", "state")

run_argument = click.argument("reference", metavar="RUN")
background_option = click.option(
    "--background", is_flag=True, help="Leave the work to a worker, such as `blindmark serve`'s."
)


@click.group(cls=LazyGroup, lazy=lambda: commands_in("run"))
def run() -> None:
    """Make or import explanations, and score them. RUN is a run's number or name."""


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
@report_options
@pass_session
def show(
    session: Session, reference: str, paths: Sequence[Path], only: Sequence[str], as_json: bool
) -> None:
    """Print a run's tables, or save them.

    \b
    blindmark run show maps -o tables.xlsx
    blindmark run show maps --only times -o times.tex
    """
    from annotator.runs.reports import export_report, notices_of

    found = operations.find_run(session, reference)
    if paths:
        contents = export_report(session, found, list(map(format_of, paths)), only)
        session.commit()
        for path, content in zip(paths, contents, strict=True):
            with replacing(path) as output:
                output.write(content)
            click.echo(_("Wrote %(path)s", path=path), err=True)
        print_notes(notices_of(session, found))
    if as_json or not paths:
        print_run(session, found, as_json=as_json, only=only)


def print_run(session: Session, found: Run, *, as_json: bool, only: Sequence[str] = ()) -> None:
    from annotator.runs.reports import notices_of, run_report

    count = operations.count_explanations(session, found)
    if as_json:
        provenance = {
            "notices": notices_of(session, found),
            "explanations": count,
            "model_hash": found.model and found.model.digest,
            "settings": found.settings.root,
            "seed": found.seed,
            "versions": found.versions,
        }
        about = dict(zip(_ABOUT, _about(found), strict=True))
        print_json({**about, **provenance, **kind_of(found).figures(session, found)})
    else:
        states = {
            "running": _("Running"),
            "done": _("Done"),
            "failed": _("Failed"),
            "cancelled": _("Cancelled"),
        }
        click.echo(
            _(
                "Run %(id)s, %(name)s: %(state)s, %(count)s explanations.",
                id=found.id,
                name=found.name,
                state=states[found.state].lower(),
                count=count,
            )
        )
        click.echo()
        print_report(run_report(session, found, whole=bool(only)), only)


def carry_out(session: Session, found: Run, *, background: bool, as_json: bool) -> None:
    """Commit a started run, do it here unless it is left to workers, and print it."""
    session.commit()
    if found.job and not background:
        run_job(home_of(session), found.job)
        session.refresh(found.job)
    print_run(session, found, as_json=as_json)
    if not as_json:
        rate = "study create FILE    # " + _(
            "to rate it, with runs = [%(id)s]; see its --help", id=found.id
        )
        print_next(f"run show {found.id}" if background else rate)


def _unfinished_job(found: Run) -> Job:
    if found.job is None or found.state == "done":
        raise UserError(_("The run %(name)s is already done.", name=found.name))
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
    found = operations.find_run(session, reference)
    write_table(session, found, scores_csv(session, found), file)


def write_table(session: Session, found: Run, content: bytes, file: Path) -> None:
    """Write a CSV file, and print the run's notices, for which it has no room."""
    from annotator.runs.reports import notices_of

    _write_logged(session, found, content, file)
    print_notes(notices_of(session, found))


def _write_logged(session: Session, found: Run, content: bytes, file: Path) -> None:
    from annotator.runs.reports import log_export

    log_export(session, found)
    session.commit()
    with replacing(file) as output:
        output.write(content)


@run.command()
@run_argument
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--page", "page_name", help="Default: the first.")
@click.option("--class", "--field", "target", help="Default: the first in the foreground.")
@click.option("--method", help="For a KIE run. Default: the first.")
@click.option("--view", default="blended", help="Or signed, positive, negative or restricted.")
@click.option("--palette", default="blue_red", help="Or red_yellow_green.")
@report_language_option
@pass_session
def picture(
    session: Session, reference: str, file: Path, page_name: str | None, **choices: str
) -> None:
    """Save a page's grid of methods and layers, or a field's evidence, as PDF or SVG.

    \b
    blindmark run picture maps grid.pdf --page folio-1 --class text
    blindmark run picture fields total.svg --field total --method occlusion
    """
    if (extension := file.suffix.lower()[1:]) not in ("pdf", "svg"):
        raise UserError(_("%(file)s: the name must end in .pdf or .svg.", file=file))
    found = operations.find_run(session, reference)
    ids = {name: page_id for page_id, name in operations.page_names(session, found).items()}
    if not ids:
        raise UserError(_("%(name)s has not finished a page yet.", name=found.name))
    page_id = ids[operations.choose(page_name or next(iter(ids)), list(ids))]
    page, chosen = (
        session.get_one(RunPage, (found.id, page_id)),
        PictureChoice(extension, **choices),
    )
    _write_logged(session, found, kind_of(found).picture(session, page, chosen), file)
    click.echo(_("Wrote %(path)s", path=file), err=True)


@run.command("delete")
@run_argument
@click.confirmation_option(prompt="Delete the run and its explanations?")
@pass_session
def delete_run(session: Session, reference: str) -> None:
    """Delete a run that no study uses."""
    from annotator.erasure.deleting import start_deletion

    complete(session, start_deletion(session, operations.find_run(session, reference)))

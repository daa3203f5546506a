import click
from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.core.errors import NotFoundError
from annotator.core.home import Home, home_of
from annotator.core.terminal import json_option, pass_home, pass_session, print_records
from annotator.jobs.foreground import run_job
from annotator.jobs.operations import dismiss_job, progress_of, resume_job, stop_job
from annotator.jobs.tables import Job
from assessment.language import gettext as _

number_argument = click.argument("number", type=click.IntRange(1, 2**31 - 1))


@click.command()
@pass_home
def worker(home: Home) -> None:
    """Take steps of background jobs. Any number of workers can share a home."""
    from annotator.jobs.worker import work

    click.echo(f"Working for {home.root}")
    work(home)


@click.group()
def job() -> None:
    """List, cancel, resume and dismiss long work: imports, training and runs."""


def _find(session: Session, number: int) -> Job:
    if (found := session.get(Job, number)) is None:
        raise NotFoundError(
            _("There is no job %(number)s. See `blindmark job list`.", number=number)
        )
    return found


@job.command("list")
@json_option
@pass_session
def list_(session: Session, as_json: bool) -> None:
    """List the jobs."""
    rows = [
        (one.id, one.title, one.state, f"{progress_of(session, one).fraction:.0%}", one.error)
        for one in session.scalars(select(Job).order_by(Job.id)).all()
    ]
    print_records(["id", "title", "state", "done", "error"], rows, as_json=as_json)


@job.command()
@number_argument
@pass_session
def cancel(session: Session, number: int) -> None:
    """Stop a job, keeping its finished steps."""
    stop_job(session, _find(session, number))


@job.command()
@number_argument
@pass_session
def resume(session: Session, number: int) -> None:
    """Go on with a job from where it stopped."""
    found = _find(session, number)
    resume_job(session, found)
    session.commit()
    run_job(home_of(session), found)


@job.command()
@number_argument
@pass_session
def dismiss(session: Session, number: int) -> None:
    """Forget a job that has stopped, and the files that were uploaded for it."""
    dismiss_job(session, _find(session, number))

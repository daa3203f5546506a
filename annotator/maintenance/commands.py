from pathlib import Path

import click
from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.audit.log import latest_events
from annotator.core.errors import UserError
from annotator.core.home import Home
from annotator.core.terminal import (
    existing_file,
    json_option,
    pass_home,
    pass_session,
    print_records,
)
from annotator.jobs.foreground import finish_erasures
from annotator.maintenance.backups import restore_backup, write_backup
from annotator.maintenance.checks import find_problems, prune_files
from annotator.studies.tables import Study
from assessment.language import gettext as _


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@pass_home
def backup(home: Home, file: Path) -> None:
    """Save the whole home as one file, even while it is being served.

    Example: blindmark backup monday.zip
    """
    finish_erasures(home)
    if problems := write_backup(home, file):
        message = _(
            "%(file)s was written, with every judgment, but it is not a whole backup. Keep your "
            "earlier backups, which may hold the files above.",
            file=file,
        )
        raise UserError("\n".join([*problems, message]))
    click.echo(f"Wrote {file} ({file.stat().st_size / 1e6:.1f} MB).")


@click.command()
@click.argument("file", type=existing_file)
@pass_home
def restore(home: Home, file: Path) -> None:
    """Fill an empty home from a backup, on SQLite or on PostgreSQL.

    Example: blindmark restore monday.zip --home new-home
    """
    if problems := restore_backup(home, file):
        message = _(
            "%(file)s was restored, with every judgment, but it is not a whole backup. Copy the "
            "files above from the files/ folder of an earlier one, then run `blindmark check`.",
            file=file,
        )
        raise UserError("\n".join([*problems, message]))
    click.echo(f"Restored {file} into {home.root}.")


@click.command()
@click.option("--prune", is_flag=True, help="Also delete the files that nothing uses.")
@pass_home
def check(home: Home, prune: bool) -> None:
    """Verify the database and the files."""
    finish_erasures(home)
    if problems := find_problems(home):
        advice = (
            "The home is damaged. A stored file can be copied back from the files/ folder of a "
            "backup. For damage to the database, restore a backup."
        )
        raise UserError("\n".join([advice, *problems]))
    click.echo("The database and the files are sound.")
    if prune:
        click.echo(f"Unused files deleted: {prune_files(home)}")


@click.command()
@click.option("--last", type=click.IntRange(1, 10**9), default=200, show_default=True)
@json_option
@pass_session
def audit(session: Session, last: int, as_json: bool) -> None:
    """Print the audit log, oldest first. Times are UTC."""
    titles = dict(session.execute(select(Study.id, Study.title)).all())
    rows = [
        (
            f"{event.created_at:%F %T}",
            event.actor,
            event.action,
            titles.get(event.study_id or 0),
            event.detail,
        )
        for event in reversed(latest_events(session, limit=last))
    ]
    print_records(("time", "actor", "action", "study", "detail"), rows, as_json=as_json)

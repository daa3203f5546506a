import click
from sqlalchemy.orm import Session

from annotator.audit.log import latest_events
from annotator.core.terminal import json_option, pass_session, print_records

COLUMNS = ("time", "actor", "action", "study", "detail")


@click.command()
@click.option("--last", type=click.IntRange(1, 10**9), default=200, show_default=True)
@json_option
@pass_session
def audit(session: Session, last: int, as_json: bool) -> None:
    """Print the audit log, oldest first. Times are UTC."""
    rows = [
        (
            f"{event.created_at:%F %T}",
            event.actor,
            event.action,
            event.study and event.study.title,
            event.detail,
        )
        for event in reversed(latest_events(session, limit=last))
    ]
    print_records(COLUMNS, rows, as_json=as_json)

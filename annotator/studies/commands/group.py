"""The group of commands, and what several of them print."""

from collections.abc import Sequence

import click
from sqlalchemy.orm import Session

from annotator.core.home import home_of
from annotator.core.terminal import (
    LazyGroup,
    print_json,
    print_next,
    print_table,
)
from annotator.studies import participants
from annotator.studies.kinds import lifecycle
from annotator.studies.tables import Participant, Study

study_argument = click.argument("reference", metavar="STUDY")


@click.group(
    cls=LazyGroup,
    lazy=lambda: {
        "plan": ("annotator.rating.commands:plan", "Print a rating study's power."),
        "preregister": ("annotator.rating.commands:preregister", "Write its pre-registration."),
    },
)
def study() -> None:
    """Make, open and close studies; invite people.

    STUDY is a title or a number from `blindmark study list`. PERSON is a name or a pseudonym.
    """


def print_links(
    session: Session, made: Study, invited: Sequence[tuple[Participant, str]], as_json: bool
) -> None:
    session.commit()
    address = home_of(session).address
    keys = ("pseudonym", "name", "role", "link")
    rows = [(p.pseudonym, p.name, p.role, f"{address}/join/{token}") for p, token in invited]
    if as_json:
        people = [dict(zip(keys, row, strict=True)) for row in rows]
        print_json({"study": made.id, "state": made.state, "participants": people})
        return
    click.echo(f"Study {made.id}, “{made.title}”: {made.state}.")
    if rows:
        print_table([key.title() for key in keys], rows, "Send each person their link:")
    print_next(*_next_steps(session, made))


def _next_steps(session: Session, made: Study) -> list[str]:
    if made.state == "closed":
        return [f"report {made.id} -o report.html"]
    if made.state == "draft":
        return [
            f"{step} {made.id}" for step in (*lifecycle(made.kind).DRAFT_COMMANDS, "study open")
        ]
    if not participants.participants_of(session, made):
        return [f"study invite {made.id} NAME..."]
    return ["serve    # links work while it runs", f"{made.kind} status {made.id}"]

import click
from sqlalchemy.orm import Session

from annotator.accounts import operations
from annotator.accounts.tables import Organiser
from annotator.core.home import home_of
from annotator.core.terminal import pass_session, print_table
from annotator.team.operations import add_organiser, remove_organiser


@click.group()
def organiser() -> None:
    """Add or remove organisers; reset a password."""


def _print_password_link(session: Session, person: Organiser) -> None:
    token = operations.link_token(session, person, "password")
    click.echo(f"{person.name} chooses a password at {home_of(session).address}/password/{token}")


@organiser.command()
@click.argument("name")
@pass_session
def add(session: Session, name: str) -> None:
    """Add an organiser, and print the one-time link where they choose a password."""
    _print_password_link(session, add_organiser(session, name))


@organiser.command()
@click.argument("name")
@pass_session
def reset(session: Session, name: str) -> None:
    """Sign an organiser out everywhere, void their password, and print a link for a new one."""
    person = operations.find_organiser(session, name)
    operations.clear_password(session, person)
    _print_password_link(session, person)


@organiser.command()
@click.argument("name")
@click.confirmation_option(prompt="Remove this organiser?")
@pass_session
def remove(session: Session, name: str) -> None:
    """Remove an organiser. Each study that only they own needs another owner first."""
    remove_organiser(session, operations.find_organiser(session, name))


@organiser.command("list")
@pass_session
def list_(session: Session) -> None:
    """List the organisers."""
    people = operations.all_organisers(session)
    print_table(
        ["Name", "Password"], [(p.name, "set" if p.password_hash else None) for p in people]
    )

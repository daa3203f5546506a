"""The commands for a study's participants and owners."""

from collections.abc import Sequence

import click
from sqlalchemy.orm import Session

from annotator.core import limits
from annotator.core.errors import UserError
from annotator.core.home import home_of
from annotator.core.terminal import (
    json_option,
    pass_session,
    print_records,
)
from annotator.jobs.foreground import complete
from annotator.studies import participants
from annotator.studies.commands.group import print_links, study, study_argument
from annotator.studies.operations import find_study
from annotator.studies.tables import Participant
from assessment.language import gettext as _

person_argument = click.argument("person")


@study.command()
@study_argument
@click.argument("names", nargs=-1)
@click.option(
    "--count", type=click.IntRange(0, limits.INVITATIONS), default=0, help="Unnamed links."
)
@click.option("--adjudicator", is_flag=True, help="They settle disagreements instead.")
@json_option
@pass_session
def invite(
    session: Session,
    reference: str,
    names: Sequence[str],
    count: int,
    adjudicator: bool,
    as_json: bool,
) -> None:
    """Print a personal link for each name.

    Example: blindmark study invite Receipts first second --count 10
    """
    if not names and not count:
        raise UserError(_("Give some names, or --count."))
    found, role = find_study(session, reference), "adjudicator" if adjudicator else "participant"
    invited = participants.invite(session, found, [*names, *[None] * count], role=role)
    print_links(session, found, invited, as_json)


@study.command()
@study_argument
@json_option
@pass_session
def people(session: Session, reference: str, as_json: bool) -> None:
    """List who takes part."""
    rows = [
        (
            p.pseudonym,
            p.known_as,
            p.role,
            "valid" if p.link_hash else "revoked",
            bool(p.finished_at),
        )
        for p in participants.participants_of(session, find_study(session, reference))
    ]
    print_records(["pseudonym", "name", "role", "link", "finished"], rows, as_json=as_json)


@study.command("open-link")
@study_argument
@click.argument("count", metavar="PLACES", type=int)
@click.option("--idle-minutes", type=int, help="Time away after which a place returns (60).")
@click.option("--replace", is_flag=True, help="End the published link, and make another.")
@pass_session
def open_link(
    session: Session, reference: str, count: int, idle_minutes: int | None, replace: bool
) -> None:
    """Print the one link that admits PLACES people in all. With 0 it admits nobody new."""
    from annotator.studies import places

    found = find_study(session, reference)
    if replace:
        places.replace_open_link(session, found)
    places.set_places(session, found, count, idle_minutes=idle_minutes)
    session.commit()
    if count == 0:
        return
    if token := places.open_link_token(session, found):
        click.echo(f"{home_of(session).address}/enrol/{token}")
    else:
        click.echo("The published link goes on working. --replace makes another.", err=True)


def _person(session: Session, reference: str, person: str) -> Participant:
    return participants.find_participant(session, find_study(session, reference), person)


@study.command()
@study_argument
@person_argument
@json_option
@pass_session
def renew(session: Session, reference: str, person: str, as_json: bool) -> None:
    """Print a new link for someone. Their old one stops working."""
    found = _person(session, reference, person)
    print_links(session, found.study, [(found, participants.renew_link(session, found))], as_json)


@study.command()
@study_argument
@person_argument
@pass_session
def revoke(session: Session, reference: str, person: str) -> None:
    """Shut someone out, and keep their judgments."""
    participants.revoke_link(session, _person(session, reference, person))


@study.command()
@study_argument
@person_argument
@click.confirmation_option(prompt="Erase this person and all of their judgments?")
@pass_session
def erase(session: Session, reference: str, person: str) -> None:
    """Erase someone who withdraws, with all of their judgments."""
    from annotator.studies.erasing import start_erasure

    complete(session, start_erasure(session, _person(session, reference, person)))


@study.command()
@study_argument
@click.argument("organiser")
@click.option("--remove", is_flag=True, help="Take the study away from them instead.")
@pass_session
def share(session: Session, reference: str, organiser: str, remove: bool) -> None:
    """Make another organiser an owner."""
    from annotator.accounts.operations import find_organiser
    from annotator.studies.owners import add_owner, remove_owner

    change = remove_owner if remove else add_owner
    change(session, find_study(session, reference), find_organiser(session, organiser))

from collections.abc import Sequence
from pathlib import Path
from typing import IO

import click
from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator import limits
from annotator.errors import UserError
from annotator.home import home_of
from annotator.jobs.foreground import complete
from annotator.studies import operations, participants
from annotator.studies.opening import open_study
from annotator.studies.operations import find_study
from annotator.studies.tables import Participant, Study
from annotator.terminal import (
    encoding_option,
    existing_file,
    json_option,
    pass_session,
    print_json,
    print_next,
    print_records,
    print_table,
)

study_argument = click.argument("reference", metavar="STUDY")
person_argument = click.argument("person")


@click.group()
def study() -> None:
    """Make, open and close studies; invite people.

    STUDY is a title or a number from `blindmark study list`. PERSON is a name or a pseudonym.
    """


def _print_links(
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
    status = f"{made.kind} status {made.id}"
    if made.state == "draft":
        checks = [status, f"study plan {made.id}"]
        if made.kind == "annotation":
            checks = [f"annotation drafts {made.id}"]
        return [*checks, f"study open {made.id}"]
    if not participants.participants_of(session, made):
        return [f"study invite {made.id} NAME..."]
    return ["serve    # links work while it runs", status]


def _print_warnings(session: Session, made: Study) -> None:
    if (made.kind, made.state) == ("rating", "draft"):
        from annotator.rating.planning_output import print_warnings

        print_warnings(session, made)


def _content(file: Path) -> bytes:
    with file.open("rb") as source:
        return source.read(limits.STUDY_FILE_BYTES + 1)


@study.command()
@click.argument("file", type=existing_file)
@click.option("--open", "open_now", is_flag=True, help="Open it at once, which freezes its design.")
@click.option("--owner", "owners", multiple=True, help="Needed if there are several organisers.")
@encoding_option
@json_option
@pass_session
def create(
    session: Session,
    file: Path,
    open_now: bool,
    owners: Sequence[str],
    encoding: str | None,
    as_json: bool,
) -> None:
    """Make a study from a TOML file. The least that each kind needs:

    \b
    kind = "annotation"              kind = "rating"
    title = "Invoices"               title = "Heatmaps"
    collection = "scans"             runs = [1]
    fields = ["date", "total"]       protocol = "heatmap"  # for fields, "rubric"
    participants = ["one", "two"]    participants = 3
    """
    from annotator.accounts.operations import all_organisers, find_organiser
    from annotator.studies.study_files import create_from_file

    chosen = [find_organiser(session, name) for name in owners] or all_organisers(session)
    if len(chosen) > 1 and not owners:
        raise UserError(
            f"Say whose study this is with --owner: {', '.join(o.name for o in chosen)}."
        )
    made, invited = create_from_file(
        session, _content(file), str(file), owners=list(dict.fromkeys(chosen)), encoding=encoding
    )
    _print_warnings(session, made)
    if open_now:
        open_study(session, made, quietly=False)
    _print_links(session, made, invited, as_json)


@study.command()
@study_argument
@click.argument("file", type=existing_file)
@encoding_option
@pass_session
def revise(session: Session, reference: str, file: Path, encoding: str | None) -> None:
    """Give a draft the design in a TOML file. Its people and their links stay as they are."""
    from annotator.studies.study_files import revise_from_file

    found = find_study(session, reference)
    revise_from_file(session, found, _content(file), str(file), encoding=encoding)
    _print_warnings(session, found)
    _print_links(session, found, [], as_json=False)


@study.command("list")
@json_option
@pass_session
def list_(session: Session, as_json: bool) -> None:
    """List the studies."""
    studies = session.scalars(select(Study).order_by(Study.id))
    rows = [(s.id, s.title, s.kind, s.state) for s in studies]
    print_records(["id", "title", "kind", "state"], rows, as_json=as_json)


@study.command()
@study_argument
@click.option("--effect", type=float, help="The difference to find, in the score's units.")
@click.option("--pilot", metavar="STUDY", help="Take the variances from this finished study.")
@json_option
@pass_session
def plan(
    session: Session, reference: str, effect: float | None, pilot: str | None, as_json: bool
) -> None:
    """Print a rating study's power, the smallest effect that it can find, and the raters needed.

    Example: blindmark study plan Heatmaps --effect 0.1
    """
    from annotator.rating.planning_output import print_plan

    found = find_study(session, reference, "rating")
    print_plan(session, found, effect=effect, pilot=pilot, as_json=as_json)


@study.command()
@study_argument
@click.argument("file", type=click.File("wb", lazy=True), default="-")
@pass_session
def preregister(session: Session, reference: str, file: IO[bytes]) -> None:
    """Write a rating study's pre-registration, to FILE or to standard output, and say its hash."""
    from annotator.rating.registration import current_registration

    found = find_study(session, reference, "rating")
    registration = current_registration(session, found)
    file.write(registration.text.encode())
    state = "frozen if the study opens as it is" if found.state == "draft" else "frozen"
    click.echo(f"SHA-256 {registration.digest} ({state})", err=True)


@study.command("open")
@study_argument
@pass_session
def open_(session: Session, reference: str) -> None:
    """Freeze the design, draw the sample and let people in."""
    _print_warnings(session, found := find_study(session, reference))
    open_study(session, found, quietly=False)
    _print_links(session, found, [], as_json=False)


@study.command()
@study_argument
@pass_session
def close(session: Session, reference: str) -> None:
    """Stop taking judgments. A rating study's results by method become visible."""
    operations.close_study(session, found := find_study(session, reference))
    _print_links(session, found, [], as_json=False)


@study.command()
@study_argument
@click.confirmation_option(prompt="Delete the study and all of its judgments?")
@pass_session
def delete(session: Session, reference: str) -> None:
    """Delete a study with all of its judgments."""
    from annotator.studies.erasing import start_study_deletion

    complete(session, start_study_deletion(session, find_study(session, reference, settled=False)))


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
        raise UserError("Give some names, or --count.")
    found, role = find_study(session, reference), "adjudicator" if adjudicator else "participant"
    invited = participants.invite(session, found, [*names, *[None] * count], role=role)
    _print_links(session, found, invited, as_json)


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


@study.command()
@study_argument
@click.argument("title", required=False)
@json_option
@pass_session
def copy(session: Session, reference: str, title: str | None, as_json: bool) -> None:
    """Make a draft with the same design, seed and owners, and nobody in it."""
    from annotator.studies.copies import copy_study

    _print_links(session, copy_study(session, find_study(session, reference), title), [], as_json)


@study.command()
@study_argument
@click.argument("file", type=click.File("wb", lazy=True), default="-")
@pass_session
def design(session: Session, reference: str, file: IO[bytes]) -> None:
    """Write the design as a study file, to FILE or to standard output."""
    from annotator.studies.copies import study_file

    file.write(study_file(session, find_study(session, reference)).encode())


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
    _print_links(session, found.study, [(found, participants.renew_link(session, found))], as_json)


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

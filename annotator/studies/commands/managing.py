"""The commands for a study's design and its life."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO

import click
from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.core import limits
from annotator.core.terminal import (
    encoding_option,
    existing_file,
    json_option,
    pass_session,
    print_notes,
    print_records,
)
from annotator.jobs.foreground import complete
from annotator.studies import operations
from annotator.studies.commands.group import print_links, study, study_argument
from annotator.studies.kinds import lifecycle
from annotator.studies.opening import open_study
from annotator.studies.operations import find_study
from annotator.studies.tables import Study


def _print_warnings(session: Session, made: Study) -> None:
    if made.state == "draft":
        print_notes(lifecycle(made.kind).warnings(session, made))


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

    For a classifier's explanations, the protocol is "plausibility".
    """
    from annotator.studies.owners import owners_named
    from annotator.studies.study_files import create_from_file

    chosen = owners_named(session, owners, option="--owner")
    made, invited = create_from_file(
        session, _content(file), str(file), owners=chosen, encoding=encoding
    )
    _print_warnings(session, made)
    if open_now:
        open_study(session, made, quietly=False)
    print_links(session, made, invited, as_json)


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
    print_links(session, found, [], as_json=False)


@study.command("list")
@json_option
@pass_session
def list_(session: Session, as_json: bool) -> None:
    """List the studies."""
    studies = session.scalars(select(Study).order_by(Study.id))
    rows = [(s.id, s.title, s.kind, s.state) for s in studies]
    print_records(["id", "title", "kind", "state"], rows, as_json=as_json)


@study.command("open")
@study_argument
@pass_session
def open_(session: Session, reference: str) -> None:
    """Freeze the design, draw the sample and let people in."""
    _print_warnings(session, found := find_study(session, reference))
    open_study(session, found, quietly=False)
    print_links(session, found, [], as_json=False)


@study.command()
@study_argument
@pass_session
def close(session: Session, reference: str) -> None:
    """Stop taking judgments. A rating study's results by method become visible."""
    operations.close_study(session, found := find_study(session, reference))
    print_links(session, found, [], as_json=False)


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
@click.argument("title", required=False)
@json_option
@pass_session
def copy(session: Session, reference: str, title: str | None, as_json: bool) -> None:
    """Make a draft with the same design, seed and owners, and nobody in it."""
    from annotator.studies.copies import copy_study

    made = copy_study(session, find_study(session, reference), title)
    _print_warnings(session, made)
    print_links(session, made, [], as_json)


@study.command()
@study_argument
@click.argument("file", type=click.File("wb", lazy=True), default="-")
@pass_session
def design(session: Session, reference: str, file: IO[bytes]) -> None:
    """Write the design as a study file, to FILE or to standard output."""
    from annotator.studies.copies import study_file

    file.write(study_file(session, find_study(session, reference)).encode())

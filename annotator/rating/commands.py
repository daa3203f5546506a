from typing import IO

import click
from sqlalchemy.orm import Session

from annotator.core.terminal import json_option, pass_session, print_json, print_table
from annotator.rating import unblinding
from annotator.studies.commands import study_argument
from annotator.studies.operations import find_study


@click.group()
def rating() -> None:
    """Follow or unblind a rating study. Make one with `blindmark study create`."""


@rating.command()
@study_argument
@json_option
@pass_session
def status(session: Session, reference: str, as_json: bool) -> None:
    """Print the design, the time it takes, any shortfall, and each rater's progress."""
    from annotator.rating.description import describe, items_for_a_rater
    from annotator.rating.designs import design_of
    from annotator.rating.progress import progress_of
    from annotator.rating.sampling import sample_of
    from assessment.design.ordering import minutes_for

    study = find_study(session, reference, "rating")
    design, sample = design_of(study), sample_of(session, study)
    minutes = minutes_for(design, sample.turns)
    rows = [(p.participant.pseudonym, *p[1:]) for p in progress_of(session, study)]
    if as_json:
        raters = [
            dict(zip(("pseudonym", "done", "items", "background", "skipped"), row, strict=True))
            for row in rows
        ]
        facts = {"state": study.state, "blind": study.is_blind, "minutes": minutes}
        print_json({**facts, "items": sample.roles, "notes": sample.remarks, "raters": raters})
        return
    click.echo(f"“{study.title}”: {study.state}, {'blind' if study.is_blind else 'unblinded'}.")
    click.echo("\n".join(describe(design, sample)))
    items = items_for_a_rater(design, sample)
    click.echo(f"A rater gets {items} items, which take about {minutes} minutes.")
    print_table(
        ["Rater", "Done", "Items", "Background", "Skipped"],
        [(*counts, ", ".join(about.values()), skipped) for *counts, about, skipped in rows],
    )


@rating.command()
@study_argument
@click.confirmation_option(prompt="Unblind? It is logged, and the report will say so.")
@pass_session
def unblind(session: Session, reference: str) -> None:
    """Show results by method while the study is still open."""
    unblinding.unblind(session, study := find_study(session, reference, "rating"))
    click.echo(f"“{study.title}” is unblinded.")


@click.command()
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


@click.command()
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

"""A study's plan in the terminal."""

import textwrap

import click
from sqlalchemy.orm import Session

from annotator.core.terminal import print_json, print_table
from annotator.rating.description import describe_blank
from annotator.rating.designs import design_of
from annotator.rating.outlook import obstacles_of, outlook_of, percentage
from annotator.rating.pilots import with_pilot
from annotator.rating.plan_sentences import describe_outlook, describe_primary
from annotator.rating.sampling import draft_of
from annotator.studies.tables import Study
from assessment.titles import title

_BAR = 30


def print_plan(
    session: Session, study: Study, *, effect: float | None, pilot: str | None, as_json: bool
) -> None:
    design, basis = design_of(study), draft_of(session, study).basis
    if pilot:
        design = with_pilot(session, design, basis.primary, pilot)
    outlook = outlook_of(design, basis, study.seed, effect)
    if as_json:
        kept_out = [row._asdict() for row in basis.kept_out]
        print_json({**outlook.keyed, "kept_out": kept_out, "blank": basis.blank})
        return
    if outlook.primary:
        click.echo(f"Primary comparison: {describe_primary(design, outlook.primary)}")
    for sentence in [*describe_outlook(design, outlook), *outlook.obstacles]:
        click.echo(textwrap.fill(sentence, 100))
    if outlook.curve:
        rows = [(n, percentage(power), "#" * round(_BAR * power)) for n, power in outlook.curve]
        click.echo()
        print_table(["Raters", "Power", ""], rows)


def warnings_of(session: Session, study: Study) -> list[str]:
    """Where a draft's sample falls short, and which of its figures it cannot give."""
    draft = draft_of(session, study)
    basis = draft.basis
    kept_out = [
        f"Kept out for {title(key)}: {count}, as {why}." for key, why, count in basis.kept_out
    ]
    obstacles = obstacles_of(design_of(study), basis, study.seed)
    return [*draft.sample.remarks, *kept_out, *describe_blank(basis.blank), *obstacles]

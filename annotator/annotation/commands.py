"""`blindmark annotation`: progress, the guideline, import and export."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click
from sqlalchemy.orm import Session

from annotator.annotation import guidelines, progress, stranded
from annotator.annotation.additions import Addition, start_addition
from annotator.annotation.design import design_of
from annotator.annotation.exchange.jobs import start_import, summary_of
from annotator.annotation.exchange.saving import save_export
from annotator.annotation.exchange.writers import FORMATS
from annotator.annotation.preview import PREVIEWED, preview
from annotator.core import limits
from annotator.core.errors import UserError
from annotator.core.terminal import (
    encoding_option,
    existing_file,
    json_option,
    pass_session,
    print_json,
    print_next,
    print_notes,
    print_table,
)
from annotator.jobs.foreground import complete
from annotator.studies.commands import study_argument
from annotator.studies.operations import find_study
from assessment.files.text import read_text
from assessment.language import gettext as _

_COUNT = click.IntRange(1, 2**31 - 1)


@click.group()
def annotation() -> None:
    """Follow an annotation study, and bring annotations in or out.

    STUDY is a title or a number from `blindmark study list`.
    """


@annotation.command()
@study_argument
@json_option
@pass_session
def status(session: Session, reference: str, as_json: bool) -> None:
    """Count pages by state, and each annotator's work."""
    guidelines.require_sample(study := find_study(session, reference, "annotation"))
    found = progress.progress_of(session, study)
    keys = ("annotator", "answered", "skipped", "reopened")
    rows = [(a.person.pseudonym, *(a.pages[key] for key in keys[1:])) for a in found.annotators]
    if as_json:
        people = [dict(zip(keys, row, strict=True)) for row in rows]
        print_json({"pages": found.pages, "gold": found.origins, "annotators": people})
        return
    items = "Documents" if design_of(study).whole_documents else "Pages"
    states = ["Flagged or skipped" if key == "flagged" else key.title() for key in found.pages]
    print_table(states, [list(found.pages.values())], items)
    print_table(["Origin", items], found.origins.items(), "\nGold")
    print_table([key.title() for key in keys], rows, "\nAnnotators")


@annotation.command()
@study_argument
@click.option("--show", type=click.Choice(list(progress.FILTERS)), default="all", show_default=True)
@pass_session
def pages(session: Session, reference: str, show: str) -> None:
    """List the pages in the order that they are handed out."""
    guidelines.require_sample(study := find_study(session, reference, "annotation"))
    rows = [
        (
            row.name,
            row.item.state,
            row.origin,
            ", ".join(f"{who} {state}" for who, state, _judgment in row.hands),
            "; ".join(entry.note for _who, _state, entry in row.hands if entry and entry.note),
        )
        for row in progress.page_rows(session, study, show=show, limit=None)
    ]
    print_table(["Page", "State", "Origin", "Annotators", "Notes"], rows)


@annotation.command()
@study_argument
@click.option("--limit", type=_COUNT, default=PREVIEWED, show_default=True, help="How many pages.")
@json_option
@pass_session
def drafts(session: Session, reference: str, limit: int, as_json: bool) -> None:
    """Print the drafts that the first pages without gold would get now.

    Learned drafts come from all the gold there is, imported gold included. Nothing is stored.
    """
    design = design_of(study := find_study(session, reference, "annotation"))
    names = design.names
    found: list[dict[str, Any]] = [
        {
            "page": page.name,
            "fields": {name: " | ".join(page.values.get(name, ())) or None for name in names},
            "values": page.values,
            "fixed": page.fixed,
            "withheld": page.withheld,
        }
        for page in preview(session, study, limit=limit)
    ]
    if as_json:
        print_json({"pages": found})
        return
    print_table([_("Page"), *names], [[row["page"], *row["fields"].values()] for row in found])
    if design.drafts == "learned" and any(len(row["values"]) < len(names) for row in found):
        print_notes([_("A field is learned once it has gold on three pages.")])
    if study.state == "draft":
        print_next(f"study revise {study.id} FILE    # " + _("or:"), f"study open {study.id}")


@annotation.command()
@study_argument
@click.option("--count", type=_COUNT, help="Draw so many at random. Default: all of them.")
@pass_session
def add(session: Session, reference: str, count: int | None) -> None:
    """Give an open study the pages of its collection that it does not have.

    Example: blindmark import april/ --collection receipts && blindmark annotation add Receipts
    """
    job = start_addition(session, find_study(session, reference, "annotation"), count)
    added = job.params.read(Addition).count
    complete(session, job)
    click.echo(_("Pages added: %(count)s.", count=added))


@annotation.command()
@study_argument
@click.argument("file", type=click.Path(allow_dash=True, path_type=Path))
@click.option(
    "--format", "form", type=click.Choice(list(FORMATS)), help="Default: by FILE's ending."
)
@click.option("--of", "whose", default="gold", help="gold (the default), all, or one annotator.")
@pass_session
def export(session: Session, reference: str, file: Path, form: str | None, whose: str) -> None:
    """Write gold, or annotators' work, to FILE; - is standard output.

    For huggingface, donut and docile, FILE is a new folder, unless it ends in .zip.

    Example: blindmark annotation export Receipts receipts --format huggingface
    """
    study, warn = find_study(session, reference, "annotation"), partial(click.echo, err=True)
    count = save_export(session, study, file, form=form, whose=whose, warn=warn)
    click.echo(_("Wrote %(count)s annotated pages to %(file)s.", count=count, file=file), err=True)


@annotation.command("import")
@study_argument
@click.argument("file", type=existing_file, required=False)
@click.option(
    "--labels", metavar="AUTHOR", help="In place of FILE: labels that came with the pages."
)
@click.option("--as", "into", type=click.Choice(["gold", "drafts"]), help="What they become.")
@click.option("--annotator", metavar="NAME", help="Or make them this annotator's work.")
@encoding_option
@pass_session
def import_(
    session: Session,
    reference: str,
    file: Path | None,
    labels: str | None,
    into: str | None,
    annotator: str | None,
    encoding: str | None,
) -> None:
    """Read Blindmark JSONL, or take the labels that came with the pages.

    Without --as or --annotator, each line becomes what it says that it is.

    Example: blindmark annotation import Receipts --labels SROIE --as gold
    """
    study = find_study(session, reference, "annotation")
    if into and annotator:
        raise UserError(_("Give --as or --annotator, not both."))
    if bool(file) == bool(labels):
        raise UserError(_("Give either FILE or --labels."))
    content = None
    if file:
        with file.open("rb") as source:
            content = source.read(limits.WORD_FILE_BYTES + 1)
    job = start_import(
        session,
        study,
        source=str(file or labels),
        content=content,
        into=into or ("annotator" if annotator else "stated"),
        annotator=annotator,
        encoding=encoding,
    )
    complete(session, job)
    summary = summary_of(session, job)
    for warning in summary.warnings:
        click.echo(warning, err=True)
    click.echo(summary)


@annotation.command()
@study_argument
@click.argument("file", type=existing_file, required=False)
@click.option("--change", default="", help="What is new, in a sentence for the annotators.")
@encoding_option
@pass_session
def guideline(
    session: Session, reference: str, file: Path | None, change: str, encoding: str | None
) -> None:
    """Print the guideline, or make the text in FILE its next version."""
    guidelines.require_sample(study := find_study(session, reference, "annotation"))
    if file is None:
        click.echo(guidelines.guidelines_of(session, study)[0].text)
        return
    text = read_text(file, encoding=encoding)
    version = guidelines.revise_guideline(session, study, text, change=change)
    click.echo(_("Version %(number)s.", number=version))


@annotation.command()
@study_argument
@click.argument("field")
@click.argument("names", metavar="[PAGE]...", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Every page that has been answered.")
@pass_session
def reopen(session: Session, reference: str, field: str, names: Sequence[str], every: bool) -> None:
    """Send pages back to their annotators, for one field.

    Example: blindmark annotation reopen Receipts total 000 017
    """
    if bool(names) == every:
        raise UserError(_("Name some pages, or give --all."))
    count = guidelines.reopen(
        session, find_study(session, reference, "annotation"), field, None if every else names
    )
    click.echo(_("Reopened %(count)s pages.", count=count))


@annotation.command()
@study_argument
@click.argument("names", metavar="[PAGE]...", nargs=-1)
@pass_session
def refer(session: Session, reference: str, names: Sequence[str]) -> None:
    """Send waiting pages to adjudication: those named, or else those that nobody can take."""
    count = stranded.refer(session, find_study(session, reference, "annotation"), names or None)
    click.echo(_("Pages sent to adjudication: %(count)s.", count=count))

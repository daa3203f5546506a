"""`blindmark train kie`, `model kie`, and `run kie`, `words`, `drafts` and `figures`."""

from pathlib import Path
from typing import Any, get_args

import click
from sqlalchemy.orm import Session

from annotator.core.printing import print_grid
from annotator.core.terminal import (
    csv_argument,
    encoding_option,
    existing_file,
    json_option,
    pass_session,
    print_json,
    print_next,
    print_notes,
)
from annotator.core.torch_support import needs_torch
from annotator.jobs.tables import Job
from annotator.kie import operations
from annotator.kie.drafts import use_as_drafts
from annotator.kie.extraction import extraction_grid
from annotator.kie.grids import records
from annotator.kie.settings import DEFAULT_BASE
from annotator.kie.stored import TaggerSource, WordImport
from annotator.pages.operations import find_collection
from annotator.pages.tables import Collection
from annotator.runs.commands import (
    background_option,
    carry_out,
    print_run,
    run_argument,
    write_table,
)
from annotator.runs.model_commands import make_model
from annotator.runs.operations import find_model, find_run
from annotator.studies.commands import study_argument
from annotator.studies.operations import find_study
from annotator.studies.tables import Study
from assessment.language import gettext as _
from xai_core.kie.options import LEVELS, METHODS, STRATEGIES, Boxes, Recipe

name_option = click.option("--name", help="What to call it.")
study_option = click.option("--study", help="An annotation study whose gold to measure against.")
collection_option = click.option("--collection", help="Pages to explain without gold.")
boxes_option = click.option(
    "--boxes",
    type=click.Choice(get_args(Boxes)),
    help="Which boxes the model reads. Default: segment for LiLT and LayoutLMv3, else word.",
)
dilation_option = click.option(
    "--dilation", default="0", help="Grow reference boxes by this share: 0.25."
)


def _given(choices: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in choices.items() if value is not None}


def _pages(session: Session, study: str | None, collection: str | None) -> Study | Collection:
    if study and not collection:
        return find_study(session, study, "annotation")
    if collection and not study:
        return find_collection(session, collection)
    raise click.UsageError(_("Give either --study or --collection."))


def _make_model(session: Session, job: Job, *, background: bool, as_json: bool) -> None:
    if (model := make_model(session, job, background=background, as_json=as_json)) is None:
        return
    source = model.source.read(TaggerSource)
    grid = extraction_grid(source.outcomes)
    trained, held_out = len(source.trained_on), source.held_out_pages
    if as_json:
        about = {"id": model.id, "name": model.name, "hash": model.digest, "seeds": source.seeds}
        pages = {"trained_pages": trained, "held_out_pages": held_out}
        reads = {"fields": source.fields, "boxes": source.boxes}
        print_json(about | pages | reads | {"extraction": records(grid)})
        return
    click.echo(
        _(
            "Model %(id)s, %(name)s: %(fields)s.",
            id=model.id,
            name=model.name,
            fields=", ".join(source.fields),
        )
    )
    click.echo(_("It reads %(kind)s boxes; --boxes chooses.", kind=source.boxes))
    if grid.rows:
        click.echo(
            _(
                "Trained on %(trained)s pages, and scored on %(others)s others.",
                trained=trained,
                others=held_out,
            )
        )
        click.echo()
        print_grid(grid.trimmed(), grid.title)
    print_next(f"run kie {model.id} --study STUDY")


@click.command()
@study_argument
@name_option
@click.option("--base", help=f"A hub name or a folder.  [default: {DEFAULT_BASE}]")
@click.option(
    "--labels",
    type=click.Choice(["gold", "rules"]),
    help="The study's gold (default), or its label rules on the pages that have no gold.",
)
@boxes_option
@click.option("--held-out", help="Share of the gold pages kept for evaluation.  [default: 0.2]")
@click.option("--seeds", help="One model is trained for each: 1,2,3.  [default: 1]")
@click.option("--epochs", default=Recipe.epochs, show_default=True)
@click.option("--batch-size", default=Recipe.batch_size, show_default=True)
@click.option("--learning-rate", default=Recipe.learning_rate, show_default=True)
@background_option
@json_option
@needs_torch
@pass_session
def train(
    session: Session,
    reference: str,
    name: str | None,
    background: bool,
    as_json: bool,
    **choices: Any,
) -> None:
    """Fine-tune a layout model on an annotation study, and score it on the pages held out.

    Example: blindmark train kie Receipts --name receipts --seeds 1,2,3
    """
    study = find_study(session, reference, "annotation")
    job = operations.start_training(session, study, name=name, choices=_given(choices))
    _make_model(session, job, background=background, as_json=as_json)


@click.command()
@click.argument("sources", nargs=-1, required=True)
@name_option
@click.option("--trained-on", metavar="STUDY", help="Its gold pages are then never evaluated on.")
@boxes_option
@background_option
@json_option
@needs_torch
@pass_session
def add(
    session: Session,
    sources: tuple[str, ...],
    name: str | None,
    trained_on: str | None,
    boxes: str | None,
    background: bool,
    as_json: bool,
) -> None:
    """Register a fine-tuned token classifier. Give a hub name or a folder for each seed.

    Example: blindmark model kie runs/seed-1 runs/seed-2 --name mine
    """
    study = find_study(session, trained_on, "annotation") if trained_on else None
    job = operations.start_adding(session, sources, name=name, trained_on=study, boxes=boxes)
    _make_model(session, job, background=background, as_json=as_json)


@click.command()
@click.argument("model")
@study_option
@collection_option
@name_option
@click.option("--methods", help=f"By default all of: {', '.join(METHODS)}.")
@click.option("--levels", help=f"By default all of: {', '.join(LEVELS)}.")
@click.option("--steps", help="Of Integrated Gradients.  [default: 32]")
@click.option("--strategy", type=click.Choice(STRATEGIES), help="How faithfulness removes words.")
@click.option(
    "--protect/--unprotected", default=True, help="Whether the gold span is never removed."
)
@click.option("--budgets", help="Also remove these shares of the characters: 0.05,0.1.")
@dilation_option
@click.option("--rivals", is_flag=True, help="Also explain up to three other values of each field.")
@click.option("--seed", help="Of the random draws.  [default: 0]")
@background_option
@json_option
@needs_torch
@pass_session
def explain(
    session: Session,
    model: str,
    study: str | None,
    collection: str | None,
    name: str | None,
    background: bool,
    as_json: bool,
    **choices: Any,
) -> None:
    """Predict and explain fields, and measure the explanations on a study's gold.

    Pages that the model was trained on are never measured.

    Example: blindmark run kie receipts --study Receipts
    """
    found, pages = find_model(session, model, kind="kie"), _pages(session, study, collection)
    run = operations.start_explaining(session, found, pages, name=name, choices=_given(choices))
    carry_out(session, run, background=background, as_json=as_json)


@click.command()
@click.argument("file", type=existing_file)
@study_option
@collection_option
@name_option
@dilation_option
@encoding_option
@json_option
@pass_session
def words(
    session: Session,
    file: Path,
    study: str | None,
    collection: str | None,
    name: str | None,
    dilation: str,
    encoding: str | None,
    as_json: bool,
) -> None:
    """Import word scores made elsewhere, and measure their plausibility.

    FILE has the columns page, field and score; left, top, right and bottom, or else word and
    text; and optionally method, predicted and candidate.

    Example: blindmark run words scores.csv --study Receipts
    """
    from annotator.kie.importing import import_scores
    from annotator.kie.score_files import read_score_table

    pages = _pages(session, study, collection)
    table = read_score_table(file, name=file.name, encoding=encoding)
    run = import_scores(session, table, pages, name=name, dilation=dilation)
    session.commit()
    print_notes(run.settings.read(WordImport).notes)
    print_run(session, run, as_json=as_json)


@click.command()
@run_argument
@click.argument("study")
@click.option("--method", help="Whose evidence annotators see. By default the run's first.")
@pass_session
def drafts(session: Session, reference: str, study: str, method: str | None) -> None:
    """Make a KIE run's predictions the drafts of an annotation study.

    An open study takes them for the pages that nobody has been shown, and its report says so.

    Example: blindmark run drafts 3 Review
    """
    run, found = find_run(session, reference), find_study(session, study, "annotation")
    count = use_as_drafts(session, run, found, method=method)
    which = (
        _("to be served least confident first") if found.state == "draft" else _("not yet shown")
    )
    click.echo(
        _(
            "%(title)s has drafts for %(count)s pages, %(which)s.",
            title=found.title,
            count=count,
            which=which,
        )
    )


@click.command()
@run_argument
@csv_argument
@pass_session
def figures(session: Session, reference: str, file: Path) -> None:
    """Write every figure of a KIE run, for each seed, level and k, to a CSV file."""
    from annotator.kie.results import figures_csv

    run = find_run(session, reference)
    if run.kind != "kie":
        raise click.UsageError(
            _("%(name)s is not a KIE run. Use `blindmark run export`.", name=run.name)
        )
    write_table(session, run, figures_csv(session, run), file)

"""`blindmark train segmentation`, `blindmark model patches`, and what `model add` says."""

import shlex
from dataclasses import asdict
from typing import Any

import click
from sqlalchemy.orm import Session

from annotator.core.errors import UserError
from annotator.core.home import home_of
from annotator.core.printing import print_grid
from annotator.core.terminal import (
    json_option,
    pass_session,
    print_json,
    print_next,
    print_notes,
)
from annotator.core.torch_support import needs_torch
from annotator.core.validation import validate
from annotator.jobs.foreground import run_job
from annotator.jobs.operations import results_of
from annotator.pages.operations import pages_of
from annotator.runs.commands import background_option
from annotator.runs.kinds import OwnModel
from annotator.runs.model_commands import make_model, model_argument, print_added
from annotator.runs.operations import choose, find_model
from annotator.runs.tables import Model
from annotator.segmentation import operations
from annotator.segmentation.class_lists import read_class_file
from annotator.segmentation.commands.masks import collection_from
from annotator.segmentation.jobs import ValidatedPages
from annotator.segmentation.report import accuracy_grid, patches_grid
from annotator.segmentation.settings import UnetTraining
from annotator.segmentation.stored import source_of
from assessment.language import gettext as _
from xai_core.segmentation.metrics.accuracy import Accuracy
from xai_core.segmentation.models.architectures import ARCHITECTURES
from xai_core.segmentation.patch_effects import PatchEffect

_USUAL = UnetTraining()


@click.command(context_settings={"show_default": True})
@click.argument("source", metavar="COLLECTION_OR_FOLDER")
@click.option("--name", help="The new model's name.")
@click.option("--architecture", type=click.Choice(ARCHITECTURES), default=_USUAL.architecture)
@click.option("--base", metavar="MODEL", help="Fine-tune this U-Net instead.")
@click.option("--steps", default=_USUAL.steps)
@click.option("--crop", default=_USUAL.crop, help="Side of the random crops, in pixels.")
@click.option("--batch-size", "batch", default=_USUAL.batch, help="Crops in a step.")
@click.option("--learning-rate", type=float, help="Default: 0.01 for a new l-unet, else 0.001.")
@click.option(
    "--held-out", "validation", default=_USUAL.validation, help="Share of the pages to hold out."
)
@click.option("--seed", default=_USUAL.seed)
@background_option
@json_option
@needs_torch
@pass_session
def train(
    session: Session,
    source: str,
    name: str | None,
    base: str | None,
    background: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Train a U-Net on random crops, and keep it at its best validation loss.

    Example: blindmark train segmentation manuscripts/ --name light
    """
    plan = validate(UnetTraining, options)
    start = find_model(session, base, kind="segmentation") if base else None
    collection = collection_from(session, source)
    job = operations.start_training(session, collection, plan, name=name, base=start)
    if (model := make_model(session, job, background=background, as_json=as_json)) is None:
        return
    trained, pages = source_of(model), results_of(session, job, ValidatedPages)[0].validated
    assert trained.best
    best = trained.best
    if as_json:
        about = {"id": model.id, "name": model.name, "validation_pages": pages}
        print_json(about | best.model_dump())
    else:
        click.echo(
            _(
                "Model %(name)s: validation loss %(loss).4f at step %(step)s.",
                name=model.name,
                loss=best.loss,
                step=best.step,
            )
        )
        title = _("On %(count)s of the pages, held out", count=len(pages))
        print_grid(
            accuracy_grid(Accuracy(**best.scores.model_dump()), trained.classes or ()), title
        )
        print_next(f"run segmentation {model.id} {shlex.quote(collection.name)} --held-out")


def add(session: Session, own: OwnModel) -> Model:
    from annotator.segmentation.models import add_model

    listed = None
    if own.classes:
        listed = read_class_file(own.classes, encoding=own.encoding, is_counted=True)
    print_notes(listed.notes if listed else ())
    model = add_model(session, own, list(listed.classes.names) if listed else None)
    print_added(model, own)
    print_next(f"model layers {model.id}", f"run segmentation {model.id} COLLECTION")
    return model


@click.command()
@model_argument
@click.argument("source", metavar="COLLECTION_OR_FOLDER")
@click.option("--page", "page_name", help="Default: the first page with a mask.")
@click.option("--draws", default=100, show_default=True)
@json_option
@needs_torch
@pass_session
def patches(
    session: Session, reference: str, source: str, page_name: str | None, draws: int, as_json: bool
) -> None:
    """Black out 50 random squares of 2 to 64 px, and measure what the model loses."""
    model = find_model(session, reference, kind="segmentation")
    pages = {p.name: p for p in pages_of(session, collection_from(session, source)) if p.mask}
    if not pages:
        raise UserError(_("%(source)s has no page with a mask.", source=source))
    page = pages[choose(page_name or next(iter(pages)), list(pages))]
    job = operations.start_patch_analysis(session, model, page, draws=draws)
    session.commit()
    run_job(home_of(session), job)
    effects = results_of(session, job, PatchEffect)
    if as_json:
        print_json([asdict(effect) for effect in effects])
        return
    print_grid(patches_grid(job.title, effects), job.title)

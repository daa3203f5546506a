"""`blindmark train segmentation`, and `blindmark model add`, `layers`, `save` and `patches`."""

import re
import shlex
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
from sqlalchemy.orm import Session

from annotator.core.errors import UserError
from annotator.core.files import replacing
from annotator.core.home import home_of
from annotator.core.printing import print_grid
from annotator.core.terminal import (
    existing_file,
    json_option,
    pass_session,
    print_json,
    print_next,
    print_notes,
    print_table,
)
from annotator.core.validation import validate
from annotator.jobs.foreground import run_job
from annotator.jobs.operations import results_of
from annotator.kie.checkpoints import save_checkpoints
from annotator.pages.operations import pages_of
from annotator.runs.commands import background_option
from annotator.runs.operations import find_model, free_name
from annotator.runs.tables import Model
from annotator.segmentation import operations
from annotator.segmentation.class_lists import read_class_file
from annotator.segmentation.commands.masks import collection_from
from annotator.segmentation.commands.options import classes_option
from annotator.segmentation.jobs import UnetTrainingJob, ValidatedPages
from annotator.segmentation.report import accuracy_grid, patches_grid
from annotator.segmentation.settings import UnetTraining
from annotator.segmentation.stored import source_of
from xai_core.loading.preprocessing import Preprocessing
from xai_core.segmentation.models.architectures import ARCHITECTURES
from xai_core.segmentation.patch_effects import PatchEffect

_USUAL = UnetTraining()

model_argument = click.argument("reference", metavar="MODEL")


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
    session.commit()
    if background:
        click.echo(f"Job {job.id}: {job.title}.")
        return
    run_job(home_of(session), job)
    model = find_model(session, job.params.read(UnetTrainingJob).name)
    trained, pages = source_of(model), results_of(session, job, ValidatedPages)[0].validated
    assert trained.best
    best = trained.best
    if as_json:
        about = {"id": model.id, "name": model.name, "validation_pages": pages}
        print_json(about | best.model_dump())
    else:
        click.echo(f"Model {model.name}: validation loss {best.loss:.4f} at step {best.step}.")
        title = f"On {len(pages)} of the pages, held out"
        print_grid(accuracy_grid(best.scores, trained.classes or ()), title)
        print_next(f"run segmentation {model.id} {shlex.quote(collection.name)} --held-out")


def _channel_values(
    _context: click.Context, _option: click.Parameter, text: str | None
) -> list[float]:
    """Also as they are copied from code: [0.485, 0.456, 0.406]."""
    values = [click.FLOAT(part) for part in re.findall(r"[^\s,()\[\]]+", text or "")]
    if max(values, default=0) > 10:
        raise click.BadParameter("Pixels are first scaled to [0, 1]. Divide these values by 255.")
    return values


@click.command()
@click.argument("name")
@click.argument("source")
@click.option("--weights", type=existing_file, help="A state dict, from torch.save or safetensors.")
@classes_option
@click.option("--mean", callback=_channel_values, help="Subtracted from values in [0, 1]: R,G,B.")
@click.option("--std", callback=_channel_values, help="Then divided by: R,G,B.")
@click.option("--size", type=int, nargs=2, metavar="WIDTH HEIGHT", help="Resize images to this.")
@click.option("--channels", type=int, help="1 for a model that takes grey images.")
@pass_session
def add(
    session: Session,
    name: str,
    source: str,
    weights: Path | None,
    classes: Path | None,
    **given: Any,
) -> None:
    """Register your own segmentation model.

    SOURCE is file.py:NAME or package.module:NAME, a function or class that builds the nn.Module;
    a Hugging Face folder or name; or a file from `blindmark model save`. Its code is run.

    Example: blindmark model add mine net.py:build --weights best.pt --classes classes.csv
    """
    if source.endswith(".py"):
        raise UserError(
            f"{source}: name the function or class that builds the model: {source}:NAME."
        )
    if source.endswith((".pt", ".pth", ".ckpt", ".bin")):
        raise UserError(
            f"{source} holds only weights. Name the code too: file.py:function --weights {source}."
        )
    from annotator.segmentation.models import add_model

    chosen = {key: value for key, value in given.items() if value}
    listed = read_class_file(classes) if classes else None
    print_notes(listed.notes if listed else ())
    model = add_model(
        session,
        free_name(session, Model, name, source),
        source,
        weights=weights,
        preprocessing=validate(Preprocessing, chosen) if chosen else None,
        classes=list(listed.classes.names) if listed else None,
    )
    added = source_of(model)
    click.echo(f"Model {model.id}, {model.name}: {added.class_count} classes.")
    click.echo(f"Its input is {added.preprocessing.read(Preprocessing)}.")
    if unused := added.unused:
        click.echo(
            f"{weights} also holds {', '.join(unused)}, which the model has no place for. If the "
            "training normalised its images with any of them, add it again with --mean and --std."
        )
    if ":" in source and not weights:
        click.echo("No --weights were given, so it has only those that its code sets.")
    print_next(f"model layers {model.id}", f"run segmentation {model.id} COLLECTION")


@click.command()
@model_argument
@json_option
@pass_session
def layers(session: Session, reference: str, as_json: bool) -> None:
    """List the layers that can be explained, and the methods that each one refuses."""
    model = find_model(session, reference, kind="segmentation")
    source = source_of(model)
    if as_json:
        print_json([layer.model_dump() for layer in source.layers])
        return
    rows = [
        (
            layer.name,
            source.label_of(layer.name).removeprefix(layer.name),
            layer.kind,
            " × ".join(map(str, layer.shape)),
            ", ".join(layer.refused),
        )
        for layer in source.layers
    ]
    print_table(["Layer", "Also", "Kind", "Output", "Refuses"], rows)


@click.command()
@model_argument
@click.argument("path", type=click.Path(path_type=Path))
@pass_session
def save(session: Session, reference: str, path: Path) -> None:
    """Write a model's weights: a .safetensors file or, for a layout model, a new folder.

    The folder is a Hugging Face checkpoint, or holds one for each seed if there are several.
    """
    model, home = find_model(session, reference), home_of(session)
    if model.kind == "kie":
        save_checkpoints(home, model, path)
    else:
        with home.files.path(model.file or "").open("rb") as weights, replacing(path) as file:
            shutil.copyfileobj(weights, file)


@click.command()
@model_argument
@click.argument("source", metavar="COLLECTION_OR_FOLDER")
@click.option("--page", "page_name", help="Default: the first page with a mask.")
@click.option("--draws", default=100, show_default=True)
@json_option
@pass_session
def patches(
    session: Session, reference: str, source: str, page_name: str | None, draws: int, as_json: bool
) -> None:
    """Black out 50 random squares of 2 to 64 px, and measure what the model loses."""
    model = find_model(session, reference, kind="segmentation")
    pages = {p.name: p for p in pages_of(session, collection_from(session, source)) if p.mask}
    if not pages:
        raise UserError(f"{source} has no page with a mask.")
    page = pages[operations.choose(page_name or next(iter(pages)), list(pages))]
    job = operations.start_patch_analysis(session, model, page, draws=draws)
    session.commit()
    run_job(home_of(session), job)
    effects = results_of(session, job, PatchEffect)
    if as_json:
        print_json([asdict(effect) for effect in effects])
        return
    print_grid(patches_grid(job.title, effects), job.title)

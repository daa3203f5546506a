"""`blindmark train` and `blindmark model`. Each kind of run adds its own subcommands."""

import re
from pathlib import Path
from typing import Any

import click
from sqlalchemy.orm import Session

from annotator.core.errors import UserError
from annotator.core.home import home_of
from annotator.core.terminal import (
    LazyGroup,
    encoding_option,
    existing_file,
    json_option,
    pass_session,
    print_json,
    print_records,
    print_table,
)
from annotator.core.torch_support import needs_torch
from annotator.core.validation import validate
from annotator.jobs.foreground import complete, run_job
from annotator.jobs.operations import results_of
from annotator.jobs.tables import Job
from annotator.runs.kinds import RUN_KINDS, OwnModel, commands_in, kind_of
from annotator.runs.operations import all_models, find_model, free_name
from annotator.runs.stored import OwnSource, StoredWeights
from annotator.runs.tables import Model
from assessment.language import gettext as _

model_argument = click.argument("reference", metavar="MODEL")
classes_option = click.option(
    "--classes", type=existing_file, help="Class list: a table of name, and color or id."
)


@click.group(cls=LazyGroup, lazy=lambda: commands_in("train"))
def train() -> None:
    """Train or fine-tune a model."""


@click.group(cls=LazyGroup, lazy=lambda: commands_in("model"))
def model() -> None:
    """Register and inspect models."""


def make_model(session: Session, job: Job, *, background: bool, as_json: bool) -> Model | None:
    """Commit a job that makes a model, and do it here unless it is left to workers."""
    session.commit()
    if not background:
        run_job(home_of(session), job)
        [weights] = results_of(session, job, StoredWeights)
        return all_models(session, file=weights.file)[0]
    if as_json:
        print_json({"job": job.id})
    else:
        click.echo(_("Job %(id)s: %(title)s.", id=job.id, title=job.title))
    return None


def print_added(model: Model, own: OwnModel) -> None:
    """What the person should check about an image model."""
    from xai_core.loading.preprocessing import Preprocessing

    added = model.source.read(OwnSource)
    click.echo(
        _(
            "Model %(id)s, %(name)s: %(count)s classes.",
            id=model.id,
            name=model.name,
            count=added.class_count,
        )
    )
    click.echo(_("Its input is %(steps)s.", steps=added.preprocessing.read(Preprocessing)))
    if unused := added.unused:
        click.echo(
            _(
                "%(file)s also holds %(names)s, which the model has no place for. If the training "
                "normalised its images with any of them, add it again with --mean and --std.",
                file=own.weights,
                names=", ".join(unused),
            )
        )
    if ":" in own.source and not own.weights:
        click.echo(_("No --weights were given, so it has only those that its code sets."))


def _channel_values(
    _context: click.Context, _option: click.Parameter, text: str | None
) -> list[float]:
    """Also as they are copied from code: [0.485, 0.456, 0.406]."""
    values = [click.FLOAT(part) for part in re.findall(r"[^\s,()\[\]]+", text or "")]
    if max(values, default=0) > 10:
        raise click.BadParameter("Pixels are first scaled to [0, 1]. Divide these values by 255.")
    return values


@model.command()
@click.argument("name")
@click.argument("source")
@click.option("--weights", type=existing_file, help="A state dict, from torch.save or safetensors.")
@classes_option
@encoding_option
@click.option("--mean", callback=_channel_values, help="Subtracted from values in [0, 1]: R,G,B.")
@click.option("--std", callback=_channel_values, help="Then divided by: R,G,B.")
@click.option("--size", type=int, nargs=2, metavar="WIDTH HEIGHT", help="Resize images to this.")
@click.option("--shortest-edge", type=int, help="Or scale them until the shorter side is this.")
@click.option(
    "--crop", type=int, nargs=2, metavar="WIDTH HEIGHT", help="Then keep this middle part."
)
@click.option("--channels", type=int, help="1 for a model that takes grey images.")
@click.option(
    "--multi-label/--single-label",
    default=None,
    help="Whether a classifier's logits take a sigmoid each, or a softmax.",
)
@click.option("--kind", type=click.Choice(list(RUN_KINDS)), help="Default: what SOURCE shows.")
@needs_torch
@pass_session
def add(
    session: Session,
    name: str,
    source: str,
    weights: Path | None,
    classes: Path | None,
    encoding: str | None,
    multi_label: bool | None,
    kind: str | None,
    **given: Any,
) -> None:
    """Register an image classifier or a segmentation model.

    SOURCE is file.py:NAME or package.module:NAME, a function or class that builds the nn.Module;
    a Hugging Face folder or name; torchvision/NAME or timm/NAME; or a U-Net from `blindmark model
    save`. Its code is run.

    \b
    blindmark model add resnet microsoft/resnet-50
    blindmark model add mine net.py:build --weights best.pt --single-label
    blindmark model add unet net.py:unet --weights best.pt --classes classes.csv
    """
    from xai_core.loading.preprocessing import Preprocessing

    if source.endswith(".py"):
        raise UserError(
            _(
                "%(source)s: name the function or class that builds the model: %(source)s:NAME.",
                source=source,
            )
        )
    if source.endswith((".pt", ".pth", ".ckpt", ".bin")):
        raise UserError(
            _(
                "%(source)s holds only weights. Name the code too: file.py:function --weights "
                "%(source)s.",
                source=source,
            )
        )
    chosen = {key: value for key, value in given.items() if value}
    preprocessing = validate(Preprocessing, chosen) if chosen else None
    name = free_name(session, Model, name, source)
    own = OwnModel(name, source, weights, classes, preprocessing, encoding, multi_label)
    kind = kind or next(
        each for each in reversed(RUN_KINDS) if RUN_KINDS.load(each).takes_model(own)
    )
    if multi_label is not None and kind != "classification":
        raise UserError(
            _(
                "%(source)s is no classifier. Leave out --single-label and --multi-label.",
                source=source,
            )
        )
    RUN_KINDS.load(kind).add_model(session, own)


@model.command()
@model_argument
@json_option
@pass_session
def layers(session: Session, reference: str, as_json: bool) -> None:
    """List the layers that can be explained, and the methods that each one refuses."""
    found = find_model(session, reference)
    labelled = kind_of(found).layers(found)
    if as_json:
        print_json([layer.model_dump() for layer in labelled.values()])
        return
    rows = []
    for label, layer in labelled.items():
        also, shape = "" if label == layer.name else label, " × ".join(map(str, layer.shape))
        rows.append((layer.name, also, layer.kind, shape, ", ".join(layer.refused)))
    print_table(["Layer", "Also", "Kind", "Output", "Refuses"], rows)


@model.command()
@model_argument
@click.argument("path", type=click.Path(path_type=Path))
@pass_session
def save(session: Session, reference: str, path: Path) -> None:
    """Write a model's weights: a .safetensors file or, for a layout model, a new folder.

    The folder is a Hugging Face checkpoint, or holds one for each seed if there are several.
    """
    found = find_model(session, reference)
    kind_of(found).save_model(home_of(session), found, path)


@model.command("list")
@json_option
@pass_session
def list_models(session: Session, as_json: bool) -> None:
    """List the models."""
    models = all_models(session)
    rows = [(m.id, m.name, m.kind, m.digest if as_json else m.digest[:12]) for m in models]
    print_records(["id", "name", "kind", "hash"], rows, as_json=as_json)


@model.command("delete")
@model_argument
@click.confirmation_option(prompt="Delete the model?")
@pass_session
def delete_model(session: Session, reference: str) -> None:
    """Delete a model that no run or unfinished job uses."""
    from annotator.erasure.deleting import start_deletion

    complete(session, start_deletion(session, find_model(session, reference)))

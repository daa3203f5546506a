"""`blindmark run classification`, and what `model add` says of a classifier."""

from pathlib import Path
from typing import Any

import click
from sqlalchemy.orm import Session

from annotator.classification.class_folders import collection_name_for
from annotator.classification.settings import Explaining, source_of
from annotator.classification.starting import settle_methods, start_explaining
from annotator.core.errors import UserError
from annotator.core.terminal import json_option, pass_session, print_next, print_notes, progress_bar
from annotator.core.torch_support import needs_torch
from annotator.core.validation import validate
from annotator.pages.operations import collection_named, find_collection
from annotator.pages.tables import Collection
from annotator.runs.commands import background_option, carry_out
from annotator.runs.kinds import OwnModel
from annotator.runs.model_commands import model_argument, print_added
from annotator.runs.operations import find_model, free_name
from annotator.runs.tables import Model, Run
from annotator.segmentation.commands.options import split_commas
from assessment.language import gettext as _
from xai_core.classification.catalogue import MODEL_METHODS, RANDOMISED

_USUAL = Explaining()


def add(session: Session, own: OwnModel) -> Model:
    from annotator.classification.models import add_classifier
    from annotator.segmentation.class_lists import read_class_names

    names = None
    if own.classes:
        names = read_class_names(own.classes, encoding=own.encoding, is_counted=True)
    model = add_classifier(session, own, names)
    print_added(model, own)
    added = source_of(model)
    if added.usual_layer:
        click.echo(
            _("It is a classifier, and Grad-CAM is taken at %(layer)s.", layer=added.usual_layer)
        )
    if not added.classes:
        click.echo(
            _("Its classes have no names. A run takes them from the folders, if each has one.")
        )
    print_next(f"run classification {model.id} FOLDER    # " + _("with a folder for each class"))
    return model


def _class_folders(session: Session, source: str) -> Collection:
    """That folder or zip file, imported under its own name, or else the collection of that name."""
    from annotator.pages.importing import import_paths

    if not (path := Path(source)).exists():
        return find_collection(session, source)
    name = collection_name_for(session, path)
    with progress_bar(_("Importing %(name)s", name=name)) as report:
        summary = import_paths(
            session, [path], name, use_ocr=False, keep_copies=True, report=report
        )
    print_notes([_("Not taken: %(reason)s", reason=skip.reason) for skip in summary.skips])
    if (collection := collection_named(session, name)) is None:
        raise UserError(_("%(source)s holds no images.", source=source))
    return collection


@click.command(context_settings={"show_default": True})
@model_argument
@click.argument("source", metavar="COLLECTION_OR_FOLDER")
@click.option("--name", help="The run's name.")
@click.option(
    "--methods",
    callback=split_commas,
    default=",".join(_USUAL.methods),
    help=f"Any of {', '.join(MODEL_METHODS)}. Controls: random, and each of those with random "
    f"weights, as in gradcam{RANDOMISED}.",
)
@click.option("--top", default=_USUAL.top, help="Classes to explain, besides the true one.")
@click.option("--layer", help="For Grad-CAM. See `blindmark model layers`.")
@click.option("--page", "pages", multiple=True, help="Only this page. May be repeated.")
@click.option("--truth/--no-truth", default=True, help="Take a page's folder as its class.")
@click.option("--curves/--no-curves", default=True, help="Measure deletion and insertion.")
@click.option("--curve-steps", default=_USUAL.curve_steps)
@click.option("--integration-steps", default=_USUAL.integration_steps)
@click.option("--smoothgrad-samples", default=_USUAL.smoothgrad_samples)
@click.option("--smoothgrad-noise", default=_USUAL.smoothgrad_noise, help="Of the image's range.")
@click.option("--occlusion-window", type=int, help="In input pixels. Default: 1/7 of a side.")
@click.option("--occlusion-stride", type=int, help="Default: half the window.")
@click.option("--rise-masks", default=_USUAL.rise_masks)
@click.option("--seed", default=_USUAL.seed)
@background_option
@json_option
@needs_torch
@pass_session
def classification(
    session: Session,
    reference: str,
    source: str,
    name: str | None,
    pages: tuple[str, ...],
    background: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Classify each image, and explain the top classes and the true one.

    An image's true class is the name of the folder that it lies in.

    Example: blindmark run classification resnet photos/ --methods gradcam,occlusion
    """
    model = find_model(session, reference, kind="classification")
    # Before the import, so that a slip leaves no collection behind.
    asked = settle_methods(model, validate(Explaining, settings))
    name = name and free_name(session, Run, name, name)
    collection = _class_folders(session, source)
    run = start_explaining(session, model, collection, asked, name=name, page_names=pages)
    carry_out(session, run, background=background, as_json=as_json)

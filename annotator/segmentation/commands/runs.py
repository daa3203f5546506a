"""`blindmark run segmentation` and `blindmark run maps`."""

from pathlib import Path
from typing import Any, get_args

import click
from sqlalchemy.orm import Session

from annotator.core.terminal import (
    encoding_option,
    existing_file,
    json_option,
    options,
    pass_session,
    print_notes,
    progress_bar,
)
from annotator.core.torch_support import needs_torch
from annotator.core.validation import validate
from annotator.runs.commands import background_option, carry_out, print_run
from annotator.runs.model_commands import model_argument
from annotator.runs.operations import find_model, free_name
from annotator.runs.tables import Run
from annotator.segmentation.commands.masks import collection_from
from annotator.segmentation.commands.options import scoring_options, split_commas, stretch_option
from annotator.segmentation.imported_maps import read_maps, store_maps
from annotator.segmentation.map_tables import table_on_disk
from annotator.segmentation.operations import start_sweep
from annotator.segmentation.settings import Scoring, Sweeping
from assessment.language import gettext as _
from xai_core.engine.settings import RiseSettings
from xai_core.maps.postprocess import Normalisation
from xai_core.segmentation.catalogue import LAYER_METHODS, METHODS, MisureSettings

_run_options = options(
    click.argument("source", metavar="COLLECTION_OR_FOLDER"),
    click.option("--name", help="The run's name."),
    scoring_options,
    click.option(
        "--normalisation",
        type=click.Choice(get_args(Normalisation)),
        default="bipolar",
        show_default=True,
        help="How maps are scaled for display. It changes no score.",
    ),
    json_option,
)


@click.command()
@model_argument
@_run_options
@click.option(
    "--methods",
    callback=split_commas,
    default=",".join(LAYER_METHODS),
    help=f"Any of {', '.join(METHODS)}. Default: the first four.",
)
@click.option("--layers", callback=split_commas, help="See `blindmark model layers`.")
@click.option("--class", "classes", multiple=True, help="Only this class. May be repeated.")
@click.option("--page", "pages", multiple=True, help="Only this page. May be repeated.")
@click.option("--held-out", is_flag=True, help="Only pages that the model was not trained on.")
@click.option("--guided-layer", help="The layer behind Grad-CAM at the input. Default: the head.")
@click.option("--rise-masks", default=RiseSettings.masks, show_default=True)
@click.option("--rise-cell", default=RiseSettings.cell, show_default=True, help="In pixels.")
@click.option("--misure-steps", default=MisureSettings.steps, show_default=True)
@click.option("--infidelity", is_flag=True, help="Also measure infidelity.")
@click.option("--sensitivity", is_flag=True, help="Also measure max-sensitivity: ten more sweeps.")
@click.option("--seed", default=0, show_default=True)
@background_option
@needs_torch
@pass_session
def segmentation(
    session: Session,
    reference: str,
    source: str,
    name: str | None,
    pages: tuple[str, ...],
    background: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Make and score a map for each page, class, method and layer.

    The default layers are Dec4 to Dec1 and FL, or the input and last layer of your own model.

    Example: blindmark run segmentation light manuscripts/ --methods gradcam,lrp --layers Dec2,FL
    """
    model, asked = find_model(session, reference, kind="segmentation"), validate(Sweeping, settings)
    collection = collection_from(session, source)
    run = start_sweep(session, model, collection, asked, name=name, page_names=pages)
    carry_out(session, run, background=background, as_json=as_json)


@click.command()
@click.argument("table", type=existing_file)
@_run_options
@stretch_option
@encoding_option
@pass_session
def maps(
    session: Session,
    table: Path,
    source: str,
    name: str | None,
    stretch: bool,
    encoding: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Import and score maps made elsewhere: .npy, .npz, .pt or grey images.

    TABLE has the columns file, page, class and method, and optionally layer, key, zero and
    correct. The files are named from its folder.

    Example: blindmark run maps maps/maps.csv manuscripts
    """
    scoring = validate(Scoring, settings)
    name = free_name(session, Run, name, table.stem)
    described = table_on_disk(table, encoding=encoding)
    collection = collection_from(session, source, encoding)
    with progress_bar(_("Importing %(name)s", name=name)) as report:
        imported = read_maps(
            session, collection, described, scoring, stretch=stretch, report=report
        )
    print_notes(imported.notes)
    print_run(session, store_maps(session, collection, imported, name), as_json=as_json)

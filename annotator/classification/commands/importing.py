"""`blindmark run bring`."""

from collections.abc import Sequence
from pathlib import Path

import click
from sqlalchemy.orm import Session

from annotator.classification.bringing import bring_run
from annotator.classification.case_rows import TITLES
from annotator.classification.from_files import Files, cases_in
from annotator.core.terminal import (
    encoding_option,
    existing_file,
    json_option,
    pass_session,
    progress_bar,
)
from annotator.formats.folders import InputFile
from annotator.pages.operations import find_collection, pages_of
from annotator.runs.commands import carry_out
from annotator.segmentation.commands.options import stretch_option
from annotator.segmentation.map_tables import table_on_disk
from assessment.language import gettext as _


@click.command()
@click.argument("table", type=existing_file)
@click.argument("batches", metavar="[BATCH]...", nargs=-1, type=existing_file)
@click.option("--name", help="The run's name. Default: the table's.")
@click.option("--collection", help="The table names pages of this collection, not image files.")
@click.option("--classes", type=existing_file, help="The model's classes, such as “0 cat” a line.")
@click.option("--replace", is_flag=True, help="Take the place of a different run of this name.")
@stretch_option
@encoding_option
@json_option
@pass_session
def bring(
    session: Session,
    table: Path,
    batches: Sequence[Path],
    name: str | None,
    collection: str | None,
    classes: Path | None,
    replace: bool,
    stretch: bool,
    encoding: str | None,
    as_json: bool,
) -> None:
    """Import a classifier's maps, token scores or finished pictures, with its answers.

    TABLE has the columns image and prediction, and optionally truth, confidence, class (a rival
    that the row explains) and left, top, right and bottom. Files are named from its folder.

    Each BATCH is one method's .npy, .npz or .pt, and the column index gives each row's place in
    it, from 0. Without them, each row has a method and its map or picture, or its tokens and
    scores.

    \b
    blindmark run bring answers.csv gradcam.npy ig.pt
    blindmark run bring reviews.jsonl --name reviews
    """
    known = find_collection(session, collection) if collection else None
    files = Files(
        table_on_disk(table, TITLES, encoding=encoding),
        batches=[InputFile(path, str(path)) for path in batches],
        classes=InputFile(classes, str(classes)) if classes else None,
        pages=pages_of(session, known) if known else None,
        stretch=stretch,
        encoding=encoding,
    )
    name, cases = name or table.stem, cases_in(files)
    with progress_bar(_("Importing %(name)s", name=name)) as report:
        run = bring_run(
            session, cases, name=name, collection=collection, replace=replace, report=report
        )
    carry_out(session, run, background=False, as_json=as_json)

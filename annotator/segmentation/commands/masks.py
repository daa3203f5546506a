"""`blindmark masks`, and the argument that takes a folder of images and masks or a collection."""

import shlex
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click
from sqlalchemy.orm import Session

from annotator.core.errors import UserError
from annotator.core.home import home_of
from annotator.core.terminal import (
    collection_name,
    encoding_option,
    pass_session,
    print_next,
    print_notes,
    progress_bar,
)
from annotator.formats.folders import IMAGE_SUFFIXES
from annotator.pages.operations import collection_named, find_collection, pages_of
from annotator.pages.tables import Collection
from annotator.runs.model_commands import classes_option
from annotator.segmentation.commands.options import ignore_option
from annotator.segmentation.importing import read_dataset, store_dataset
from annotator.segmentation.settings import Importing
from annotator.segmentation.truth import class_names
from assessment.language import gettext as _


def _import(
    session: Session,
    paths: Sequence[Path],
    name: str | None,
    classes: Path | None,
    options: Importing,
    *,
    needs_masks: bool = True,
) -> Collection:
    name = name or collection_name(paths)
    with progress_bar(_("Importing %(name)s", name=name)) as report:
        files = home_of(session).files
        dataset = read_dataset(
            files, paths, options, class_file=classes, needs_masks=needs_masks, report=report
        )
    print_notes(dataset.notes)
    return store_dataset(session, name, dataset)


def collection_from(session: Session, source: str, encoding: str | None = None) -> Collection:
    """That folder, imported under its own name, or else the collection of that name.

    A name that is both stands for the collection, which may have been imported with options. If
    the folder has been edited since, it must still hold the same.
    """
    if not (path := Path(source)).exists():
        return find_collection(session, source)
    known = collection_named(session, source) if path.name == source else None
    if known and not (known.classes and _is_edited(path, since=known.created_at)):
        return known
    try:
        return _import(session, [path], None, None, Importing(encoding=encoding), needs_masks=False)
    except UserError as error:
        if known is None:
            raise
        message = _(
            "The folder %(name)s has changed since it was imported. Import it under another name "
            "with `blindmark masks --collection`. To use the collection as it was, run this "
            "command from another folder.",
            name=source,
        )
        raise UserError(message) from error


def _is_edited(folder: Path, *, since: datetime) -> bool:
    """A file that is moved or copied in can keep its time of writing, but not its `st_ctime`."""
    times = (path.lstat() for path in folder.rglob("*") if _is_read(path))
    moment = since.replace(tzinfo=UTC).timestamp()
    return any(max(each.st_mtime, each.st_ctime) > moment for each in times)


def _is_read(path: Path) -> bool:
    return (
        path.is_dir()
        or path.suffix.lower() in IMAGE_SUFFIXES
        or path.name.lower().startswith("class")
    )


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--collection", "name", help="The collection to make. Default: the folder's name.")
@classes_option
@ignore_option
@click.option(
    "--background-class",
    "background",
    help="The class that fA leaves out. Default: one called background.",
)
@click.option(
    "--partial", is_flag=True, help="Allow images without masks, and masks without images."
)
@encoding_option
@pass_session
def masks(
    session: Session, paths: Sequence[Path], name: str | None, classes: Path | None, **options: Any
) -> None:
    """Import images with their masks and classes, from folders or zip files.

    A mask has its image's name, and lies in a folder such as masks/ or ends in _mask. The class
    list is a classes.csv among the files, unless --classes names another: a table of name, and
    color or id, or just the column name, whose rows count from id 0.

    Example: blindmark masks camvid --classes camvid.csv --ignore 11
    """
    collection = _import(session, paths, name, classes, Importing(**options))
    pages = pages_of(session, collection)
    masked = sum(page.mask is not None for page in pages)
    click.echo(
        _(
            "%(name)s: %(count)s pages, %(masked)s with masks.",
            name=collection.name,
            count=len(pages),
            masked=masked,
        )
    )
    numbered = (f"{number} {name}" for number, name in enumerate(class_names(collection)))
    click.echo(
        _("Classes, in the order of a model's outputs: %(classes)s.", classes=", ".join(numbered))
    )
    quoted = shlex.quote(collection.name)
    print_next(
        "model add NAME file.py:function --weights FILE    # " + _("or:"),
        f"train segmentation {quoted}",
    )

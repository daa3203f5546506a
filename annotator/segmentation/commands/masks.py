"""`blindmark masks`, and the argument that takes a folder of images and masks or a collection."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from sqlalchemy.orm import Session

from annotator.core.errors import USER_ERRORS, UserError
from annotator.core.home import home_of
from annotator.core.terminal import (
    collection_name,
    encoding_option,
    pass_session,
    print_next,
    print_notes,
    progress_bar,
)
from annotator.pages.operations import collection_named, find_collection, pages_of
from annotator.pages.tables import Collection, Page
from annotator.runs.model_commands import classes_option
from annotator.segmentation.commands.options import ignore_option
from annotator.segmentation.importing import read_dataset, store_dataset
from annotator.segmentation.set_files import hashed_pages, strays_beside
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

    A folder that holds what was imported stands for its collection, whatever the options were.
    """
    if not (path := Path(source)).exists():
        return find_collection(session, source)
    is_bare = path.name == source
    known = collection_named(session, source) if is_bare else None
    known = known or collection_named(session, collection_name([path]))
    options = Importing(encoding=encoding)
    if known is None:
        return _import(session, [path], None, None, options, needs_masks=False)
    pages = hashed_pages(session, known)
    # What `blindmark import` made has no masks that could have changed, so its name is enough.
    if known.classes or pages or not is_bare:
        _require_same_files(session, source, known, pages, options)
    return known


def _require_same_files(
    session: Session, source: str, known: Collection, pages: Sequence[Page], options: Importing
) -> None:
    """Every file is read, since an unchanged size and time do not show unchanged content."""
    try:
        strays = strays_beside(pages, Path(source)) if pages else None
        if strays is None:
            # Files that were saved anew may still give the same pages.
            _import(session, [Path(source)], known.name, None, options, needs_masks=False)
    except USER_ERRORS as error:
        message = _(
            "The files in %(folder)s are not known to be those of the collection %(name)s. If they "
            "have changed, import them under another name with `blindmark masks --collection`. If "
            "not, repeat the first `blindmark masks` command, with its options.",
            folder=source,
            name=known.name,
        )
        raise UserError(message) from error
    if strays:
        note = _(
            "Images in other folders are left out: %(count)d, such as %(name)s.",
            count=len(strays),
            name=strays[0],
        )
        print_notes([note])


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

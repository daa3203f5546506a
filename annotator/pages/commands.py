"""`blindmark import`, `blindmark inspect` and `blindmark collection`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from annotator.core.terminal import (
    collection_name,
    encoding_option,
    existing_file,
    json_option,
    options,
    pass_session,
    print_json,
    print_next,
    print_records,
    print_table,
    progress_bar,
)

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from annotator.pages.inspection import Inspected
    from annotator.pages.summaries import PageImportSummary


_reading_options = options(
    encoding_option,
    click.option("--languages", help="For Tesseract, as in deu+eng. Default: kor+eng."),
    click.option("--ocr/--no-ocr", "use_ocr", default=True, help="Read scans with no words."),
)


@click.command("import")
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--collection", help="The collection to make or add to. Default: the folder's name.")
@_reading_options
@json_option
@pass_session
def import_(
    session: "Session",
    paths: tuple[Path, ...],
    collection: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Import images and PDFs, with the word files of the same names, from files, folders or zips.

    One bad file does not stop the rest, but the exit status is then 1. Importing the same files
    again adds nothing.

    \b
    blindmark import funsd/testing_data --collection forms
    blindmark import letters.zip --languages kor
    """
    from annotator.pages.importing import import_paths

    collection = collection or collection_name(paths)
    with progress_bar("Importing") as report:
        summary = import_paths(session, paths, collection, report=report, **settings)
    if as_json:
        files = {
            key: [skip._asdict() for skip in getattr(summary, key)] for key in ("skips", "unused")
        }
        print_json(vars(summary) | files)
    else:
        _print_summary(summary)
        _print_labels(session, collection)
    for skip in summary.skips:
        click.echo(f"Not taken: {skip.reason}", err=True)
    if not (summary.added or summary.present or summary.updated or summary.skips):
        raise click.ClickException(f"Nothing new to import in {', '.join(map(str, paths))}.")
    if summary.skips:
        raise click.exceptions.Exit(1)
    if not as_json:
        print_next(f'study create FILE    # with collection = "{collection}"; see its --help')


def _print_summary(summary: "PageImportSummary") -> None:
    click.echo(
        f"{summary.collection}: {summary.added} pages added, with {summary.words} words; "
        f"{summary.present} already there; {summary.updated} updated."
    )
    if summary.formats:
        print_table(["Words from", "Pages"], [(k or "none", n) for k, n in summary.formats.items()])
    if summary.undecided:
        counts = ", ".join(f"{name} {count}" for name, count in summary.undecided.items())
        click.echo(f"Labels that match no words are left undecided: {counts}.")
    for line in [*summary.notes, *(skip.reason for skip in summary.unused)]:
        click.echo(line)


def _print_labels(session: "Session", name: str) -> None:
    from annotator.pages.operations import collection_named, label_sets

    if collection := collection_named(session, name):
        for author, fields in label_sets(session, collection.id).items():
            click.echo(f"The pages have labels by {author}: {', '.join(fields)}.")


@click.command()
@click.argument("file", type=existing_file)
@click.option("--image", type=existing_file, help="Its image or PDF, if not the one beside it.")
@click.option(
    "--draw",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Draw the words on the page, into this PNG. Further pages are numbered.",
)
@_reading_options
@json_option
def inspect(file: Path, draw: Path | None, as_json: bool, **settings: Any) -> None:
    """Show the words and boxes that import would read from a word file, PDF or image.

    Words are in the file's order, and boxes in pixels of the upright page. Nothing is stored.

    \b
    blindmark inspect invoice.json --image invoice.png --draw checked.png
    """
    from annotator.pages import inspection

    pages = inspection.inspect(file, **settings)
    for number, page in enumerate(pages, start=1):
        if draw:
            path = draw.with_stem(f"{draw.stem}-{number}") if number > 1 else draw
            page.drawn().save(path, "PNG")
            click.echo(f"Wrote {path}", err=True)
        elif not as_json:
            _print_page(number, page)
    if as_json:
        print_json({"pages": [page.as_json() for page in pages]})


def _print_page(number: int, page: "Inspected") -> None:
    facts = page.as_json()
    size = f"{facts['width']} × {facts['height']} pixels" if facts["width"] else "size unknown"
    source = f" from {page.format}" if page.format else ""
    click.secho(f"Page {number}: {size}, {len(page.words)} words{source}", bold=True)
    if page.note:
        click.echo(page.note)
    click.echo(f"{'left':>8}{'top':>8}{'right':>8}{'bottom':>8}  text")
    for word in page.words:
        click.echo("".join(f"{side:8.0f}" for side in word.box) + f"  {word.text}")


@click.group()
def collection() -> None:
    """List and delete collections of pages."""


@collection.command("list")
@json_option
@pass_session
def list_(session: "Session", as_json: bool) -> None:
    """List the collections, with their pages and words."""
    from annotator.pages.operations import holdings

    rows = [
        (held.collection.name, held.pages, held.words, held.masks) for held in holdings(session)
    ]
    print_records(["name", "pages", "words", "masks"], rows, as_json=as_json)


@collection.command()
@click.argument("name")
@click.confirmation_option(prompt="Delete the collection and its pages?")
@pass_session
def delete(session: "Session", name: str) -> None:
    """Delete a collection that no study or run uses."""
    from annotator.erasure.deleting import start_deletion
    from annotator.jobs.foreground import complete
    from annotator.pages.operations import find_collection

    complete(session, start_deletion(session, find_collection(session, name)))

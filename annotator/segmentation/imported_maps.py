"""Import maps that were made elsewhere as a run, from a table with one row for each map."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np
from sqlalchemy.orm import Session

from annotator.errors import USER_ERRORS, UserError
from annotator.files import FileStore
from annotator.home import home_of
from annotator.jobs.steps import Work
from annotator.pages import uploads
from annotator.pages.folders import Source, tidy_name
from annotator.pages.operations import pages_of
from annotator.pages.tables import Collection, Page
from annotator.runs.kinds import PageResult
from annotator.runs.operations import create_run, store_page
from annotator.runs.tables import Run
from annotator.segmentation.array_files import check_orientation, read_map
from annotator.segmentation.importing import TABLE_SUFFIXES, staging
from annotator.segmentation.operations import choose
from annotator.segmentation.page_maps import PageMaps
from annotator.segmentation.settings import Scoring
from annotator.segmentation.truth import background_name, class_names, load_labels
from assessment.language import gettext as _
from assessment.tables import Table, is_missing, read_table, to_number

_COLUMNS = {
    "file": ("file", "map", "map file", "path", "file name"),
    "page": ("page", "image"),
    "target": ("class", "target", "class name"),
    "method": ("method",),
    "layer": ("layer",),
    "key": ("key", "array"),
    "zero": ("zero",),
}
_OPTIONAL = ("layer", "key", "zero")


class _Entry(NamedTuple):
    row: int
    file: Source
    target: str
    method: str
    layer: str
    key: str
    zero: float


@dataclass(frozen=True)
class ImportedMaps:
    """Scored pages by their id, with their files already stored."""

    pages: dict[int, PageResult]
    names: list[str]
    scoring: Scoring


def read_maps(
    session: Session,
    collection: Collection,
    paths: Sequence[Path],
    scoring: Scoring,
    *,
    table_file: Path | None = None,
    encoding: str | None = None,
    report: Callable[[float], None],
) -> ImportedMaps:
    """Read the maps under `paths`. Without a `table_file`, the table is the one among them."""
    files = home_of(session).files
    with staging(files, paths) as (sources, staged):
        source = Source(table_file, str(table_file)) if table_file else _only_table(sources)
        expected = [name for names in _COLUMNS.values() for name in names]
        table = read_table(source.path, name=source.name, expect=expected, encoding=encoding)
        entries = _entries(table, sources, pages_of(session, collection), class_names(collection))
        targets = (entry.target for some in entries.values() for entry in some)
        names = class_names(collection) or list(dict.fromkeys(targets))
        results = {}
        for page, some in entries.items():
            maps = PageMaps(load_labels(files, page, names), names, scoring)
            results[page.id] = _score_page(table, page, some, maps, names, staged)
            report(len(results) / len(entries))
    return ImportedMaps(results, names, scoring)


def _only_table(sources: list[Source]) -> Source:
    tables = [source for source in sources if source.name.lower().endswith(TABLE_SUFFIXES[:-1])]
    if len(tables) != 1:
        message = _(
            "The maps need one CSV or XLSX table beside them, and there are %(count)d.",
            count=len(tables),
        )
        raise UserError(message)
    return tables[0]


@contextmanager
def _at_row(table: Table, row: int) -> Iterator[None]:
    try:
        yield
    except USER_ERRORS as error:
        raise table.error(str(error), row=row) from error


def _entries(
    table: Table, sources: list[Source], pages: list[Page], classes: list[str]
) -> dict[Page, list[_Entry]]:
    columns = {
        title: (table.find if title in _OPTIONAL else table.index)(*names)
        for title, names in _COLUMNS.items()
    }
    by_file_name: dict[str, list[Source]] = defaultdict(list)
    for source in sources:
        by_file_name[posixpath.basename(source.name)].append(source)
    by_name = {page.name: page for page in pages}
    entries: dict[Page, dict[tuple[str, ...], _Entry]] = defaultdict(dict)
    for position, row in enumerate(table.rows):
        cells = {
            title: "" if i is None or is_missing(row[i]) else row[i] for title, i in columns.items()
        }
        with _at_row(table, position):
            if empty := [title for title in cells if title not in _OPTIONAL and not cells[title]]:
                raise UserError(_("the %(column)s is empty.", column=_COLUMNS[empty[0]][0]))
            entry = _entry(position, cells, by_file_name, classes)
            known = entries[_page(cells["page"], by_name)]
            if known.setdefault((entry.target, entry.method, entry.layer), entry) is not entry:
                raise UserError(_("an earlier row has the same page, class, method and layer."))
    return {page: list(known.values()) for page, known in entries.items()}


def _entry(
    row: int, cells: dict[str, str], files: dict[str, list[Source]], classes: list[str]
) -> _Entry:
    zero = to_number(cells["zero"] or "0")
    if zero is None:
        raise UserError(_("the zero “%(zero)s” is not a number.", zero=cells["zero"]))
    target = choose(cells["target"], classes) if classes else cells["target"]
    file = _file(tidy_name(cells["file"]), files)
    return _Entry(row, file, target, cells["method"], cells["layer"], cells["key"], zero)


def _file(name: str, files: dict[str, list[Source]]) -> Source:
    """A table can name only the files that came with it, never another path on the server."""
    found = [
        source
        for source in files.get(posixpath.basename(name), ())
        if f"/{source.name}".endswith(f"/{name}") or name.endswith(f"/{source.name}")
    ]
    if len(found) != 1:
        message = _(
            "%(count)d files beside or below the table are called %(name)s; there must be one.",
            count=len(found),
            name=name,
        )
        raise UserError(message)
    return found[0]


def _page(name: str, pages: dict[str, Page]) -> Page:
    """A page goes by its own name, or by its image's."""
    stem = PurePosixPath(tidy_name(name)).stem
    return pages.get(name) or pages.get(stem) or pages[choose(name, list(pages))]


def _score_page(
    table: Table,
    page: Page,
    entries: list[_Entry],
    maps: PageMaps,
    names: list[str],
    files: FileStore,
) -> PageResult:
    for entry in entries:
        with _at_row(table, entry.row):
            values = read_map(entry.file.path, name=entry.file.name, key=entry.key)
            check_orientation(values, (page.height, page.width), name=entry.file.name)
            label = names.index(entry.target)
            maps.add(
                np.subtract(values, entry.zero), method=entry.method, layer=entry.layer, label=label
            )
    return maps.store(files, {})


def store_maps(
    session: Session, collection: Collection, maps: ImportedMaps, name: str | None
) -> Run:
    about = {"names": maps.names, "background": background_name(collection)}
    run = create_run(
        session,
        name=name,
        kind="segmentation",
        collection=collection,
        model=None,
        settings=maps.scoring.model_dump() | about,
    )
    for page_id, result in maps.pages.items():
        store_page(session, run.id, page_id, result)
    return run


def perform(work: Work) -> None:
    """Import what an organiser dropped in the browser."""
    paths = uploads.staged(work.home, work.params["upload"])
    with work.home.session() as session:
        collection = session.get_one(Collection, work.params["collection_id"])
        scoring = Scoring(**work.params["scoring"])
        maps = read_maps(session, collection, paths, scoring, report=work.report)
    with work.finish() as session:
        store_maps(session, session.get_one(Collection, collection.id), maps, work.params["name"])
    uploads.discard(work.home, work.params["upload"])

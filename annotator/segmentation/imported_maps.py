"""Import maps that were made elsewhere as a run: all of them, or none."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy.orm import Session

from annotator.core.home import home_of
from annotator.jobs import uploads
from annotator.jobs.steps import Work
from annotator.pages.operations import pages_of
from annotator.pages.tables import Collection
from annotator.runs.kinds import PageResult
from annotator.runs.operations import create_run, store_page
from annotator.runs.tables import Run
from annotator.segmentation.array_files import ArrayFile, Shape
from annotator.segmentation.importing import staging
from annotator.segmentation.jobs import MapImport
from annotator.segmentation.map_tables import MapFile, MapTable, uploaded_table
from annotator.segmentation.page_maps import PageMaps
from annotator.segmentation.set_files import unpacked
from annotator.segmentation.settings import MapSettings, Scoring
from annotator.segmentation.stored import MapsSummary
from annotator.segmentation.truth import background_name, class_names, load_labels
from xai_core.maps.postprocess import Map

# A process on macOS may have 256 files open.
_MOST_OPEN = 100


@dataclass(frozen=True)
class ImportedMaps:
    """Scored pages by their id, with their files already stored."""

    pages: dict[int, PageResult]
    names: list[str]
    scoring: Scoring
    notes: list[str]


class _MapReader:
    """Keeps a file open from the first row that names it to the last, if there is room."""

    def __init__(self, entries: Sequence[MapFile], *, classes: int, stretch: bool) -> None:
        self._classes, self._stretch = classes, stretch
        self._open: dict[Path, ArrayFile] = {}
        self._last_rows = {entry.file.path: entry.row for entry in entries}
        self._uses = Counter((entry.file.path, entry.key) for entry in entries)

    def read(self, entry: MapFile, page: Shape) -> Map:
        path = entry.file.path
        file = self._open.pop(path, None) or ArrayFile(*entry.file)
        if self._last_rows[path] != entry.row and len(self._open) < _MOST_OPEN:
            self._open[path] = file
        is_shared = self._uses[path, entry.key] > 1
        values = file.map(
            page, key=entry.key, stretch=self._stretch, classes=self._classes, is_shared=is_shared
        )
        return values - entry.zero


def read_maps(
    session: Session,
    collection: Collection,
    table: MapTable,
    scoring: Scoring,
    *,
    stretch: bool = False,
    report: Callable[[float], None],
) -> ImportedMaps:
    files = home_of(session).files
    entries = table.entries(pages_of(session, collection), class_names(collection))
    every = [entry for some in entries.values() for entry in some]
    names = class_names(collection) or list(dict.fromkeys(entry.target for entry in every))
    reader, results = _MapReader(every, classes=len(names), stretch=stretch), {}
    with staging(files) as staged:
        for page, some in entries.items():
            maps = PageMaps(load_labels(files, page, names), names, scoring)
            for entry in some:
                with table.at_row(entry.row):
                    values = reader.read(entry, (page.height, page.width))
                    label = names.index(entry.target)
                    row = maps.add(values, method=entry.method, layer=entry.layer, label=label)
                    row.correct = entry.correct
            results[page.id] = maps.store(staged, MapsSummary())
            report(len(results) / len(entries))
    return ImportedMaps(results, names, scoring, table.notes)


def store_maps(session: Session, collection: Collection, maps: ImportedMaps, name: str) -> Run:
    settings = MapSettings(
        **maps.scoring.model_dump(),
        names=maps.names,
        background=background_name(collection),
        notes=maps.notes,
    )
    run = create_run(
        session,
        name=name,
        kind="segmentation",
        collection=collection,
        model=None,
        settings=settings,
    )
    for page_id, result in maps.pages.items():
        store_page(session, run.id, page_id, result)
    return run


def perform(work: Work) -> None:
    """Import what an organiser dropped in the browser."""
    params = work.job.params.read(MapImport)
    paths = uploads.staged(work.home, params.upload)
    with work.home.session() as session, unpacked(paths) as sources:
        collection = session.get_one(Collection, params.collection_id)
        table = uploaded_table(sources, encoding=params.encoding)
        scoring, stretch = params.scoring, params.stretch
        maps = read_maps(session, collection, table, scoring, stretch=stretch, report=work.report)
    with work.finish() as session:
        store_maps(session, session.get_one(Collection, collection.id), maps, params.name)
    uploads.discard(work.home, params.upload)

"""The job that imports what an organiser dropped in the browser."""

from pathlib import PurePosixPath

from annotator.classification.bringing import bring_run
from annotator.classification.case_rows import TITLES
from annotator.classification.from_files import Files, cases_in, explanation_column
from annotator.classification.records import ExplanationImport
from annotator.formats.folders import InputFile
from annotator.jobs import uploads
from annotator.jobs.steps import Work
from annotator.jobs.tables import Use
from annotator.pages.operations import pages_of
from annotator.pages.tables import Collection
from annotator.segmentation.map_tables import uploaded_table
from annotator.segmentation.set_files import unpacked

_ARRAYS = (".npy", ".npz", ".pt", ".pth")


def perform(work: Work) -> None:
    params = work.job.params.read(ExplanationImport)
    paths = uploads.staged(work.home, params.upload)
    with work.home.session(params.actor) as session, unpacked(paths) as sources:
        table = uploaded_table(sources, TITLES, encoding=params.encoding)
        collection = session.get(Collection, params.collection_id or 0)
        arrays = [source for source in sources if source.name.lower().endswith(_ARRAYS)]
        files = Files(
            table,
            batches=[] if explanation_column(table) else arrays,
            classes=next(filter(_is_class_list, sources), None),
            pages=pages_of(session, collection) if collection else None,
            stretch=params.stretch,
            encoding=params.encoding,
        )
        into = collection.name if collection else None
        cases = cases_in(files)
        run = bring_run(session, cases, name=params.name, collection=into, report=work.report)
    with work.finish() as session:
        if collection is None:
            # The job's title holds the name, which must go when the pages do.
            session.add(Use(job_id=work.job.id, collection_id=run.collection_id))
    uploads.discard(work.home, params.upload)


def _is_class_list(source: InputFile) -> bool:
    return PurePosixPath(source.name.lower()).name == "classes.txt"

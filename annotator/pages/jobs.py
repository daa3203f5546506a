"""The browser's import as two background jobs: a preview of the upload, then the import itself."""

import tempfile
from contextlib import suppress
from pathlib import Path

from PIL import Image

from annotator.core.errors import USER_ERRORS
from annotator.core.files import replacing
from annotator.formats import ocr
from annotator.formats.folders import gather
from annotator.jobs import uploads
from annotator.jobs.steps import Work
from annotator.pages.importing import import_paths
from annotator.pages.inspection import Inspected
from annotator.pages.plan import PlannedScan, survey
from annotator.pages.reading import PageReader
from annotator.pages.summaries import (
    PageImport,
    PageImportSummary,
    Preview,
    PreviewPicture,
    PreviewRow,
)

_PREVIEW_ROWS = 100
_PREVIEW_PICTURES = 3
_PICTURE_SIZE = (900, 1200)


def perform(work: Work) -> None:
    params = work.job.params.read(PageImport)
    is_preview = params.stage == "preview"
    with work.finish(_preview(work, params) if is_preview else _import(work, params)):
        pass
    if not is_preview:
        uploads.discard(work.home, params.upload)


def _import(work: Work, params: PageImport) -> PageImportSummary:
    paths, options = uploads.staged(work.home, params.upload), params.options.model_dump()
    with work.home.session("worker") as session:
        return import_paths(session, paths, params.collection, report=work.report, **options)


def _preview(work: Work, params: PageImport) -> Preview:
    options = params.options
    languages = ocr.choose_languages(options.languages, use=options.use_ocr)
    reader = PageReader(encoding=options.encoding, languages=languages)
    with tempfile.TemporaryDirectory(prefix="blindmark-") as scratch:
        sources, skips = gather(uploads.staged(work.home, params.upload), Path(scratch))
        plan = survey(sources, reader.word_file, report=work.report)
        pictures: list[PreviewPicture] = []
        for planned in plan.scans[:_PREVIEW_PICTURES]:
            # The import names whatever is wrong with the page.
            with suppress(*USER_ERRORS):
                path = uploads.preview_picture(work.home, params.upload, len(pictures))
                with replacing(path) as file:
                    _picture(planned, reader).save(file, "JPEG", quality=85)
                pictures.append(PreviewPicture(name=planned.scan.source.name))
    claimed = sum(len(planned.claims) for planned in plan.scans)
    return Preview(
        pages=plan.page_count,
        files=len(plan.scans),
        without_word_file=plan.page_count - claimed,
        languages=languages,
        layers=[layer.name for layer in plan.layers],
        rows=[_row(planned) for planned in plan.scans[:_PREVIEW_ROWS]],
        pictures=pictures,
        skips=skips + plan.skips,
        unused=plan.unused,
    )


def _row(planned: PlannedScan) -> PreviewRow:
    best = [claims[0] for claims in planned.claims.values()]
    return PreviewRow(
        name=planned.scan.source.name,
        pages=len(planned.scan.frames),
        word_files=planned.word_files,
        formats=sorted({claim.format for claim in best}),
        words=sum(claim.words for claim in best) if best else None,
    )


def _picture(planned: PlannedScan, reader: PageReader) -> Image.Image:
    scan, frame = planned.scan, planned.scan.frames[0]
    content = reader.content(scan, frame, reader.placed_pages(planned, 0))
    page = Inspected(content.format, content.file_page, scan, frame).drawn(with_text=False)
    page.thumbnail(_PICTURE_SIZE, Image.Resampling.LANCZOS)
    return page

"""The pages and words in Blindmark's own JSONL export. A study imports the judgments in it."""

from typing import Any

from annotator.formats.readers.file_page import FilePage, clean, page_size, polygon
from assessment.files.blindmark_lines import DocumentLine, PageLine


def read(records: Any) -> list[FilePage]:
    # A page has one record for each annotator.
    lines = {line.doc_id: line for line in map(DocumentLine.model_validate, records)}
    return [_page(page) for line in lines.values() for page in line.pages or [line]]


def _page(line: PageLine) -> FilePage:
    meta = {clean(key): clean(value) for key, value in line.meta.items()}
    page = FilePage(size=page_size(line.width, line.height), name=clean(line.doc_id), meta=meta)
    page.image = meta.get("file", page.name)
    page.frame = int(meta["page"]) - 1 if "page" in meta else None
    for word in line.words or ():
        page.add(word.text, polygon(word.box), word.source_id)
        page.words[-1] = page.words[-1]._replace(occurrence=word.occurrence)
    return page

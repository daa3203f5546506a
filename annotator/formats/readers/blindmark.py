"""The pages and words in Blindmark's own JSONL export. A study imports the judgments in it."""

from typing import Any

from annotator.formats.readers.file_page import FilePage, clean, page_size, polygon


def read(records: Any) -> list[FilePage]:
    # A page has one record for each annotator.
    pages = {clean(record["doc_id"]): record for record in records}
    return [_page(name, record) for name, record in pages.items()]


def _page(name: str, record: Any) -> FilePage:
    meta = {clean(key): clean(value) for key, value in record.get("meta", {}).items()}
    page = FilePage(size=page_size(record["width"], record["height"]), name=name, meta=meta)
    page.image = meta.get("file", name)
    page.frame = int(meta["page"]) - 1 if "page" in meta else None
    for word in record["words"]:
        page.add(word["text"], polygon(word["box"]), word.get("source_id"))
        page.words[-1] = page.words[-1]._replace(occurrence=int(word.get("occurrence", 0)))
    return page

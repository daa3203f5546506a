"""Amazon Textract responses: one, the parts of an asynchronous job, or one for each page."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from annotator.formats.readers.file_page import FilePage, ServiceError, rectangle
from assessment.language import gettext as _


def read(responses: Any) -> list[FilePage]:
    file_pages: dict[int, FilePage] = defaultdict(_page)
    for page, block in _numbered(_blocks(responses)):
        file_page = file_pages[page]
        file_page.frame = page - 1
        if block["BlockType"] == "WORD":
            box = block["Geometry"]["BoundingBox"]
            file_page.add(
                block["Text"], rectangle(box["Left"], box["Top"], box["Width"], box["Height"])
            )
            file_page.face([(at["X"], at["Y"]) for at in block["Geometry"].get("Polygon") or ()])
    found = [file_pages[page] for page in sorted(file_pages)] or [_page()]
    found[0].notes += _failures(responses)
    if responses[-1].get("NextToken"):
        found[-1].notes.append(
            _("Words may be missing: the response has a NextToken. Put all its parts in one file.")
        )
    return found


def _failures(responses: Any) -> list[str]:
    warnings = [warning for response in responses for warning in response.get("Warnings") or ()]
    pages = sorted({int(page) for warning in warnings for page in warning.get("Pages") or ()})
    if pages:
        return [
            _(
                "Textract failed on page %(pages)s (%(cause).200s), so words are missing there.",
                pages=", ".join(map(str, pages[:20])),
                cause=warnings[0].get("ErrorCode"),
            )
        ]
    if any(response.get("JobStatus") == "PARTIAL_SUCCESS" for response in responses):
        return [_("Textract failed on some pages, so words are missing there.")]
    return []


def _page() -> FilePage:
    return FilePage(size=(1, 1), scale=None)


def _blocks(responses: Any) -> Iterator[Any]:
    for response in responses:
        if response.get("JobStatus") in ("FAILED", "IN_PROGRESS"):
            raise ServiceError(response.get("StatusMessage") or response["JobStatus"])
        parts = [*response.get("ExpenseDocuments", ()), *response.get("IdentityDocuments", ())]
        for part in [response, *parts]:
            yield from part.get("Blocks") or ()


def _numbered(blocks: Iterator[Any]) -> Iterator[tuple[int, Any]]:
    """Each response to a single page calls it page 1, or gives no number."""
    before = last = 0
    for block in blocks:
        number = int(block.get("Page") or 1)
        if block["BlockType"] == "PAGE":
            before = last if number == 1 else before
            last = max(last, before + number)
        yield before + number, block

"""Amazon Textract responses, alone or as the list that an asynchronous job returns."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from annotator.pages.readers.sheet import ServiceError, Sheet, rectangle


def read(data: Any) -> list[Sheet]:
    sheets: dict[int, Sheet] = defaultdict(_sheet)
    begun = 0
    for block in _blocks(data if isinstance(data, list) else [data]):
        # Responses to one page carry no page numbers; in a list of them, PAGE blocks divide it.
        begun += block["BlockType"] == "PAGE"
        page = int(block.get("Page") or max(begun, 1))
        sheet = sheets[page]
        sheet.frame = page - 1
        if block["BlockType"] == "WORD":
            box = block["Geometry"]["BoundingBox"]
            sheet.add(
                block["Text"], rectangle(box["Left"], box["Top"], box["Width"], box["Height"])
            )
    return [sheets[page] for page in sorted(sheets)] or [_sheet()]


def _sheet() -> Sheet:
    return Sheet(size=(1, 1), scale=None)


def _blocks(responses: Any) -> Iterator[Any]:
    for response in responses:
        if response.get("JobStatus") in ("FAILED", "IN_PROGRESS"):
            raise ServiceError(response.get("StatusMessage") or response["JobStatus"])
        parts = [*response.get("ExpenseDocuments", ()), *response.get("IdentityDocuments", ())]
        for part in [response, *parts]:
            yield from part.get("Blocks") or ()

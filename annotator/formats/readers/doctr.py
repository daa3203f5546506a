"""docTR's `export()`, of a document or of one page."""

from typing import Any

from annotator.formats.readers.file_page import FilePage, page_size, quarter_turn
from assessment.language import gettext as _


def read(data: Any) -> list[FilePage]:
    return [_page(page) for page in data.get("pages", [data])]


def _page(page: Any) -> FilePage:
    height, width = page["dimensions"]
    file_page = FilePage(size=page_size(width, height), frame=int(page["page_idx"]))
    words = (word for block in page["blocks"] for line in block["lines"] for word in line["words"])
    for word in words:
        # Two corners or, where pages are not taken to be straight, four.
        corners = [(float(x) * width, float(y) * height) for x, y in word["geometry"]]
        file_page.add_outlined(word["value"], corners)
    turn = quarter_turn((page.get("orientation") or {}).get("value") or 0)
    if turn and not file_page.turn:
        file_page.notes.append(
            _("docTR found a page turned. If it straightened it first, boxes may be off.")
        )
    return file_page

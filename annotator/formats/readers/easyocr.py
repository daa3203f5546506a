"""EasyOCR's `readtext`, saved as JSON: `[outline, text, confidence]` for each line."""

import json
import re
from typing import Any

from annotator.formats.readers.file_page import FilePage, points

_NUMBER = r'\s*"?-?[\d.eE+-]+"?\s*'
_CORNER = rf"\s*\[{_NUMBER},{_NUMBER}\]\s*"
LISTS = re.compile(rf'\[\s*(\[\s*\]\s*,\s*)*(\[\s*){{1,2}}\[({_CORNER},){{3}}{_CORNER}\]\s*,\s*"')
STRINGS = re.compile(r'\[\s*"\{\\"boxes\\"')


def read_lists(found: Any) -> list[FilePage]:
    """One page's lines, or a list of pages. Paragraphs come with no confidence."""
    is_one_page = any(isinstance(part, str) for part in found[0])
    return [_page(lines) for lines in ([found] if is_one_page else found)]


def read_records(records: Any) -> list[FilePage]:
    """The output formats `dict` and `json`, of which the second gives each record as a string."""
    parsed = (json.loads(record) if isinstance(record, str) else record for record in records)
    return [_page([record["boxes"], record["text"]] for record in parsed)]


def _page(lines: Any) -> FilePage:
    page = FilePage()
    for outline, text, *_confidence in lines:
        page.add_line(text, points(outline))
    return page

"""The objects of JSON Lines, or of one JSON list."""

import json
import re
from collections.abc import Iterator
from typing import Any

from assessment.errors import AssessmentError
from assessment.language import gettext as _

Record = dict[str, Any]


def json_records(text: str, *, name: str, line: int = 1) -> Iterator[tuple[int, Record]]:
    """Each object with the line where it starts. `line` is the number of the first."""
    decoder, gap = json.JSONDecoder(), re.compile(r"[\s,\[\]\ufeff]*")
    position = counted = 0
    while (between := gap.match(text, position)) and (start := between.end()) < len(text):
        line += text.count("\n", counted, start)
        counted = start
        try:
            record, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise AssessmentError(
                _("%(name)s, line %(line)d: this is not a valid JSON object.", name=name, line=line)
            )
        yield line, record

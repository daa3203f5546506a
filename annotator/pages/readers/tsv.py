"""Tesseract's TSV, with or without its header row."""

import re
from collections import defaultdict

from annotator.pages.readers.sheet import LineError, Sheet, page_size, rectangle

LINE = re.compile(r"(\w*\t)?level\tpage_num\t|[1-5](\t-?\d+){9}\t-?[\d.,]+(\t|$)")
_PAGE, _WORD = "1", "5"


def read(text: str) -> list[Sheet]:
    sheets: dict[str, Sheet] = defaultdict(Sheet)
    skipped = 0
    for number, line in enumerate(text.split("\n"), start=1):
        cells = line.split("\t")
        if "page_num" in cells[1:3]:
            # pandas writes its index as a first column.
            skipped = cells.index("page_num") - 1
        elif line.strip():
            if len(cells) < 11 + skipped:
                raise LineError(number)
            level, page, *_, left, top, width, height = cells[skipped : skipped + 10]
            sheet = sheets[page]
            if level == _PAGE:
                sheet.size = page_size(width, height)
            elif level == _WORD:
                sheet.add(" ".join(cells[11 + skipped :]), rectangle(left, top, width, height))
    return list(sheets.values())

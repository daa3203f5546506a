"""Tesseract's TSV, with or without its header row, and the same table as pandas saves it."""

import re
from collections import defaultdict

from annotator.pages.readers.cells import split_cells
from annotator.pages.readers.sheet import LineError, Sheet, page_size, rectangle

LINE = re.compile(r"(?i:(?=.*\bpage_num\b).*\bword_num\b)|[1-5](\t-?\d+){9}\t-?[\d.,]+(\t|$)")
_COLUMNS = ["level", "page_num", "block_num", "par_num", "line_num", "word_num"]
_COLUMNS += ["left", "top", "width", "height", "conf", "text"]
_PAGE, _WORD = 1, 5


def read(text: str) -> list[Sheet]:
    sheets: dict[float, Sheet] = defaultdict(Sheet)
    separator, columns = max("\t,;", key=text.lstrip().partition("\n")[0].count), _COLUMNS
    for number, line in enumerate(text.split("\n"), start=1):
        cells = split_cells(line, separator)
        if "word_num" in line.lower() and "page_num" in line.lower():
            columns = [cell.strip().lower() for cell in cells]
        elif "".join(cells).strip():
            row = dict(zip(columns, cells, strict=False))
            try:
                level, sheet = float(row["level"]), sheets[float(row["page_num"])]
                box = rectangle(row["left"], row["top"], row["width"], row["height"])
            except (KeyError, ValueError):
                raise LineError(number) from None
            if level == _PAGE:
                sheet.size = page_size(row["width"], row["height"])
            elif level == _WORD:
                sheet.add(row.get("text", ""), box)
    return list(sheets.values())

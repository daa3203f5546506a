"""Tesseract's TSV, with or without its header row, and the same table as pandas saves it."""

import re

from annotator.formats.readers.cells import split_cells
from annotator.formats.readers.file_page import FilePage, LineError, page_size, rectangle

_HEADER = r"(?i:(?=.*\bpage_num\b).*\bword_num\b)"
LINE = re.compile(rf'{_HEADER}|"?[1-5](\.0)?("?[\t,;]"?-?\d+(\.0)?){{9}}"?[\t,;]')
_COLUMNS = ["level", "page_num", "block_num", "par_num", "line_num", "word_num"]
_COLUMNS += ["left", "top", "width", "height", "conf", "text"]
_PAGE, _WORD = 1, 5


def read(text: str) -> list[FilePage]:
    pages: list[FilePage] = []
    separator, columns = max("\t,;", key=text.lstrip().partition("\n")[0].count), _COLUMNS
    for number, line in enumerate(text.split("\n"), start=1):
        cells = split_cells(line, separator)
        if "word_num" in line.lower() and "page_num" in line.lower():
            columns = [cell.strip().lower() for cell in cells]
            if "text" not in columns:
                raise KeyError("text")
        elif "".join(cells).strip():
            row = dict(zip(columns, cells, strict=False))
            try:
                level, frame = float(row["level"]), int(float(row["page_num"])) - 1
                box = rectangle(row["left"], row["top"], row["width"], row["height"])
            except (KeyError, ValueError):
                raise LineError(number) from None
            # Tables that were joined end to end each call their page 1.
            if level == _PAGE or not pages or frame != pages[-1].frame:
                size = page_size(row["width"], row["height"]) if level == _PAGE else None
                pages.append(FilePage(size=size, frame=frame))
            if level == _WORD:
                pages[-1].add(row.get("text", ""), box)
    return pages

"""PaddleOCR: label files (`image<TAB>JSON` on each line) and the results that version 3 saves."""

import json
import re
from typing import Any

from annotator.pages.readers.sheet import LineError, Sheet, clean, points, polygon

LINE = re.compile(r"[^\t\[{][^\t]*\t\s*(\[\s*[{\]]|\{)")
_ILLEGIBLE = "###"


def read_labels(text: str) -> list[Sheet]:
    sheets = []
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            image, _, entries = line.partition("\t")
            try:
                sheets.append(_sheet(image, json.loads(entries)))
            except json.JSONDecodeError:
                raise LineError(number) from None
    return sheets


def _sheet(image: str, entries: Any) -> Sheet:
    sheet = Sheet(image=clean(image))
    for entry in entries["ocr_info"] if isinstance(entries, dict) else entries:
        text = entry["text"] if "text" in entry else entry["transcription"]
        if text != _ILLEGIBLE:
            box = points(entry["points"]) if "points" in entry else polygon(entry["bbox"])
            span = sheet.add_line(text, box)
            if (name := entry.get("label") or entry.get("key_cls", "None")) != "None":
                sheet.label("PaddleOCR", str(name), span)
    return sheet


def read_result(data: Any) -> list[Sheet]:
    sheets = []
    for saved in data if isinstance(data, list) else [data]:
        result = saved.get("res", saved)
        page = result.get("page_index")
        sheet = Sheet(image=clean(result.get("input_path") or ""))
        sheet.frame = None if page is None else int(page)
        for text, outline in zip(result["rec_texts"], result["rec_polys"], strict=True):
            sheet.add_line(text, points(outline))
        sheets.append(sheet)
    return sheets

"""PaddleOCR: label files (`image<TAB>JSON` on each line), and results of versions 2 and 3."""

import json
import re
from typing import Any

from annotator.formats.readers.file_page import (
    FilePage,
    LineError,
    ShapeError,
    clean,
    points,
    polygon,
)
from assessment.language import gettext as _

LINE = re.compile(r"[^\t\[{][^\t]*\t\s*(\[\s*[{\]]|\{)")
LISTS = re.compile(r"\[\s*(null,\s*)*(\[\s*){3,4}-?\d")
_ILLEGIBLE = "###"
_PDF_DPI = 144
# Version 3 turns the image anticlockwise by an angle that it reports.
_ORIENTATIONS = {90: 6, 180: 3, 270: 8}


def read_labels(text: str) -> list[FilePage]:
    file_pages = []
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            image, _, entries = line.partition("\t")
            try:
                file_pages.append(_page(image, json.loads(entries)))
            except json.JSONDecodeError:
                raise LineError(number) from None
    return file_pages


def _page(image: str, entries: Any) -> FilePage:
    file_page = FilePage(image=clean(image))
    for entry in entries["ocr_info"] if isinstance(entries, dict) else entries:
        text = entry["text"] if "text" in entry else entry["transcription"]
        if text != _ILLEGIBLE:
            box = points(entry["points"]) if "points" in entry else polygon(entry["bbox"])
            span = file_page.add_line(text, box)
            if (name := entry.get("label") or entry.get("key_cls", "None")) != "None":
                file_page.label("PaddleOCR", str(name), span)
    return file_page


def read_lists(pages: Any) -> list[FilePage]:
    """What version 2 returns: `[outline, [text, score]]` for each line, in pages since 2.6."""
    is_one_page = pages[0] and not isinstance(pages[0][0][0][0], list)
    file_pages = []
    for lines in [pages] if is_one_page else pages:
        file_pages.append(file_page := FilePage())
        for outline, (text, _score) in lines or ():
            file_page.add_line(text, points(outline))
    return file_pages


def read_result(saved: Any) -> list[FilePage]:
    """What version 3 saves for a page."""
    result = saved.get("res", saved)
    file_page = FilePage(image=clean(result.get("input_path") or ""))
    if (page := result.get("page_index")) is not None:
        file_page.frame, file_page.pdf_dpi = int(page), _PDF_DPI
    preparation = result.get("doc_preprocessor_res") or {}
    file_page.orientation = _ORIENTATIONS.get(preparation.get("angle", 0), 1)
    if preparation.get("model_settings", {}).get("use_doc_unwarping"):
        raise ShapeError(
            _(
                "its boxes lie on an unwarped copy of the image; run PaddleOCR again with "
                "use_doc_unwarping=False"
            )
        )
    for text, outline in zip(result["rec_texts"], result["rec_polys"], strict=True):
        file_page.add_line(text, points(outline))
    return [file_page]

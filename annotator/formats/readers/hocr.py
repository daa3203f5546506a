"""hOCR 1.2, at the level of words where it has them and of lines where it does not."""

import re
from typing import Any

from annotator.formats.readers.file_page import FilePage, clean, page_size, polygon, quarter_turn
from annotator.formats.words import Box

_WORDS = {"ocrx_word", "ocr_word"}
_LINES = {"ocr_line", "ocrx_line", "ocr_header", "ocr_footer", "ocr_caption", "ocr_textfloat"}
# Properties are separated by semicolons, but kraken writes commas.
_BBOX = re.compile(r"(?:^|[;,])\s*(?:bbox|poly)((?:\s+-?[\d.]+)+)")
_IMAGE = re.compile(r"""(?:^|[;,])\s*(?:image|file)\s+(?:"([^"]*)"|'([^']*)'|([^;]*))""")
_ANGLE = re.compile(r"\btextangle\s+(-?[\d.]+)")
_PAGE_NUMBER = re.compile(r"\bppageno\s+(\d{1,9})")
_FLIPPED = 4
_CHOSEN_TEXT = (
    ".//text()[not(ancestor::del or "
    "ancestor::*[starts-with(@id, 'lstm_choices') or starts-with(@id, 'timestep')])]"
)


def read(root: Any) -> list[FilePage]:
    pages = [element for element in root.iter("*") if "ocr_page" in _classes(element)]
    file_pages = [_page(page) for page in pages or [root]]
    # ocropy's y axis ran upwards until the version that began to give the page's box.
    if root.xpath("head/meta[@name='ocr-system'][starts-with(@content, 'ocropus')]"):
        for file_page in file_pages:
            file_page.orientation = 1 if file_page.size else _FLIPPED
    return file_pages


def _page(page: Any) -> FilePage:
    file_page = FilePage()
    # A box that starts elsewhere is the part of the image that was read.
    if (box := _box(page)) and box[:2] == (0, 0):
        file_page.size = page_size(box[2], box[3])
    if number := _PAGE_NUMBER.search(page.get("title", "")):
        file_page.frame = int(number.group(1))
    if image := _IMAGE.search(page.get("title", "")):
        file_page.image = clean("".join(image.groups("")))
    _collect(page, file_page, _turn(page, 0))
    return file_page


def _collect(parent: Any, file_page: FilePage, outer_turn: int) -> None:
    for element in parent.iterchildren("*"):
        count, classes = len(file_page.words), _classes(element)
        file_page.lying = turn = _turn(element, outer_turn)
        if classes & _WORDS and (box := _box(element)):
            file_page.add(_text(element), box)
            continue
        _collect(element, file_page, turn)
        if classes & _LINES and len(file_page.words) == count and (box := _box(element)):
            file_page.add_line(_text(element), box)


def _turn(element: Any, outer: int) -> int:
    """hOCR's angles run anticlockwise."""
    found = _ANGLE.search(element.get("title", ""))
    return quarter_turn(-float(found.group(1))) if found else outer


def _text(element: Any) -> str:
    """The text without rejected alternatives, or the indentation between boxes of characters."""
    letters = [
        child
        for child in element.iterchildren("*")
        if "ocrx_cinfo" in _classes(child) and "x_bboxes" in child.get("title", "")
    ]
    if letters:
        return "".join(letter.text or "" for letter in letters)
    return "".join(element.xpath(_CHOSEN_TEXT)) if len(element) else element.text or ""


def _classes(element: Any) -> set[str]:
    return set(element.get("class", "").split())


def _box(element: Any) -> Box | None:
    found = _BBOX.search(element.get("title", ""))
    return polygon(found.group(1).split()) if found else None

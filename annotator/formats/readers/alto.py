"""ALTO, versions 1 to 4. The halves of a hyphenated word stay two words, as they are printed."""

from typing import Any

from annotator.formats.readers.file_page import (
    DPI,
    FilePage,
    clean,
    page_size,
    polygon,
    quarter_turn,
    rectangle,
)
from annotator.formats.words import Box, hull

_PIXELS_TO_THE_UNIT = {"pixel": 1, "mm10": DPI / 254, "inch1200": DPI / 1200}
_PLACE = ("HPOS", "VPOS", "WIDTH", "HEIGHT")


def read(root: Any) -> list[FilePage]:
    # The schema's default unit, before version 2.1 made it required, is a tenth of a millimetre.
    unit = root.findtext("{*}Description/{*}MeasurementUnit", "mm10").strip().lower()
    if unit not in _PIXELS_TO_THE_UNIT:
        raise ValueError(unit)
    image = clean(root.findtext("{*}Description/{*}sourceImageInformation/{*}fileName", ""))
    file_pages = []
    for page in root.iter("{*}Page"):
        size = page_size(page.get("WIDTH"), page.get("HEIGHT"))
        file_page = FilePage(size=size, scale=_PIXELS_TO_THE_UNIT[unit], image=image)
        for line in page.iter("{*}TextLine"):
            count = len(file_page.words)
            file_page.lying = quarter_turn(-float(line.getparent().get("ROTATION") or 0))
            _add_strings(file_page, line)
            if (hyphen := line.find("{*}HYP")) is not None and len(file_page.words) > count:
                _hyphenate(file_page, hyphen)
        file_pages.append(file_page)
    return file_pages


def _add_strings(file_page: FilePage, line: Any) -> None:
    strings = [string for string in line.iter("{*}String") if string.get("CONTENT", "").strip()]
    placed = [(string.get("CONTENT"), box) for string in strings if (box := _box(string))]
    if len(placed) < len(strings):
        if (box := _box(line)) is None:
            raise KeyError("HPOS")
        file_page.add_line(" ".join(string.get("CONTENT") for string in strings), box)
    elif len(placed) == 1:
        # eScriptorium and Transkribus put a whole line in one String.
        file_page.add_line(*placed[0])
    else:
        for text, box in placed:
            file_page.add(text, box)


def _hyphenate(file_page: FilePage, hyphen: Any) -> None:
    """Producers write the mark as -, ¬, a soft hyphen or its code, and give it no height."""
    text, box = file_page.words[-1][:2]
    if hyphen.get("HPOS") and hyphen.get("WIDTH"):
        box = hull([box, rectangle(hyphen.get("HPOS"), box[1], hyphen.get("WIDTH"), 0)])
    mark = "" if text.endswith(("-", "¬", "⸗", "\xad")) else "-"
    file_page.words[-1] = file_page.words[-1]._replace(text=text + mark, box=box)


def _box(element: Any) -> Box | None:
    if all(element.get(name) for name in _PLACE):
        return rectangle(*(element.get(name) for name in _PLACE))
    outline = element.find("{*}Shape/{*}Polygon")
    return None if outline is None else polygon(outline.attrib["POINTS"].replace(",", " ").split())

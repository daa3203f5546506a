"""PAGE XML, 2009 to 2019, at the finest level that has both text and an outline."""

from typing import Any

from annotator.pages.readers.sheet import Sheet, clean, page_size, points, polygon
from annotator.pages.words import Box


def read(root: Any) -> list[Sheet]:
    sheets = []
    for page in root.iter("{*}Page"):
        size = page_size(page.get("imageWidth"), page.get("imageHeight"))
        sheet = Sheet(size=size, image=clean(page.get("imageFilename", "")))
        for part in page.iter("{*}TextRegion", "{*}TextLine"):
            if part.tag.endswith("TextLine"):
                _add_line(sheet, part)
            elif part.find(".//{*}TextLine") is None:
                _add_region(sheet, part)
        sheets.append(sheet)
    return sheets


def _add_line(sheet: Sheet, line: Any) -> None:
    words = [(text, _box(word)) for word in line.findall("{*}Word") if (text := _text(word))]
    placed = [(text, box) for text, box in words if box]
    if words and len(placed) == len(words):
        for text, box in placed:
            sheet.add(text, box)
    elif text := _text(line) or " ".join(text for text, _ in words):
        if (outline := _box(line)) is None:
            raise KeyError("Coords")
        sheet.add_line(text, outline)


def _add_region(sheet: Sheet, region: Any) -> None:
    """Text with no lines of its own shares the region's height equally."""
    if (rows := _text(region).splitlines()) and (box := _box(region)):
        left, top, right, bottom = box
        step = (bottom - top) / len(rows)
        for number, row in enumerate(rows):
            sheet.add_line(row, (left, top + number * step, right, top + (number + 1) * step))


def _text(element: Any) -> str:
    """Of several readings, the one with the lowest index is the main one."""
    readings = sorted(element.findall("{*}TextEquiv"), key=lambda one: int(one.get("index", 0)))
    if not readings:
        return "".join(_text(glyph) for glyph in element.findall("{*}Glyph"))
    return str(
        readings[0].findtext("{*}Unicode") or readings[0].findtext("{*}PlainText", "")
    ).strip()


def _box(element: Any) -> Box | None:
    outline = element.find("{*}Coords")
    if outline is None:
        return None
    if listed := outline.get("points", "").replace(",", " ").split():
        return polygon(listed)
    corners = [(point.attrib["x"], point.attrib["y"]) for point in outline.findall("{*}Point")]
    return points(corners) if corners else None

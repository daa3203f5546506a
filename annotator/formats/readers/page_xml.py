"""PAGE XML, 2009 to 2019, at the finest level that has both text and an outline."""

from typing import Any

from annotator.formats.readers.file_page import (
    FilePage,
    clean,
    page_size,
    points,
    polygon,
    quarter_turn,
)
from annotator.formats.words import Box


def read(root: Any) -> list[FilePage]:
    file_pages = []
    for page in root.iter("{*}Page"):
        size = page_size(page.get("imageWidth"), page.get("imageHeight"))
        file_page = FilePage(size=size, image=clean(page.get("imageFilename", "")))
        _collect(page, file_page, _turn(page, 0))
        file_pages.append(file_page)
    return file_pages


def _collect(parent: Any, file_page: FilePage, outer_turn: int) -> None:
    """A region repeats its parts' text, so its own is read only if they have none."""
    for part in parent.iterchildren("*"):
        count = len(file_page.words)
        file_page.lying = turn = _turn(part, outer_turn)
        if part.tag.endswith("TextLine"):
            _add_line(file_page, part)
            continue
        _collect(part, file_page, turn)
        if len(file_page.words) == count and (box := _box(part)):
            file_page.add_lines(_text(part), box)


def _turn(element: Any, outer: int) -> int:
    """PAGE gives the clockwise angle that would set the text upright."""
    angle = element.get("orientation")
    turn = outer if angle is None else quarter_turn(-float(angle))
    return (turn - quarter_turn(element.get("readingOrientation") or 0)) % 360


def _add_line(file_page: FilePage, line: Any) -> None:
    words = [(text, _box(word)) for word in line.findall("{*}Word") if (text := _text(word))]
    placed = [(text, box) for text, box in words if box]
    if words and len(placed) == len(words):
        for text, box in placed:
            file_page.add(text, box)
    elif text := _text(line) or " ".join(text for text, _ in words):
        if (outline := _box(line)) is None:
            raise KeyError("Coords")
        file_page.add_line(text, outline)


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

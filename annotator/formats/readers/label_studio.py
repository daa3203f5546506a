"""Label Studio's JSON and JSON-MIN: regions in percent, with labels and transcriptions."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from annotator.formats.readers.file_page import (
    FilePage,
    ShapeError,
    clean,
    numbers,
    page_size,
    points,
)
from annotator.formats.words import Box
from assessment.language import gettext as _

_IMAGE = re.compile(r"[^?&=]+\.(?:png|jpe?g|webp|tiff?|bmp|gif)(?=$|[?&#])", re.IGNORECASE)
_SHAPE = ("x", "y", "width", "height", "points")

Area = dict[str, Any]
Authored = list[tuple[str, list[Area]]]
"""Each author's regions on one image."""


def read(tasks: Any) -> list[FilePage]:
    pages = []
    for task in tasks:
        work = [(author, _merged(results)) for author, results in _results(task)]
        for item, image in enumerate(_images(task["data"])):
            on_image = [
                (author, [region for region in regions if (region["item_index"] or 0) == item])
                for author, regions in work
            ]
            pages.append(_page(image, on_image))
    return pages


def read_minimal(rows: Any) -> list[FilePage]:
    """JSON-MIN has a row for each annotation."""
    work: dict[str, Authored] = defaultdict(list)
    for row in rows:
        image, *others = _images(row)
        if others:
            raise ShapeError(_("a task has several images; export it as JSON, not JSON-MIN"))
        work[image].append((f"Label Studio {row.get('annotator', '')}", _row_regions(row)))
    return [_page(image, found) for image, found in work.items()]


def _page(image: str, work: Authored) -> FilePage:
    """The words are from the first author who has transcribed any."""
    everyones = [region for _author, regions in work for region in regions]
    sizes = (page_size(r.get("original_width"), r.get("original_height")) for r in everyones)
    page = FilePage(size=next(filter(None, sizes), None), image=image)
    if everyones and not page.size:
        page.size, page.scale = (100, 100), None
    for author, regions in work:
        is_source = not page.words
        for region in regions:
            box = _box(region, page.size or (100, 100))
            names = [name for key in region if key.endswith("labels") for name in region[key]]
            page.regions.setdefault(clean(author), []).extend((clean(n), box) for n in names)
            if is_source and (text := region.get("text")):
                page.add_lines(text if isinstance(text, str) else "\n".join(text), box)
    return page


def _images(data: Any) -> list[str]:
    """A task has one image, or a list of them for a document of several pages."""
    for value in data.values():
        paths = [
            clean(found.group())
            for item in (value if isinstance(value, list) else [value])
            if isinstance(item, str) and (found := _IMAGE.search(unquote(item[:2000])))
        ]
        if paths:
            return paths
    return [""]


def _results(task: Any) -> Iterator[tuple[str, Any]]:
    for annotation in task.get("annotations") or task.get("completions") or ():
        if not annotation.get("was_cancelled"):
            person = annotation.get("completed_by", "")
            person = person.get("email") or person["id"] if isinstance(person, dict) else person
            yield f"Label Studio {person}", annotation["result"]
    for prediction in task.get("predictions") or ():
        # An export lists only the ids of predictions unless it is asked for more.
        if isinstance(prediction, dict):
            model = prediction.get("model_version") or ""
            yield f"Label Studio prediction {model}", prediction["result"]


def _merged(results: Any) -> list[Area]:
    """A region's shape, labels and text are separate results with one id."""
    merged: dict[str | int, Area] = defaultdict(lambda: {"item_index": 0})
    for place, result in enumerate(results):
        merged[str(result.get("id") or "") or place] |= result | result.get("value", {})
    return list(filter(_is_area, merged.values()))


def _row_regions(row: Any) -> list[Area]:
    """With no ids, parts belong together by their shape, and transcriptions by their order."""
    texts = row.get("transcription") or []
    texts = texts if isinstance(texts, list) else [texts]
    columns = [value for value in row.values() if isinstance(value, list) and value is not texts]
    merged: dict[str, Area] = defaultdict(dict)
    # The longest column has every region, so it gives their order.
    for column in sorted(columns, key=len, reverse=True):
        for part in filter(_is_area, column):
            merged[str([part.get(key) for key in _SHAPE])] |= part
    if texts and len(texts) != len(merged):
        raise ShapeError(_("only some regions are transcribed; export it as JSON, not JSON-MIN"))
    for region, text in zip(merged.values(), texts, strict=False):
        region["text"] = text.get("text") if isinstance(text, dict) else text
    return list(merged.values())


def _is_area(region: Any) -> bool:
    return isinstance(region, dict) and ("points" in region or "height" in region)


def _box(region: Area, size: tuple[float, float]) -> Box:
    across, down = size[0] / 100, size[1] / 100
    if "points" in region:
        return points((float(x) * across, float(y) * down) for x, y in region["points"])
    x, y, width, height = numbers(region[key] for key in ("x", "y", "width", "height"))
    # Clockwise about the top-left corner, and in pixels, since percentages are not square.
    angle = math.radians(region.get("rotation") or 0)
    cos, sin = math.cos(angle), math.sin(angle)
    corners = [(dx, dy) for dx in (0, width * across) for dy in (0, height * down)]
    return points(
        (x * across + a * cos - b * sin, y * down + a * sin + b * cos) for a, b in corners
    )

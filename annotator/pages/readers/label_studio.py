"""Label Studio's JSON tasks and exports: regions in percent, with labels and transcriptions."""

import math
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from annotator.pages.readers.sheet import Sheet, clean, numbers, page_size, points
from annotator.pages.words import Box

_IMAGE = re.compile(r"[^?&=]+\.(?:png|jpe?g|webp|tiff?|bmp|gif)(?=$|[?&#])", re.IGNORECASE)
_UPLOAD_PREFIX = re.compile(r"(?<=/)[0-9a-f]{8}-(?=[^/]+$)")


def read(data: Any) -> list[Sheet]:
    return [_sheet(task) for task in (data if isinstance(data, list) else [data])]


def _sheet(task: Any) -> Sheet:
    """The words are the regions of the first annotation, or else of the first prediction."""
    sheet = Sheet(size=(100, 100), scale=None, image=_image(task), has_text=False)
    work = list(_work(task))
    for result in (result for _, results in work for result in results):
        if size := page_size(result.get("original_width"), result.get("original_height")):
            sheet.size, sheet.scale = size, 1
            break
    for author, results in work:
        regions = _regions(results)
        is_first = not sheet.words
        is_transcribed = any(region.get("text") for region in regions)
        for region in regions:
            box = _box(region, sheet.size or (100, 100))
            names = [
                clean(name) for key in region if key.endswith("labels") for name in region[key]
            ]
            sheet.regions.setdefault(author, []).extend((name, box) for name in names)
            if is_first and (text := region.get("text")):
                sheet.add_line(text if isinstance(text, str) else " ".join(text), box)
                sheet.has_text = True
            elif is_first and names and not is_transcribed:
                sheet.add(names[0], box)
    if not sheet.regions and sheet.scale is None:
        # A task that nobody has worked on needs no image to be understood.
        sheet.size, sheet.scale = None, 1
    return sheet


def _image(task: Any) -> str:
    for value in task["data"].values():
        if isinstance(value, str) and (found := _IMAGE.search(unquote(value[:2000]))):
            path = found.group()
            return clean(_UPLOAD_PREFIX.sub("", path) if "upload/" in path else path)
    return ""


def _work(task: Any) -> Iterator[tuple[str, Any]]:
    for annotation in task.get("annotations") or task.get("completions") or ():
        if not annotation.get("was_cancelled"):
            person = annotation.get("completed_by", "")
            person = person.get("email") or person["id"] if isinstance(person, dict) else person
            yield clean(f"Label Studio {person}"), annotation["result"]
    for prediction in task.get("predictions") or ():
        # An export lists only the ids of predictions unless it is asked for more.
        if isinstance(prediction, dict):
            model = prediction.get("model_version") or ""
            yield clean(f"Label Studio prediction {model}"), prediction["result"]


def _regions(results: Any) -> list[dict[str, Any]]:
    """A region's shape, labels and text are separate results with one id."""
    merged: dict[str | int, dict[str, Any]] = {}
    for place, result in enumerate(results):
        merged.setdefault(str(result.get("id") or "") or place, {}).update(result.get("value", {}))
    return [region for region in merged.values() if "points" in region or "height" in region]


def _box(region: dict[str, Any], size: tuple[float, float]) -> Box:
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

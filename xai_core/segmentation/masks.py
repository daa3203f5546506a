"""Turn a mask image, in colours, palette indices or grey ids, into class labels."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from xai_core.errors import XaiError
from xai_core.segmentation.classes import ClassList, Code, format_code

Labels = NDArray[np.uint8]
"""A class index, or `IGNORE`, for each pixel."""


def decode_mask(mask: Image.Image, classes: ClassList) -> Labels:
    """Read a mask by whichever of its colours and its ids the class list describes.

    Colours come first, because programs that save a GIF or PNG renumber its palette at will.
    """
    readings = _readings(mask)
    unknown: list[list[Code]] = []
    for codes, positions in readings:
        if not _describes(classes, codes[0]):
            continue
        unknown.append([code for code in codes if code not in classes.codes])
        if not unknown[-1]:
            return np.array([classes.codes[code] for code in codes], np.uint8)[positions]
    if not unknown:
        has, needs = ("ids", "id") if isinstance(readings[0][0][0], int) else ("colours", "color")
        raise XaiError(f"The mask holds {has}, so the class list needs a column {needs!r}.")
    raise XaiError(_complaint(min(unknown, key=len)))


def _describes(classes: ClassList, code: Code) -> bool:
    """Whether any real class has a code of this sort."""
    return any(
        isinstance(known, type(code)) and label < len(classes.names)
        for known, label in classes.codes.items()
    )


def _readings(mask: Image.Image) -> list[tuple[list[Code], NDArray[np.intp]]]:
    """Each way to read the mask: its distinct codes, and which of them each pixel holds."""
    if mask.mode in {"I", "I;16", "I;16B", "1"}:
        values, positions = _distinct(np.asarray(mask).astype(np.int32))
        black_and_white: list[Code] = [(255 * v, 255 * v, 255 * v) for v in values]
        ids: list[Code] = [*values]
        return [(black_and_white, positions)] * (mask.mode == "1") + [(ids, positions)]
    rgbx = np.asarray(mask.convert("RGBA")).view("<u4")[..., 0]
    packed, positions = _distinct(rgbx & 0xFFFFFF)
    colors = [(value & 255, value >> 8 & 255, value >> 16) for value in packed]
    readings: list[tuple[list[Code], NDArray[np.intp]]] = [([*colors], positions)]
    if all(red == green == blue for red, green, blue in colors) and not _has_color_palette(mask):
        readings.append(([red for red, _, _ in colors], positions))
    elif mask.mode == "P":
        indices, positions = _distinct(np.asarray(mask))
        readings.append(([*indices], positions))
    return readings


def _has_color_palette(mask: Image.Image) -> bool:
    """Tell VOC's palette, whose class 7 happens to be grey, from a grey image saved as a GIF."""
    palette = np.reshape(mask.getpalette() or [], (-1, 3))
    return bool((palette != palette[:, :1]).any())


def _distinct(pixels: NDArray[np.integer]) -> tuple[list[int], NDArray[np.intp]]:
    values = np.unique(pixels)
    return values.tolist(), np.searchsorted(values, pixels)


def _complaint(unknown: list[Code]) -> str:
    shown = ", ".join(format_code(code) for code in unknown[:5])
    if len(unknown) > 20:
        return (
            f"The mask holds {len(unknown)} values that are not in the class list ({shown}, …). "
            "Masks must be saved without smoothing or JPEG compression; use PNG."
        )
    more = ", …" if len(unknown) > 5 else ""
    return (
        f"The mask holds {shown}{more}, which the class list lacks. Add each as a class, or as a "
        "value to ignore."
    )

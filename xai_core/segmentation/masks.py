"""Turn a mask image, in colours, palette indices or grey ids, into class labels."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from xai_core.errors import XaiError
from xai_core.language import gettext as _
from xai_core.segmentation.classes import IGNORE, ClassList, Code, format_code

Labels = NDArray[np.uint8]
"""A class index, or `IGNORE`, for each pixel."""


def decode_mask(mask: Image.Image, classes: ClassList) -> Labels:
    """Read a mask by its colours or, failing that, by its ids.

    Programs that save a GIF or PNG renumber its palette at will, so palette indices count as ids
    only when the class list gives no colours.
    """
    known = [code for code, label in classes.codes.items() if label != IGNORE]
    sorts = {isinstance(code, int) for code in known}
    readings = _readings(mask, by_index=sorts == {True})
    unknown: list[list[Code]] = []
    for codes, positions in readings:
        if isinstance(codes[0], int) in sorts:
            unknown.append([code for code in codes if code not in classes.codes])
            if not unknown[-1]:
                return np.array([classes.codes[code] for code in codes], np.uint8)[positions]
    if not unknown:
        raise XaiError(
            _("The mask holds colours, so the class list needs a column 'color'.")
            if sorts == {True}
            else _("The mask holds ids, so the class list needs a column 'id'.")
        )
    raise XaiError(_complaint(min(unknown, key=len)))


def _readings(mask: Image.Image, *, by_index: bool) -> list[tuple[list[Code], NDArray[np.intp]]]:
    """Each way to read the mask: its distinct codes, and which of them each pixel holds."""
    if mask.mode.startswith("I") or (by_index and (mask.mode == "1" or _has_color_palette(mask))):
        ids, positions = _distinct(np.asarray(mask).astype(np.int32))
        return [([*ids], positions)]
    rgba = np.asarray(mask.convert("RGBA")).view("<u4")[..., 0]
    packed, positions = _distinct(rgba & 0xFFFFFF)
    colors = [(value & 255, value >> 8 & 255, value >> 16) for value in packed]
    readings: list[tuple[list[Code], NDArray[np.intp]]] = [([*colors], positions)]
    if all(red == green == blue for red, green, blue in colors):
        readings.append(([red for red, _green, _blue in colors], positions))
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
        return _(
            "The mask holds %(count)d values that are not in the class list (%(shown)s, …). "
            "Masks must be saved without smoothing or JPEG compression; use PNG.",
            count=len(unknown),
            shown=shown,
        )
    return _(
        "The mask holds %(shown)s, which the class list lacks. Add each as a class, or as a "
        "value to ignore.",
        shown=shown + ", …" * (len(unknown) > 5),
    )

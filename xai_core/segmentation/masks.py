"""Turn a mask image, in colours, palette indices or grey ids, into class labels."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from xai_core.errors import XaiError
from xai_core.language import gettext as _
from xai_core.segmentation.classes import IGNORE, ClassList, Code, format_code

Labels = NDArray[np.uint8]
"""A class index, or `IGNORE`, for each pixel."""

_Reading = tuple[list[Code], NDArray[np.intp]]
"""A mask's distinct codes, and which of them each pixel holds."""

_WHITE = 255


class MaskDecoder:
    """Reads the masks of one data set, each by its colours or, failing that, by its ids.

    Programs that save a GIF or PNG renumber its palette at will, so palette indices count as ids
    only when the class list gives no colours. Where it has just the ids 0 and 1, 255 stands for 1.
    """

    def __init__(self, classes: ClassList) -> None:
        self._names, self._codes = classes.names, dict(classes.codes)
        self._is_binary = self._codes.keys() == {0, 1}
        if self._is_binary:
            self._codes[_WHITE] = self._codes[1]
        self._sorts = {isinstance(c, int) for c, label in self._codes.items() if label != IGNORE}
        self._seen: set[Code] = set()

    @property
    def used(self) -> set[Code]:
        """The listed values that the masks so far have held."""
        return {1 if self._is_binary and code == _WHITE else code for code in self._seen}

    def decode(self, mask: Image.Image) -> Labels:
        unknown: list[list[Code]] = []
        for codes, positions in _readings(mask, by_index=self._sorts == {True}):
            if isinstance(codes[0], int) in self._sorts:
                unknown.append([code for code in codes if code not in self._codes])
                if not unknown[-1]:
                    self._note(codes)
                    return np.array([self._codes[code] for code in codes], np.uint8)[positions]
        if not unknown:
            raise XaiError(
                _("The mask holds colours, so the class list needs a column 'color'.")
                if self._sorts == {True}
                else _("The mask holds ids, so the class list needs a column 'id'.")
            )
        raise XaiError(_complaint(min(unknown, key=len), self._names, self._codes))

    def _note(self, codes: list[Code]) -> None:
        self._seen.update(codes)
        if self._is_binary and self._seen >= {1, _WHITE}:
            raise XaiError(
                _(
                    "The masks hold both 1 and 255. If 255 marks unlabelled pixels, give it as a "
                    "value to ignore."
                )
            )


def _readings(mask: Image.Image, *, by_index: bool) -> list[_Reading]:
    if mask.mode.startswith(("I", "F")) or (by_index and _has_color_palette(mask)):
        ids, positions = _distinct(np.asarray(mask))
        if not all(float(value).is_integer() for value in ids):
            raise XaiError(_("The mask holds fractions. Save whole class ids or colours."))
        return [([int(value) for value in ids], positions)]
    packed, positions = _distinct(np.asarray(mask.convert("RGBA")).view("<u4")[..., 0])
    colors = [(value & 255, value >> 8 & 255, value >> 16 & 255) for value in packed]
    alphas = [value >> 24 for value in packed]
    hidden = {color for color, alpha in zip(colors, alphas, strict=True) if not alpha}
    # A program may save any colour under a transparent pixel, so only black can be trusted there.
    if len(set(colors)) < len(colors) or (by_index and any(alphas) and hidden - {(0, 0, 0)}):
        raise XaiError(
            _("The mask's shapes are in its alpha channel. Save it without transparency.")
        )
    readings: list[_Reading] = [([*colors], positions)]
    if mask.mode == "1":
        readings.append(([red // _WHITE for red, _green, _blue in colors], positions))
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


def _complaint(unknown: list[Code], names: tuple[str, ...], codes: dict[Code, int]) -> str:
    shown = ", ".join(format_code(code) for code in unknown[:5])
    if len(unknown) > 20:
        return _(
            "The mask holds %(count)d values that are not in the class list (%(shown)s, …). "
            "Masks must be saved without smoothing or JPEG compression; use PNG.",
            count=len(unknown),
            shown=shown,
        )
    # Ignoring the value would hide a list whose ids are all off by one.
    first = [code for code, label in codes.items() if label == 0]
    code = next((code for code in first if type(code) is type(unknown[0])), first[0])
    return _(
        "The mask holds %(shown)s, which the class list lacks. The list has “%(name)s” as "
        "%(code)s. If the masks do not, mend the list, which may lack its background. If they do, "
        "add each value as a class, or as a value to ignore.",
        shown=shown + ", …" * (len(unknown) > 5),
        name=names[0],
        code=format_code(code),
    )

"""Boxes as the region where a map's evidence should lie."""

import math
from collections.abc import Sequence

import numpy as np

from annotator.formats.words import Box
from xai_core.maps.render import Region


def region_of(boxes: Sequence[Box], shape: tuple[int, ...]) -> Region | None:
    """The pixels that any of the boxes touches."""
    if not boxes:
        return None
    region = np.zeros(shape, bool)
    for left, top, right, bottom in boxes:
        region[int(top) : math.ceil(bottom), int(left) : math.ceil(right)] = True
    return region

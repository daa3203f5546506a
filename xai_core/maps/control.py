"""The random control: smooth noise that knows nothing of the model. It needs no torch."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

_BLOBS = 12  # Along the longer side.


def smooth_noise(shape: Sequence[int], seed: int | Sequence[int]) -> NDArray[np.float32]:
    """A signed `(height, width)` map of soft blobs, the same for the same seed."""
    height, width = shape
    grid = [max(2, round(_BLOBS * side / max(shape))) for side in shape]
    coarse = np.random.default_rng(seed).standard_normal(grid, dtype=np.float32)
    return np.array(Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC))

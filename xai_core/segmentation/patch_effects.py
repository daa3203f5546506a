"""What a patch-size analysis finds. Reading it needs no torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Spread:
    mean: float
    std: float


@dataclass(frozen=True)
class PatchEffect:
    """What setting squares of one size to 0 does to the model's output: a row of Table 3."""

    side: int
    confidence_drop: Spread
    """In the mean, over pixels, of the winning class's probability."""
    iou_drop: Spread
    dice_drop: Spread
    """Both in the mean over classes, against the mask."""
    pixel_change_ratio: Spread
    """The share of pixels whose predicted class changes."""

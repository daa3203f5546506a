"""The benchmark's own models against Captum in float64, where rounding hides nothing."""

from itertools import islice

from benchmarks.segmentation.reference import CaptumSweep, difference
from benchmarks.segmentation.subject import page, unet
from xai_core.segmentation.catalogue import LAYER_METHODS
from xai_core.segmentation.models.architectures import PAPER_LAYERS
from xai_core.segmentation.sweep import explain


def largest_difference(architecture: str, classes: int) -> float:
    """Over one class's maps of a small page."""
    model, image, layers = (
        unet(architecture, classes).double(),
        page(32, 48).double(),
        [*PAPER_LAYERS],
    )
    theirs = CaptumSweep(model, image, methods=LAYER_METHODS, layers=layers)
    ours = dict(explain(model, image, layers=layers, classes=theirs.targets[:1]))
    return max(difference(ours[key], values) for key, values in islice(theirs, len(ours)))

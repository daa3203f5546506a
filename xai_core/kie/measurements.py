"""One figure about one field of one page."""

from typing import NamedTuple


class Measurement(NamedTuple):
    """`axis` is "plausibility", "faithfulness" or "modality"; the three are never merged.

    `condition` is the reference for plausibility ("value" or "rationale") and the units for
    faithfulness. A modality's figure is the model's own, so has no method and no condition.
    """

    axis: str
    method: str
    condition: str
    metric: str
    value: float

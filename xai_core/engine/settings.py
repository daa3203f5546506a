"""What the engine is told, for callers that must not import torch."""

from dataclasses import dataclass

from xai_core.errors import XaiError
from xai_core.language import gettext as _

INPUT = "input"


@dataclass(frozen=True, kw_only=True)
class RiseSettings:
    """RISE as in Table 4 of the SegClarity paper. `cell` is the side of a grid cell in pixels."""

    masks: int = 500
    cell: int = 32
    keep: float = 0.5

    def __post_init__(self) -> None:
        if self.masks < 1 or self.cell < 1 or not 0 < self.keep < 1:
            raise XaiError(_("RISE needs masks and cell of at least 1, and keep between 0 and 1."))

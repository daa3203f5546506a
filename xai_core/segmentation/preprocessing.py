"""How a picture becomes a model's input."""

from typing import TYPE_CHECKING, Annotated, Literal, Self

import numpy as np
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

if TYPE_CHECKING:
    from torch import Tensor

_Side = Annotated[int, Field(ge=1, le=16384)]


class Preprocessing(BaseModel):
    """Resize, scale to [0, 1], then (value − mean) ÷ std for each channel."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    channels: Literal[1, 3] = 3
    mean: tuple[FiniteFloat, ...] = (0.0,)
    std: tuple[Annotated[FiniteFloat, Field(gt=0)], ...] = (1.0,)
    size: tuple[_Side, _Side] | None = None
    """(width, height); by default, the picture's own."""
    multiple: _Side = 1
    """Sides go to the nearest multiple of this. Padding would shift maps against the page."""

    @model_validator(mode="after")
    def _one_value_a_channel(self) -> Self:
        if {len(self.mean), len(self.std)} - {1, self.channels}:
            raise ValueError(f"mean and std each need 1 value, or {self.channels}")
        return self

    def apply(self, picture: Image.Image) -> "Tensor":
        """The `(channels, height, width)` float32 image."""
        import torch  # A run's settings are also read where torch is never loaded.

        width, height = (
            max(1, round(side / self.multiple)) * self.multiple
            for side in self.size or picture.size
        )
        picture = picture.convert("RGB" if self.channels == 3 else "L")
        pixels = np.atleast_3d(np.array(picture.resize((width, height), Image.Resampling.BILINEAR)))
        image = torch.from_numpy(pixels).permute(2, 0, 1) / 255
        mean, std = (torch.tensor(values)[:, None, None] for values in (self.mean, self.std))
        return image.sub_(mean).div_(std)

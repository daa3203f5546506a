"""How a picture becomes a model's input."""

from typing import TYPE_CHECKING, Annotated, Literal, Self

import numpy as np
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

if TYPE_CHECKING:
    from torch import Tensor

_Side = Annotated[int, Field(ge=1, le=16384)]


class Preprocessing(BaseModel):
    """Resize, scale to [0, 1], then (value − mean) ÷ std for each of red, green and blue."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    channels: Literal[1, 3] = 3
    mean: tuple[FiniteFloat, ...] = (0.0,)
    std: tuple[Annotated[FiniteFloat, Field(gt=0)], ...] = (1.0,)
    size: tuple[_Side, _Side] | None = None
    """(width, height); by default, the picture's own."""
    shortest_edge: _Side | None = None
    """Without a `size`, the picture is scaled until its shorter side is this."""
    resample: Literal["nearest", "box", "bilinear", "hamming", "bicubic", "lanczos"] = "bilinear"
    bgr: bool = False
    """Whether the channels are reversed at the end."""
    multiple: _Side = 1
    """Sides go to the nearest multiple of this. Padding would shift maps against the page."""

    @model_validator(mode="after")
    def _one_value_a_channel(self) -> Self:
        if {len(self.mean), len(self.std)} - {1, self.channels}:
            raise ValueError(f"mean and std each need 1 value, or {self.channels}")
        return self

    def input_size(self, size: tuple[int, int]) -> tuple[int, int]:
        """The width and height that the model gets for a picture of this size."""
        sides = list(self.size or size)
        if self.shortest_edge and not self.size:
            sides = [self.shortest_edge * side // min(size) for side in size]
        width, height = (max(1, round(side / self.multiple)) * self.multiple for side in sides)
        return width, height

    def __str__(self) -> str:
        order = "grey" if self.channels == 1 else "BGR" if self.bgr else "RGB"
        size = "at the page's own size"
        if self.size:
            size = "at {} × {}".format(*self.size)
        elif self.shortest_edge:
            size = f"with a shorter side of {self.shortest_edge}"
        return f"(pixel ÷ 255 − {list(self.mean)}) ÷ {list(self.std)}, as {order}, {size}"

    def apply(self, picture: Image.Image) -> "Tensor":
        """The `(channels, height, width)` float32 image."""
        import torch  # A run's settings are also read where torch is never loaded.

        picture = picture.convert("RGB" if self.channels == 3 else "L")
        resample = Image.Resampling[self.resample.upper()]
        pixels = np.atleast_3d(np.array(picture.resize(self.input_size(picture.size), resample)))
        image = torch.from_numpy(pixels).permute(2, 0, 1) / 255
        mean, std = (torch.tensor(values)[:, None, None] for values in (self.mean, self.std))
        image.sub_(mean).div_(std)
        return image.flip(0) if self.bgr else image

"""How a picture becomes a model's input."""

from typing import TYPE_CHECKING, Annotated, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError, model_validator

from xai_core.errors import XaiError
from xai_core.language import gettext as _

if TYPE_CHECKING:
    from torch import Tensor

_Side = Annotated[int, Field(ge=1, le=16384)]


class Preprocessing(BaseModel):
    """Resize, crop, scale to [0, 1], then (value − mean) ÷ std for each of red, green and blue."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    channels: Literal[1, 3] = 3
    mean: tuple[FiniteFloat, ...] = (0.0,)
    std: tuple[Annotated[FiniteFloat, Field(gt=0)], ...] = (1.0,)
    size: tuple[_Side, _Side] | None = None
    """(width, height); by default, the picture's own."""
    shortest_edge: _Side | None = None
    """Without a `size`, the picture is scaled until its shorter side is this."""
    crop: tuple[_Side, _Side] | None = None
    """(width, height) of the middle part that is kept after resizing."""
    crop_rounding: Literal["down", "even"] = "down"
    """Of an odd margin's half: transformers rounds it down, and torchvision to an even number."""
    resample: Literal["nearest", "box", "bilinear", "hamming", "bicubic", "lanczos"] = "bilinear"
    bgr: bool = False
    """Whether the channels are reversed at the end."""
    multiple: _Side = 1
    """Sides go to the nearest multiple of this. Padding would shift maps against the page."""

    @model_validator(mode="after")
    def _one_value_a_channel(self) -> Self:
        if {len(self.mean), len(self.std)} - {1, self.channels}:
            raise ValueError(
                _("mean and std each need 1 value, or %(channels)s", channels=self.channels)
            )
        return self

    @model_validator(mode="after")
    def _crop_fits(self) -> Self:
        least = self.size or (self.shortest_edge or 0,) * 2
        if self.crop and (self.crop[0] > least[0] or self.crop[1] > least[1]):
            raise ValueError(_("a crop needs a size, or a shorter side, that is at least as large"))
        return self

    def over(self, own: "Preprocessing") -> "Preprocessing":
        """A model's `own` settings, wherever these set nothing. A new size drops its crop."""
        changes = self.model_dump(exclude_unset=True)
        unsized = {"size", "shortest_edge", "crop"} if self.size or self.shortest_edge else set()
        try:
            return Preprocessing(**own.model_dump(exclude=unsized) | changes)
        except ValidationError as error:
            cause = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise XaiError(
                _("The model's own preprocessing is %(own)s, and %(cause)s.", own=own, cause=cause)
            ) from error

    def resized(self, size: tuple[int, int]) -> tuple[int, int]:
        """The width and height of a picture of this size, before any crop."""
        sides = list(self.size or size)
        if self.shortest_edge and not self.size:
            sides = [self.shortest_edge * side // min(size) for side in size]
        width, height = (max(1, round(side / self.multiple)) * self.multiple for side in sides)
        return width, height

    def _kept(self, resized: tuple[int, int]) -> tuple[int, int, int, int]:
        width, height = self.crop or resized
        whole = round if self.crop_rounding == "even" else int
        left, top = whole((resized[0] - width) / 2), whole((resized[1] - height) / 2)
        return left, top, left + width, top + height

    def seen(self, size: tuple[int, int]) -> tuple[float, float, float, float]:
        """The box that the crop keeps of a picture of this `(width, height)`."""
        width, height = resized = self.resized(size)
        left, top, right, bottom = self._kept(resized)
        x, y = size
        return left * x / width, top * y / height, right * x / width, bottom * y / height

    def place(self, values: ArrayLike, size: tuple[int, int]) -> NDArray[np.float32]:
        """A map of the model's input, as a map of the whole picture of this `(width, height)`.

        A coarse map is enlarged bilinearly. What the crop hid from the model is zero.
        """
        resized = self.resized(size)
        left, top, right, bottom = self._kept(resized)
        seen = Image.fromarray(np.asarray(values, np.float32))
        seen = seen.resize((right - left, bottom - top), Image.Resampling.BILINEAR)
        whole = Image.new("F", resized)
        whole.paste(seen, (left, top))
        return np.array(whole)

    def __str__(self) -> str:
        size = _("at the page's own size")
        if self.size:
            size = _("at %(size)s", size="{} × {}".format(*self.size))
        elif self.shortest_edge:
            size = _("with a shorter side of %(side)d", side=self.shortest_edge)
        if self.crop:
            size += ", " + _("cut to the middle %(size)s", size="{} × {}".format(*self.crop))
        return _(
            "(pixel ÷ 255 − %(mean)s) ÷ %(std)s, as %(order)s, %(size)s",
            mean=list(self.mean),
            std=list(self.std),
            order=_("grey") if self.channels == 1 else "BGR" if self.bgr else "RGB",
            size=size,
        )

    def apply(self, picture: Image.Image) -> "Tensor":
        """The `(channels, height, width)` float32 image."""
        import torch  # A run's settings are also read where torch is never loaded.

        picture = picture.convert("RGB" if self.channels == 3 else "L")
        resample = Image.Resampling[self.resample.upper()]
        picture = picture.resize(self.resized(picture.size), resample)
        pixels = np.atleast_3d(np.array(picture.crop(self._kept(picture.size))))
        image = torch.from_numpy(pixels).permute(2, 0, 1) / 255
        mean, std = (torch.tensor(values)[:, None, None] for values in (self.mean, self.std))
        image.sub_(mean).div_(std)
        return image.flip(0) if self.bgr else image

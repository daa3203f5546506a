"""Draw normalised maps: palettes, and the signed, positive, negative, blended and restricted views.

A map is drawn from its levels, whole numbers from -127 to 127, so a picture is a table look-up.
"""

from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor

from xai_core.errors import XaiError
from xai_core.language import gettext as _
from xai_core.maps.postprocess import Map, enlarge

Levels = NDArray[np.int8]
Region = NDArray[np.bool_]
View = Literal["blended", "signed", "positive", "negative", "restricted"]
VIEWS: tuple[View, ...] = get_args(View)

# From the most negative level to the most positive. The stops are ColorBrewer's RdBu and RdYlGn.
PALETTES = {
    "blue_red": ("#2166ac", "#67a9cf", "#f7f7f7", "#ef8a62", "#b2182b"),
    "red_yellow_green": ("#d7191c", "#fdae61", "#ffffbf", "#a6d96a", "#1a9641"),
}
_LEVELS = np.arange(-127, 128)


def quantise(normalised: Map) -> Levels:
    scaled = normalised * 127
    return np.rint(scaled, out=scaled).astype(np.int8)


def palette_colors(palette: str = "blue_red") -> NDArray[np.uint8]:
    """The colour of each level, as 255 rows of red, green and blue."""
    if palette not in PALETTES:
        raise XaiError(
            _(
                "%(palette)r is not one of the palettes %(palettes)s.",
                palette=palette,
                palettes=", ".join(PALETTES),
            )
        )
    stops = np.array([ImageColor.getrgb(color) for color in PALETTES[palette]])
    places = np.linspace(-127, 127, len(stops))
    channels = [np.interp(_LEVELS, places, channel) for channel in stops.T]
    return np.stack(channels, axis=1).round().astype(np.uint8)


def map_layer(
    levels: Levels, size: tuple[int, int], *, view: str = "blended", palette: str = "blue_red"
) -> Image.Image:
    """A palette image of `(width, height)` to lay over the page.

    The signed view is opaque. In the others, weak values and the other sign let the page through.
    """
    strength = {"positive": _LEVELS.clip(min=0), "negative": -_LEVELS.clip(max=0)}
    opacity = 230 * np.sqrt(strength.get(view, np.abs(_LEVELS)) / 127)
    alpha = np.full(255, 255) if view == "signed" else opacity.round()
    layer = Image.fromarray(enlarge(levels, size[::-1]).view(np.uint8) + np.uint8(127))
    table = np.column_stack([palette_colors(palette), alpha]).astype(np.uint8)
    layer.putpalette(table.tobytes(), "RGBA")
    return layer


def outline_layer(region: Region, size: tuple[int, int]) -> Image.Image:
    """A region's edge in black with a white rim, so that it shows on any colour."""
    inside = enlarge(region, size[::-1])
    edge, rim = inside & _grown(~inside), ~inside & _grown(inside)
    layer = Image.fromarray(edge + np.uint8(2) * rim)
    layer.putpalette(bytes([0, 0, 0, 0, 0, 0, 0, 255, 255, 255, 255, 255]), "RGBA")
    return layer


def _grown(region: Region) -> Region:
    """The region and the eight neighbours of each of its pixels."""
    padded = np.pad(region, 1)
    rows = padded[:-2] | padded[1:-1] | padded[2:]
    return rows[:, :-2] | rows[:, 1:-1] | rows[:, 2:]


def render(
    levels: Levels,
    image: Image.Image,
    *,
    view: str = "blended",
    palette: str = "blue_red",
    region: Region | None = None,
) -> Image.Image:
    """One view of a map over its image, at the image's size.

    The image is drawn in pale grey, so that all colour is the map's. `restricted` shows the map
    inside `region` only.
    """
    if view not in VIEWS:
        raise XaiError(
            _("%(view)r is not one of the views %(views)s.", view=view, views=", ".join(VIEWS))
        )
    if view == "restricted":
        if region is None:
            raise XaiError(_("The restricted view needs the class's region, and there is no mask."))
        shape = image.size[::-1]
        levels = np.where(enlarge(region, shape), enlarge(levels, shape), np.int8(0))
    page = image.convert("L").point(lambda grey: 90 + grey * 165 // 255).convert("RGBA")
    layer = map_layer(levels, image.size, view=view, palette=palette).convert("RGBA")
    return Image.alpha_composite(page, layer).convert("RGB")


def smoothly(levels: Levels, size: tuple[int, int]) -> Levels:
    """At `(width, height)`, without the blocks that would show a layer's resolution."""
    image = Image.fromarray(levels.view(np.uint8) + np.uint8(127))
    resized = np.asarray(image.resize(size, Image.Resampling.BILINEAR))
    smooth: Levels = (resized - np.uint8(127)).view(np.int8)
    return smooth

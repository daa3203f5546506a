"""Images whose pixels are values, and not a picture: masks, and maps saved in grey."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from annotator.core.errors import UserError
from annotator.formats.images import is_white_zero, open_image
from assessment.language import gettext as _
from xai_core.errors import XaiError
from xai_core.segmentation.masks import Labels, MaskDecoder

# JPEG leaves a white margin a few levels short of white.
_NEARLY_WHITE = 250


def read_mask(path: Path, decoder: MaskDecoder, *, name: str) -> Labels:
    with open_image(path, name=name) as image:
        if _is_lossy(image, path):
            message = _(
                "%(name)s was saved with JPEG or other lossy compression, which changes a mask's "
                "values. Save it again from the original, as PNG.",
                name=name,
            )
            raise UserError(message)
        mask = _values(image, name)
    try:
        return decoder.decode(mask)
    except XaiError as error:
        raise UserError(f"{name}: {error}") from error


def read_grey_map(path: Path, page: tuple[int, ...], *, name: str) -> np.ndarray:
    with open_image(path, name=name) as file:
        image = _values(file, name)
    if image.mode.startswith(("I", "F")):
        return np.asarray(image)
    pixels = np.asarray(image.convert("RGBA"))
    grey, alpha = pixels[..., 0], pixels[..., 3]
    if alpha.min() != alpha.max():
        cause = _("%(name)s holds part of its content in the alpha channel.", name=name)
    elif _has_margins(image):
        cause = _("%(name)s has blank margins, as a plotted figure does.", name=name)
    elif "Matplotlib" in str(image.info.get("Software")) and grey.shape != page:
        cause = _("%(name)s is a plotted figure, not at its page's size.", name=name)
    elif (pixels[..., 1:3] != grey[..., None]).any():
        cause = _("%(name)s is in colour, so its values are lost.", name=name)
    else:
        return grey
    remedy = _("Save the map itself, with numpy.save or torch.save.")
    raise UserError(f"{cause} {remedy}")


def _values(image: Image.Image, name: str) -> Image.Image:
    if getattr(image, "is_animated", False):
        raise UserError(_("%(name)s holds several images. Save the one that is meant.", name=name))
    # Some programs mean the numbers that such a file stores, and others the shades that it shows.
    if is_white_zero(image):
        message = _(
            "%(name)s is a TIFF that stores white as zero, so its values may be inverted. "
            "Save it as PNG.",
            name=name,
        )
        raise UserError(message)
    return ImageOps.exif_transpose(image)


def _is_lossy(image: Image.Image, path: Path) -> bool:
    if image.format == "WEBP":
        return b"VP8L" not in path.read_bytes()
    return image.format in ("JPEG", "MPO") or "jpeg" in str(image.info.get("compression"))


def _has_margins(image: Image.Image) -> bool:
    """Whether it is white along two opposite edges."""
    shades = np.asarray(image.convert("L"))
    levels = len(image.convert("L").getcolors() or ())
    # A black and white map of the background is white along its edges too.
    if levels <= (2 if image.mode in ("1", "L") else 1):
        return False
    return any(edges.min() >= _NEARLY_WHITE for edges in (shades[[0, -1]], shades[:, [0, -1]]))

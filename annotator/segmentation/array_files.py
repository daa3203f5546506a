"""Read masks and attribution maps from the files that people bring."""

import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError

import numpy as np
from PIL import ImageOps

from annotator import limits
from annotator.errors import UserError
from annotator.pages.folders import IMAGE_SUFFIXES
from annotator.pages.images import open_image
from assessment.language import gettext as _
from xai_core.errors import XaiError
from xai_core.segmentation.classes import ClassList
from xai_core.segmentation.masks import Labels, decode_mask
from xai_core.segmentation.postprocess import Map

_DAMAGE = (ValueError, EOFError, OverflowError, MemoryError, TokenError, RuntimeError)


def read_mask(path: Path, classes: ClassList, *, name: str) -> Labels:
    with open_image(path, name=name) as image:
        mask = ImageOps.exif_transpose(image)
    try:
        return decode_mask(mask, classes)
    except XaiError as error:
        raise UserError(f"{name}: {error}") from error


def read_map(path: Path, *, name: str, key: str = "") -> Map:
    """A 2-D map from `.npy`, from the array `key` of an `.npz`, or from a grey image."""
    is_image = path.suffix.lower() in IMAGE_SUFFIXES
    values = _grey_values(path, name) if is_image else _array(path, name, key)
    if values.ndim > 2:
        values = values.squeeze()
    if values.ndim != 2 or not 0 < values.size <= limits.PIXELS or values.dtype.kind not in "biuf":
        message = _(
            "%(name)s holds %(type)s values of shape %(shape)s. A map is one 2-D array of numbers, "
            "summed over channels, of at most %(limit)d megapixels.",
            name=name,
            type=values.dtype,
            shape=values.shape,
            limit=limits.PIXELS // 10**6,
        )
        raise UserError(message)
    if not np.isfinite(values).all():
        raise UserError(_("%(name)s holds NaN or infinite values.", name=name))
    return np.array(values, np.float64 if values.itemsize > 4 else np.float32)


def check_orientation(values: Map, shape: tuple[int, ...], *, name: str) -> None:
    """A map of any size is stretched over its page, but one that lies on its side is a mistake."""
    (rows, columns), (height, width) = values.shape, shape
    if height != width and rows * height == columns * width:
        message = _(
            "%(name)s has %(rows)d rows and %(columns)d columns, and its page is %(height)d high "
            "and %(width)d wide. Transpose the map.",
            name=name,
            rows=rows,
            columns=columns,
            height=height,
            width=width,
        )
        raise UserError(message)


def _grey_values(path: Path, name: str) -> np.ndarray:
    with open_image(path, name=name) as file:
        image = ImageOps.exif_transpose(file)
    if image.mode in {"L", "F"} or image.mode.startswith("I"):
        return np.asarray(image)
    pixels = np.asarray(image.convert("RGB"))
    if (pixels != pixels[..., :1]).any():
        message = _(
            "%(name)s is in colour, so its values are lost. Save the map as a grey image or .npy.",
            name=name,
        )
        raise UserError(message)
    return pixels[..., 0]


def _array(path: Path, name: str, key: str) -> np.ndarray:
    try:
        if not zipfile.is_zipfile(path):
            # A mapped file is checked against its header before anything is read.
            return np.lib.format.open_memmap(path, "r")
        with zipfile.ZipFile(path) as archive:
            member = _member(archive, name, key)
            if member.file_size > 8 * limits.PIXELS:
                raise UserError(_("%(name)s unpacks to more than a map may hold.", name=name))
            with archive.open(member) as file:
                return np.lib.format.read_array(file, allow_pickle=False)
    except UserError:
        raise
    except (*_DAMAGE, zipfile.BadZipFile, zlib.error) as error:
        message = _("%(name)s is not a NumPy array of numbers (%(cause)s).", name=name, cause=error)
        raise UserError(message) from None


def _member(archive: zipfile.ZipFile, name: str, key: str) -> zipfile.ZipInfo:
    members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
    if not key and len(members) == 1:
        [key] = members
    if key not in members:
        message = _(
            "%(name)s holds the arrays %(arrays)s. Name one of them as the key.",
            name=name,
            arrays=", ".join(list(members)[:10]),
        )
        raise UserError(message)
    return members[key]

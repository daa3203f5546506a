"""Read an attribution map from a file, as one 2-D array that covers its page."""

import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from tokenize import TokenError
from typing import TYPE_CHECKING

import numpy as np

from annotator.core import limits
from annotator.core.errors import UserError
from annotator.core.torch_support import has_torch
from annotator.formats.folders import IMAGE_SUFFIXES
from annotator.segmentation.value_images import read_grey_map
from assessment.language import gettext as _
from xai_core.maps.postprocess import Map

if TYPE_CHECKING:
    from torch import Tensor

_DAMAGE = (ValueError, EOFError, OverflowError, MemoryError, TokenError, RuntimeError)
# Models round a page's sides to a multiple of their stride.
_SAME_SHAPE = 0.03

Shape = tuple[int, ...]


class ArrayFile:
    """A `.npy`, `.npz`, `.pt` or grey image. It is opened once, however many arrays are read."""

    def __init__(self, path: Path, name: str) -> None:
        self._path, self._name = path, name
        self.is_image = path.suffix.lower() in IMAGE_SUFFIXES

    @property
    def keys(self) -> list[str]:
        """A lone array may have the key ""."""
        return list(self._arrays)

    def array(self, key: str = "") -> np.ndarray:
        return self._arrays[_chosen(self._arrays, self._name, key)]()

    def map(
        self,
        page: Shape,
        *,
        key: str = "",
        stretch: bool = False,
        classes: int = 0,
        is_shared: bool = False,
    ) -> Map:
        """`page` is the page's height and width. With `stretch`, the map may have another shape.

        Channels are not summed if they may be the maps of so many `classes`, or of the several
        rows of a table by which the array `is_shared`.
        """
        name = self._name
        values = read_grey_map(self._path, page, name=name) if self.is_image else self.array(key)
        summed = as_map(values, page, name=name, stretch=stretch)
        channels = values.size // summed.size
        if channels > 1 and (channels == classes or is_shared):
            message = _(
                "%(name)s has %(count)d channels, which may be several classes' or pages' maps. "
                "Save each map as a 2-D array of its own, summed over any colour channels.",
                name=name,
                count=channels,
            )
            raise UserError(message)
        return summed

    @cached_property
    def _arrays(self) -> dict[str, Callable[[], np.ndarray]]:
        path, name, members = self._path, self._name, []
        with _refusing_damage(name), suppress(zipfile.BadZipFile):
            members = (archive := zipfile.ZipFile(path)).namelist()
        is_pickled = any(member.endswith("/data.pkl") for member in members)
        if is_pickled or path.suffix.lower() in (".pt", ".pth"):
            return {key: partial(_tensor, each, name) for key, each in _tensors(path, name).items()}
        if not members:
            return {"": partial(_mapped, path, name)}
        return {
            each.removesuffix(".npy"): partial(_member, archive, each, name) for each in members
        }


def as_map(values: np.ndarray, page: Shape, *, name: str, stretch: bool = False) -> Map:
    if not 0 < values.size <= limits.PIXELS or values.dtype.kind not in "biuf":
        raise _not_a_map(values, name)
    if not np.isfinite(values).all():
        raise UserError(_("%(name)s holds NaN or infinite values.", name=name))
    values = _summed(values, page, name)
    require_proportions(values.shape, page, name=name, stretch=stretch)
    return values


def require_proportions(shape: Shape, page: Shape, *, name: str, stretch: bool) -> None:
    is_transposed = page[0] != page[1] and shape[0] * page[0] == shape[1] * page[1]
    if is_transposed or not (stretch or _fits(shape, page)):
        raise _other_shape(shape, page, name)


def _summed(values: np.ndarray, page: Shape, name: str) -> Map:
    """The sum over channels, which come first or last in a batch of one image.

    Without that leading axis of 1, a third axis is as likely to be of pages or of classes.
    """
    kind = np.float64 if values.itemsize > 4 else np.float32
    plain = values if values.ndim == 2 else values.squeeze()
    if plain.ndim == 2:
        return np.array(plain, kind)
    if plain.ndim != 3 or plain.dtype.kind != "f" or values.ndim != 4 or len(values) != 1:
        raise _not_a_map(values, name)
    sides = {0: plain.shape[1:], 2: plain.shape[:2]}
    axes = [axis for axis in sides if plain.shape[axis] == 3]
    if not axes:
        axes = [axis for axis in sides if _fits(sides[axis], page)]
    if len(axes) != 1:
        raise _not_a_map(values, name)
    channels = np.moveaxis(np.array(plain, kind), axes[0], 0)
    if _may_be_picture(channels, is_captums_shape=axes == [0]):
        message = _(
            "%(name)s has channels with no negative value, as a coloured picture has. Give the "
            "map itself. If these are attributions, sum them over the channels first.",
            name=name,
        )
        raise UserError(message)
    summed: Map = channels.sum(0)
    return summed


def _may_be_picture(channels: np.ndarray, *, is_captums_shape: bool) -> bool:
    """Captum's Saliency has no negative value either, but it is not in a picture's 8 bits."""
    if channels.min() < 0 or (channels == channels[0]).all():
        return False
    if not is_captums_shape:
        return True
    levels = 255 * channels
    return bool(levels.max() >= 1 and np.abs(levels - levels.round()).max() < 0.01)


def _fits(shape: Shape, page: Shape) -> bool:
    """Whether the page, at some scale and with its sides rounded either way, has this shape."""
    (rows, columns), (height, width) = shape, page
    if (rows - columns) * (height - width) < 0:
        return False
    # A square may be of a crop. No model makes one by rounding one side up and the other down.
    slack = max(page) if rows == columns else height + width
    is_rounded = abs(rows * width - columns * height) < slack
    return is_rounded or abs(rows * width / (columns * height) - 1) <= _SAME_SHAPE


def _other_shape(shape: Shape, page: Shape, name: str) -> UserError:
    cause = _(
        "%(name)s has %(rows)d rows and %(columns)d columns, and its page is %(height)d high "
        "and %(width)d wide, which is another shape.",
        name=name,
        rows=shape[0],
        columns=shape[1],
        height=page[0],
        width=page[1],
    )
    remedy = _(
        "If the model saw the whole page resized, with no crop or padding, have the map "
        "stretched (--stretch, or stretch=True)."
    )
    if _fits(shape[::-1], page):
        remedy = _("Transpose the map.")
    return UserError(f"{cause} {remedy}")


def _not_a_map(values: np.ndarray, name: str) -> UserError:
    message = _(
        "%(name)s holds %(type)s values of shape %(shape)s. A map is one 2-D array of numbers, or "
        "floats of shape (1, channels, height, width), and has at most %(limit)d million values.",
        name=name,
        type=values.dtype,
        shape=values.shape,
        limit=limits.PIXELS // 10**6,
    )
    return UserError(message)


def _mapped(path: Path, name: str) -> np.ndarray:
    # A mapped file is checked against its header before anything is read.
    with _refusing_damage(name):
        return np.lib.format.open_memmap(path, "r")


def _member(archive: zipfile.ZipFile, member: str, name: str) -> np.ndarray:
    _check_unpacked(archive.getinfo(member).file_size, name)
    with _refusing_damage(name), archive.open(member) as file:
        return np.lib.format.read_array(file, allow_pickle=False)


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, zipfile.BadZipFile, zlib.error) as error:
        message = _("%(name)s is not a NumPy array of numbers (%(cause)s).", name=name, cause=error)
        raise UserError(message) from None


def _tensors(path: Path, name: str) -> "dict[str, Tensor]":
    if not has_torch():
        message = _("%(name)s needs PyTorch, which is not installed. Save it as .npy.", name=name)
        raise UserError(message)
    from xai_core.torch_files import read_tensors  # torch takes seconds to load.

    return read_tensors(path, name=name, most_bytes=8 * limits.PIXELS)


def _tensor(tensor: "Tensor", name: str) -> np.ndarray:
    # A small file can hold an endless tensor, as a view that repeats one value.
    _check_unpacked(8 * tensor.numel(), name)
    return tensor_values(tensor)


def tensor_values(tensor: "Tensor") -> np.ndarray:
    tensor = tensor.detach().to_dense()
    # NumPy has no bfloat16.
    is_short = tensor.is_floating_point() and tensor.itemsize < 4
    return (tensor.float() if is_short else tensor).numpy(force=True)


def _check_unpacked(size: int, name: str) -> None:
    if size > 8 * limits.PIXELS:
        raise UserError(_("%(name)s unpacks to more than a map may hold.", name=name))


def _chosen(keys: Collection[str], name: str, key: str) -> str:
    if not key and len(keys) == 1:
        [key] = keys
    if key not in keys:
        message = _(
            "%(name)s holds the arrays %(arrays)s. Name one of them as the key.",
            name=name,
            arrays=", ".join(list(keys)[:10]),
        )
        raise UserError(message)
    return key

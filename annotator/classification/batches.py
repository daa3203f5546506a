"""Batches as other libraries return them, taken an item at a time so that none is copied whole."""

import io
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image

from annotator.core.errors import USER_ERRORS, UserError
from annotator.segmentation.array_files import tensor_values
from assessment.language import gettext as _

_COLOURS = {1, 3}


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put the argument's or the file's name before any refusal."""
    try:
        yield
    except USER_ERRORS as error:
        raise UserError(f"{name}: {error}") from None


def as_array(value: Any, name: str) -> np.ndarray:
    """Numbers, from NumPy, lists or a tensor on any device. It never imports torch."""
    if hasattr(value, "detach"):
        return tensor_values(value)
    try:
        values = np.asarray(np.ma.filled(value, np.nan) if np.ma.is_masked(value) else value)
    except (ValueError, TypeError, RuntimeError):
        values = np.empty(0, object)
    if values.dtype.kind not in "biuf":
        raise UserError(_("%(name)s is not an array of numbers.", name=name))
    return values


def items_of(given: Any, name: str, count: int | None = None) -> Sequence[Any]:
    """Something with one item for each input, by position. `count` is the number of inputs."""
    if hasattr(given, "iloc"):
        given = given.to_numpy()  # pandas would look items up by their labels.
    if isinstance(given, Iterator):
        given = [snapshot(item) for item in given]
    is_single = isinstance(given, str | bytes | Mapping) or getattr(given, "ndim", 1) == 0
    if is_single or not (hasattr(given, "__len__") and hasattr(given, "__getitem__")):
        message = _(
            "%(name)s should be a list or an array with an item for each input, and is a %(type)s.",
            name=name,
            type=type(given).__name__,
        )
        raise UserError(message)
    if count is None and not len(given):
        raise UserError(_("%(name)s is empty.", name=name))
    if count not in (None, len(given)):
        message = _(
            "%(name)s has the length %(length)d, and there are %(count)d inputs. "
            "Its first axis must have an item for each.",
            name=name,
            length=len(given),
            count=count,
        )
        raise UserError(message)
    is_held = isinstance(given, list | tuple | _Drawn) or hasattr(given, "shape")
    items: Sequence[Any] = given if is_held else _Drawn(given)
    return items


def images_of(given: Any, name: str, count: int | None = None) -> Sequence[Any]:
    """`items_of`, where an item may be a path. A generator may write each image to the same one."""
    items = items_of(given, name, count)
    if isinstance(given, Iterator):
        paths = Counter(os.fspath(item) for item in items if isinstance(item, str | os.PathLike))
        if reused := [path for path, uses in paths.items() if uses > 1]:
            message = _(
                "%(name)s yields the file %(path)s more than once, and may have overwritten it. "
                "Yield the images themselves or, if the file stays the same, give a list.",
                name=name,
                path=reused[0],
            )
            raise UserError(message)
    return items


def snapshot(item: Any) -> Any:
    """The item as it is now: its maker may put the next one in the same buffer or figure."""
    if hasattr(item, "savefig"):
        item.savefig(drawn := io.BytesIO(), format="png")
        return Image.open(drawn)
    if hasattr(item, "detach"):
        return item.detach().clone()
    if type(item) in (list, tuple):
        return type(item)(map(snapshot, item))
    # From Python 3.14, a path's `copy` copies its file.
    return item.copy() if hasattr(item, "copy") and not isinstance(item, os.PathLike) else item


class _Drawn(Sequence[Any]):
    """A data set's items. The last is kept, as augmentation would give people another picture."""

    def __init__(self, items: Sequence[Any]) -> None:
        self._positions = range(len(items))
        self._draw = lru_cache(1)(lambda position: snapshot(items[position]))

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, position: Any) -> Any:
        return self._draw(self._positions[position])


@dataclass(frozen=True)
class MethodBatch:
    """One method's maps, or its scores of tokens."""

    name: str
    items: Sequence[Any]
    #: Where the last axis is of classes, as SHAP's is: their names, for each input.
    classes: Sequence[Sequence[str]] | None = None

    def explains(self, position: int, label: str) -> bool:
        return self.classes is not None and label in self.classes[position]

    def item(self, position: int, label: str) -> np.ndarray:
        name = f"{self.name}[{position}]"
        values = as_array(self.items[position], name)
        if self.classes is None:
            return values
        if not self.explains(position, label):
            message = _(
                "%(name)s explains the classes %(classes)s, and “%(label)s” is not among them.",
                name=name,
                classes=", ".join(self.classes[position][:10]),
                label=label,
            )
            raise UserError(message)
        return values[..., list(self.classes[position]).index(label)]


def read_batch(
    given: Any, name: str, count: int | None, classes: Sequence[str] = ()
) -> MethodBatch:
    """From Captum, pytorch-grad-cam, Quantus, Zennit or SHAP. `classes` are the model's."""
    given, ranked = _unwrapped(given, name)
    is_shap = hasattr(given, "base_values")
    items = items_of(given.values if is_shap else given, name, count)
    shape = as_array(items[0], f"{name}[0]").shape
    # An image has at most three axes.
    input_axes = np.ndim(given.data[0]) if is_shap and given.data is not None else 3
    named = getattr(given, "output_names", None)
    has_planes = not is_shap and len(shape) == 3 and not _COLOURS & {shape[0], shape[-1]}
    if has_planes and shape[0] == len(classes):
        message = _(
            "%(name)s has %(count)d channels, as many as there are classes. If they are the "
            "classes' maps, keep only the explained class. Otherwise sum them first.",
            name=name,
            count=shape[0],
        )
        raise UserError(message)
    if len(shape) != input_axes + 1:
        if named is None or np.shape(named) not in ((), (len(items),)):
            return MethodBatch(name, items)
        # What is left of SHAP's classes after one was chosen, which must be the explained one.
        chosen = np.broadcast_to(np.asarray(named, str), len(items))[:, None]
        return MethodBatch(name, _EachAt(items, name, np.s_[..., None]), chosen.tolist())
    if isinstance(given, list | tuple) and shape[0] == 1:
        # A loop over the inputs, with a batch of one each time.
        return MethodBatch(name, _EachAt(items, name, 0))
    if ranked is not None:
        named = [[classes[i] if 0 <= i < len(classes) else i for i in row] for row in ranked]
    elif named is None and shape[-1] == 1:
        return MethodBatch(name, _EachAt(items, name, np.s_[..., 0]))
    elif named is None:
        named = classes
    names = np.asarray(named, str)
    if names.shape not in (shape[-1:], (len(items), shape[-1])):
        message = _(
            "%(name)s has the shape %(shape)s, whose last axis may be of classes. Name all "
            "%(count)d classes in the model's order, or keep only the explained class.",
            name=name,
            shape=(len(items), *shape),
            count=shape[-1],
        )
        raise UserError(message)
    return MethodBatch(
        name, items, names.tolist() if names.ndim == 2 else [names.tolist()] * len(items)
    )


def _unwrapped(given: Any, name: str) -> tuple[Any, np.ndarray | None]:
    """The one batch of maps in a tuple, and the numbers of its classes if they come with it.

    Captum adds its convergence deltas, Zennit the model's output and SHAP the ranked classes.
    """
    if not isinstance(given, tuple) or len(given) > 2:
        return given, None
    batches = [part for part in given if getattr(part, "ndim", 0) > 2]
    if len(batches) != 1:
        return given, None
    [batch] = batches
    for other in (as_array(part, name) for part in given if part is not batch):
        if other.dtype.kind in "iu" and other.shape == (len(batch), batch.shape[-1]):
            return batch, other
    return batch, None


@dataclass(frozen=True)
class _EachAt(Sequence[Any]):
    items: Sequence[Any]
    name: str
    place: Any

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, position: Any) -> Any:
        return np.asarray(as_array(self.items[position], self.name)[self.place])

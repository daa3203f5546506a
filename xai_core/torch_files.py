"""Reading the tensors of a torch or safetensors file, without running any code from it."""

import math
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from xai_core.errors import XaiError
from xai_core.language import gettext as _


def read_tensors(path: Path, *, name: str, most_bytes: float = math.inf) -> dict[str, Tensor]:
    """Every tensor, under the keys that lead to it, joined by dots. A lone one has the key ""."""
    try:
        is_too_large = _unpacked_size(path) > most_bytes
        tensors = {} if is_too_large else dict(_walk(_load(path), (), set()))
    except OSError as error:
        raise XaiError(_("%(name)s cannot be read: %(cause)s.", name=name, cause=error)) from error
    except Exception as error:  # Unpickling a damaged file can raise anything.
        message = _(
            "%(name)s is a damaged torch file, or holds more than tensors and so could run code. "
            "Save only the tensor, or the model's state_dict().",
            name=name,
        )
        raise XaiError(message) from error
    if is_too_large:
        raise XaiError(_("%(name)s unpacks to more than a map may hold.", name=name))
    if not tensors:
        raise XaiError(_("%(name)s is a torch file with no tensor in it.", name=name))
    return tensors


def _unpacked_size(path: Path) -> int:
    if not zipfile.is_zipfile(path):
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


def _load(path: Path) -> object:
    if path.suffix.lower() == ".safetensors":
        return safetensors.torch.load_file(path)
    return torch.load(path, map_location="cpu", weights_only=True)


def _walk(value: object, keys: tuple[str, ...], seen: set[int]) -> Iterator[tuple[str, Tensor]]:
    if isinstance(value, Tensor):
        yield ".".join(keys), value
    # A pickle may refer to one container any number of times, even from inside it.
    elif isinstance(value, Mapping | list | tuple) and id(value) not in seen:
        seen.add(id(value))
        for key, inner in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _walk(inner, (*keys, str(key)), seen)

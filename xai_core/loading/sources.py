"""A loaded model, and the user's own code as a source of one."""

import pkgutil
import re
import runpy
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from torch import nn

from xai_core.errors import XaiError
from xai_core.language import gettext as _
from xai_core.loading.preprocessing import Preprocessing

_FACTORY = re.compile(r"(.+):([\w.]+)")


@dataclass(frozen=True)
class LoadedModel:
    module: nn.Module
    """In eval mode and float32, on the GPU if there is one."""
    preprocessing: Preprocessing
    class_count: int
    class_names: list[str] | None
    """Where the checkpoint gives them."""
    unused: Sequence[str] = ()
    """The tensors in the weights file that are not the model's."""


def from_factory(source: str) -> nn.Module | None:
    """Run `package.module:function` or `file.py:function`. A checkpoint's name gives `None`."""
    if factory := _FACTORY.fullmatch(source):
        return _run(*factory.groups())
    if source.endswith(".py") or Path(source).is_file():
        raise XaiError(
            _(
                "%(source)s: give file.py:function, or a Hugging Face checkpoint's folder.",
                source=source,
            )
        )
    return None


def _run(place: str, name: str) -> nn.Module:
    is_file = place.endswith(".py")
    if is_file and not Path(place).is_file():
        raise XaiError(_("%(place)s: there is no such file.", place=place))
    # As with `python file.py`, the code may import its neighbours.
    folder = str(Path(place).resolve().parent if is_file else Path.cwd())
    sys.path.insert(0, folder)
    try:
        factory = (
            runpy.run_path(place).get(name) if is_file else pkgutil.resolve_name(f"{place}:{name}")
        )
        module = factory() if callable(factory) else None
    except Exception as error:  # The user's code may raise anything.
        raise XaiError(
            _(
                "%(place)s:%(name)s failed with %(kind)s: %(error)s",
                place=place,
                name=name,
                kind=type(error).__name__,
                error=error,
            )
        ) from error
    finally:
        sys.path.remove(folder)
    if not isinstance(module, nn.Module):
        raise XaiError(
            _(
                "%(place)s has no function %(name)s that returns a torch.nn.Module.",
                place=place,
                name=name,
            )
        )
    return module

"""A package's public names, loaded on first use so that torch is imported only where needed."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any


def on_first_use(
    package: str, names: Mapping[str, Sequence[str]]
) -> tuple[list[str], Callable[[str], Any]]:
    """The package's `__all__` and `__getattr__`, from the names in each module of `xai_core`."""
    modules = {name: module for module, some in names.items() for name in some}

    def load(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"xai_core.{modules[name]}"), name)

    return sorted(modules), load
